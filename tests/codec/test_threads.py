"""One photo on several threads: the same bytes as on one, and pipes that still stream.

Labels: threads
"""

import subprocess
import threading

from codec.converting import GFILTER, ConvertingTest, needs_fast_codecs, opened
from codec.files import encoded, noise
from PIL import Image


def photo(height):
    return noise(size=(300, height // 3)).resize((900, height), Image.BICUBIC)


@needs_fast_codecs
class Threads(ConvertingTest):
    def test_any_threads_give_the_same_bytes(self):
        picture = photo(800)
        sources = {
            "baseline": (encoded(picture, "JPEG", quality=95), "jpg"),
            "progressive": (encoded(picture, "JPEG", progressive=True), "jpg"),
            "PNG": (encoded(picture, "PNG", compress_level=1), "png"),
            "palette": (encoded(picture.quantize(30, Image.FASTOCTREE), "PNG"), "png"),
        }
        for name, (file, extension) in sources.items():
            for kernel in ("identity", "box:9"):
                with self.subTest(name, kernel=kernel):
                    alone = self.convert(file, extension, "-j1", kernel=kernel)
                    shared = self.convert(file, extension, "-j7", kernel=kernel, piped=True)
                    self.assertTrue(alone == shared)
            with self.subTest(name):
                found = opened(self.convert(file, "ppm", "-j5"))
                self.assert_same_pixels(found, opened(file).convert("RGB"))
                for threads in ("-j5", "-j7"):
                    self.assert_refused(file[: len(file) * 2 // 3], "cut short", threads)

    def test_rows_come_out_before_the_input_ends(self):
        picture = photo(3000)
        for file in (
            encoded(picture, "JPEG", quality=98),
            encoded(picture, "PNG", compress_level=1),
        ):
            command = [GFILTER, "-d", "cpu", "-j4", "-k", "sharpen", "-f", "ppm", "-", "-"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            with subprocess.Popen(command, **pipes) as process:
                watchdog = threading.Timer(120, process.kill)
                watchdog.start()
                feeder = threading.Thread(target=process.stdin.write, args=(file[:-10_000],))
                feeder.start()
                early = process.stdout.read(1 << 20)
                closer = threading.Thread(target=self.finish_feeding, args=(feeder, process, file))
                closer.start()
                rest = process.stdout.read()
                closer.join()
                watchdog.cancel()
            self.assertEqual(process.returncode, 0)
            self.assertEqual(opened(early + rest).size, picture.size)

    @staticmethod
    def finish_feeding(feeder, process, file):
        feeder.join()
        process.stdin.write(file[-10_000:])
        process.stdin.close()
