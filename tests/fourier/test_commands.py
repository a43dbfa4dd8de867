"""Kernels from pictures, --method and --deconvolve as the command offers them. test_fourier.c holds
their pixels to the reference."""

import struct
from pathlib import Path

from cli.support import ROOT, CommandTest, load, noise, save
from PIL import Image, ImageChops, ImageStat

LEVELS = bytes([0, 51, 255, 102, 0, 204])
WEIGHTS = [[0, 0.2, 1], [0.4, 0, 0.8]]


def distance(one, other):
    return sum(ImageStat.Stat(ImageChops.difference(one, other)).rms)


class Explaining(CommandTest):
    def explained(self, *arguments, **options):
        return self.gfilter(*arguments, "--explain", **options).stdout.decode()

    def weights(self, path, **options):
        lines = self.explained("-k", path, **options).splitlines()
        return [[float(word) for word in line.split()] for line in lines if line.startswith("    ")]


class PictureKernels(Explaining):
    def test_grey_values_are_weights_however_they_were_saved(self):
        grey = Image.frombytes("L", (3, 2), LEVELS)
        white = Image.new("L", grey.size, 255)
        turned = Image.Exif()
        turned[0x0112] = 6
        save("grey.png", grey)
        save("grey.pgm", grey)
        save("colour.bmp", grey.convert("RGB"))
        save("colour.tga", grey.convert("RGB"))
        save("palette.png", grey.convert("P"))
        save("alpha.png", Image.merge("LA", (white, grey)))
        save("deep.png", Image.frombytes("I;16", (3, 2), Image.merge("LA", (grey, grey)).tobytes()))
        save("turned.png", grey.transpose(Image.Transpose.ROTATE_90), exif=turned)
        Path("plain.pgm").write_text("P2\n3 2\n255\n0 51 255\n102 0 204\n")
        Path("no-extension").write_bytes(Path("grey.png").read_bytes())
        for path in Path().iterdir():
            with self.subTest(path.name):
                self.assertEqual(self.weights(path.name), WEIGHTS)
        piped = self.weights("/dev/stdin", input=Path("grey.png").read_bytes())
        self.assertEqual(piped, WEIGHTS)

    def test_colours_count_by_brightness_and_floats_as_they_are(self):
        save("colour.png", Image.frombytes("RGB", (3, 1), bytes([255, 0, 0, 0] * 2 + [255])))
        self.assertEqual(self.weights("colour.png"), [[0.2126, 0.7152, 0.0722]])
        Path("floats.pfm").write_bytes(b"Pf\n2 1\n-1\n" + struct.pack("<2f", -1.5, 300))
        self.assertEqual(self.weights("floats.pfm"), [[-1.5, 300]])

    def test_a_picture_filters_as_its_text_does(self):
        save("in.png")
        save("kernel.png", Image.frombytes("L", (3, 2), LEVELS))
        self.gfilter("-k", "kernel.png", "--normalize", "in.png", "picture.png")
        self.gfilter("-k", "0 1 5; 2 0 4", "--normalize", "in.png", "text.png")
        self.assert_pixels("picture.png", load("text.png"))

    def test_text_stays_text_whatever_it_is_called_or_starts_with(self):
        for text in ("1 2\n3 4\n", "BM kernel\n1 2\n3 4\n"):
            Path("kernel.png").write_text(text)
            self.assertEqual(self.weights("kernel.png"), [[1, 2], [3, 4]])
        Path("kernel.txt").write_text("BM kernel\n1 2\n3 4x\n")
        self.refused("-k", "kernel.txt", "--explain", saying="line 3.*not a number")

    def test_unsuitable_pictures_are_refused(self):
        save("photo.png", noise(1024, 2))
        save("wide.png", noise(256, 2))
        save("kernel.gif")
        save("frames.png", save_all=True, append_images=[noise()])
        Path("cut.png").write_bytes(Path("wide.png").read_bytes()[:300])
        Path("nan.pfm").write_bytes(b"Pf\n2 1\n-1\n" + struct.pack("<2f", 1, float("nan")))
        for name, saying in (
            ("photo.png", "picture of 1024 x 2 pixels.*1023 x 1023"),
            ("wide.png", "256 x 2.*255 x 255; --method fft"),
            ("kernel.gif", "nor an image in a format that gfilter reads"),
            ("frames.png", "several images"),
            ("cut.png", "cut short"),
            ("nan.pfm", "weight 2 of row 1 is not finite"),
        ):
            with self.subTest(name):
                self.refused("-k", name, "--explain", saying=f"{name}: .*{saying}")


class Methods(Explaining):
    def test_tiles_and_the_choice_of_method_go_by_the_size_of_the_kernel(self):
        for arguments, saying in (
            ("box:17 --method fft", "Fourier transforms of 64 x 64 tiles"),
            ("box:18 --method fft", "128 x 128"),
            ("motion:65 --method fft", "256 x 64"),
            ("box:257 --method fft", "1024 x 1024"),
            ("box:1023 --method fft", "2048 x 2048"),
            ("disc:20", "plan: dense\n"),
            ("disc:7 --deconvolve 1", "dense; undone by 1 Richardson-Lucy step\n"),
            ("box:16 --deconvolve 9", "tiles; undone by 9 Richardson-Lucy steps\n"),
            ("box:1024 --deconvolve 9", "separable"),
            ("disc:20 --deconvolve 9 --method direct", "dense; undone.*\n  alpha: left alone"),
        ):
            with self.subTest(arguments):
                self.assertRegex(self.explained("-k", *arguments.split()), saying)

    def test_what_cannot_be_done_is_refused(self):
        Path("nan.pfm").write_bytes(b"Pf\n2 1\n-1\n" + struct.pack("<2f", 1, float("nan")))
        for spec, option, saying in (
            ("median", "--method=fft", "no kernel"),
            ("box:1024", "--method=fft", "1024 x 1024.*up to 1023 x 1023"),
            ("disc:128", "--method=direct", "257 x 257.*--method fft"),
            ("median", "--deconvolve=5", "only a blur"),
            ("unsharp", "--deconvolve=5", "only a blur"),
            ("dog", "--deconvolve=5", "only a blur"),
            ("sharpen", "--deconvolve=5", "weight 2 of row 1 is negative"),
            ("-1 -2 -1", "--deconvolve=5", "negative"),
            ("0 0 0", "--deconvolve=5", "every weight is 0"),
            ("nan.pfm", "--deconvolve=5", "weight 2 of row 1 is not finite"),
        ):
            with self.subTest(spec=spec, option=option):
                self.refused("-k", spec, option, "--explain", saying=saying)

    def test_negative_samples_count_as_0_even_without_a_blur(self):
        Path("in.pfm").write_bytes(b"Pf\n2 1\n-1\n" + struct.pack("<2f", -3, 5))
        [record] = self.records("-k", "identity", "--deconvolve=2", "--stats", "in.pfm")
        self.assertEqual((record["stats"]["min"], record["stats"]["max"]), (0, 5))

    def test_a_lopsided_blur_is_undone(self):
        sharp = save("sharp.png", load(ROOT / "samples/landscape.png").convert("RGB").reduce(4))
        streak = Image.new("L", (17, 17))
        for i in range(9):
            streak.putpixel((8 + i, 8 - i // 2), 250 - 25 * i)
        save("streak.png", streak)
        self.gfilter("-k", "streak.png", "--normalize", "sharp.png", "blurred.png")
        self.gfilter("-k", "streak.png", "--deconvolve", "40", "blurred.png", "restored.png")
        before = distance(load("blurred.png"), sharp)
        self.assertLess(distance(load("restored.png"), sharp), before / 3)
