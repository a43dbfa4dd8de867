"""gfilter destroys only what it wrote itself, or what it was told to replace."""

import io
import os
import shutil
import struct
from pathlib import Path

from cli.hazards import VIDEO, OnExfat, backups, taken_at
from cli.support import PLUS_TEN, CommandTest, brightened, noise, save, snapshot

PLUS_TWENTY = ("-k", "identity", "--offset", "20")
TO_JPEG = (*PLUS_TEN, "-q", "90")  # without a quality, the build with stb alone warns


class Anywhere(CommandTest):
    """What must hold with extended attributes and without."""

    UNAVOIDABLE_BACKUPS = 0

    def assert_kept(self, name, *arguments, backup=None, **options):
        """The command succeeds, puts something else at `name`, and says where the old file is."""
        backup = backup or f"{name}.~1~"
        old = Path(name).read_bytes()
        done = self.gfilter(*arguments, **options)
        self.assertRegex(os.fsdecode(done.stderr), f"warning: .*kept as {backup}\n")
        self.assertEqual(Path(backup).read_bytes(), old)
        self.assertNotEqual(Path(name).read_bytes(), old)

    def assert_silent(self, *arguments):
        before = backups()
        self.assertEqual(self.gfilter(*arguments).stderr, b"", arguments)
        self.assertEqual(backups(), before, arguments)

    def test_a_globs_second_match(self):
        image = save("IMG_1.PNG")
        Path("IMG_1.mov").write_bytes(VIDEO)
        self.assert_kept("IMG_1.mov", *PLUS_TEN, "IMG_1.PNG", "IMG_1.mov")
        save("IMG_2.PNG")
        self.assert_kept("IMG_2.PNG", *PLUS_TEN, "IMG_1.PNG", "IMG_2.PNG")
        self.assert_pixels("IMG_2.PNG", brightened(image))

    def test_originals_in_the_output_folder(self):
        for year in "2023", "2024":
            save(f"{year}/trip/IMG_1.jpg", exif=taken_at(f"{year}:01:01 10:00:00"))
        self.assert_kept("2023/trip/IMG_1.jpg", *PLUS_TEN, "-r", "-o", "2023/", "2024/")
        self.assert_kept("2024/trip/IMG_1.jpg", *PLUS_TEN, "-r", "--resume", "-o", "2024", "2023")

    def test_every_other_file_that_is_written(self):
        save("in.png")
        save("golden.png")
        check = ("--check", "golden.png", "--max-differing", "100%")
        for *options, name in (
            ("--top", "1", "--mark", "undated.png"),
            (*check, "--diff", "clip.mov"),
            ("--hash", "--trace", "IMG_1.mov"),
            (*check, "--report", "IMG_1.xmp"),
            (*check, "--junit", "notes.xml"),
        ):
            Path(name).write_bytes(VIDEO + name.encode())
            self.assert_kept(name, *options, name, "in.png")
            self.assert_silent(*options, name, "in.png")

    def test_what_needs_no_backup(self):
        save("in.png")
        save("told.png")
        Path("empty.png").touch()
        self.assert_silent(*PLUS_TEN, "--overwrite", "in.png", "told.png")
        self.assert_silent(*PLUS_TEN, "in.png", "empty.png")
        shutil.copyfile("empty.png", "same.png")
        self.assert_silent(*PLUS_TEN, "in.png", "same.png")
        self.assert_silent(*PLUS_TEN, "in.png", "./in.png")
        self.assert_silent(*PLUS_TEN, "--in-place", "in.png")

    def test_the_same_command_again(self):
        save("photos/photo.jpg", exif=taken_at("2020:01:01 10:00:00"))
        for _ in range(3):
            self.assert_silent(*TO_JPEG, "--strip", "photos/photo.jpg", "photos/web.jpg")
            self.assert_silent(*TO_JPEG, "-o", "out", "photos")

    def test_a_second_dated_photo_is_still_refused(self):
        save("a.jpg", exif=taken_at("2020:01:01 10:00:00"))
        save("b.jpg", exif=taken_at("2020:01:01 10:00:01"))
        self.refused(*TO_JPEG, "a.jpg", "b.jpg", saying="second input")
        self.gfilter(*TO_JPEG, "--in-place", "b.jpg")
        self.refused(*TO_JPEG, "a.jpg", "b.jpg", saying="second input")

    def test_each_original_gets_a_number_of_its_own(self):
        save("in.bmp")
        Path("out.bmp.~2~").write_bytes(b"cp made this")
        for number in 1, 3, 4:
            save("out.bmp", noise(seed=number))
            self.assert_kept(
                "out.bmp", *PLUS_TEN, "in.bmp", "out.bmp", backup=f"out.bmp.~{number}~"
            )
        save("out.bmp", noise(seed=3))
        self.assert_kept("out.bmp", *PLUS_TEN, "in.bmp", "out.bmp", backup="out.bmp.~3~")
        self.assertEqual(len(backups()), 4)
        self.assertEqual(Path("out.bmp.~2~").read_bytes(), b"cp made this")

    def test_trying_settings_piles_up_no_backups(self):
        save("in.png")
        for level in range(6):
            self.gfilter("-k", "identity", "--offset", str(level), "-o", "out", "in.png")
        self.assertLessEqual(len(backups()), self.UNAVOIDABLE_BACKUPS)
        (record,) = self.records("--hash", "out")
        self.assertEqual(record["input"], "out/in.png")

    def test_a_photo_replaced_in_place_is_the_only_copy(self):
        save("in.png")
        for number, words in enumerate(("--in-place a.png", "a.png a.png"), 1):
            save("a.png", noise(seed=number))
            self.gfilter(*PLUS_TEN, "in.png", "a.png")
            self.gfilter(*PLUS_TEN, *words.split())
            for name in backups():
                os.remove(name)
            self.assert_kept("a.png", *PLUS_TEN, "in.png", "a.png")

    def test_an_edited_result_is_no_longer_ours(self):
        """Even with its size and date unchanged."""
        save("in.bmp", noise(200, 100))
        self.gfilter(*PLUS_TEN, "in.bmp", "out.bmp")
        status = os.stat("out.bmp")
        save("out.bmp", noise(200, 100, seed=1))
        os.utime("out.bmp", ns=(status.st_atime_ns, status.st_mtime_ns))
        self.assertEqual(os.path.getsize("out.bmp"), status.st_size)
        self.assert_kept("out.bmp", *PLUS_TEN, "in.bmp", "out.bmp")

    def test_an_original_rewritten_with_its_own_bytes_stays_an_original(self):
        save("a.ppm")
        original = Path("a.ppm").read_bytes()
        self.assert_silent("-k", "identity", "a.ppm", "b.ppm")
        self.assert_silent("-k", "identity", "b.ppm", "a.ppm")
        self.assertEqual(Path("a.ppm").read_bytes(), original)
        self.assert_kept("a.ppm", *PLUS_TEN, "b.ppm", "a.ppm")

    def test_a_name_with_no_room_for_a_suffix(self):
        save("in.png")
        for name, stem in ("x" * 251 + ".png", "x" * 251), ("é" * 126 + ".py", "é" * 125):
            Path(name).write_bytes(VIDEO)
            self.assert_kept(name, *PLUS_TEN, "in.png", name, backup=f"{stem}.~1~")

    def test_a_photo_that_may_be_damaged_is_kept_when_replaced(self):
        if os.environ.get("GFILTER_FAST_CODECS") == "0":
            self.skipTest("only libjpeg-turbo reports stray bytes")
        stream = io.BytesIO()
        noise(64, 48).save(stream, "JPEG")
        doubtful = (
            stream.getvalue()[:-2] + b"stray bytes, more than a decoder reads ahead" + b"\xff\xd9"
        )
        for name, *words in ("a.jpg", "--in-place"), ("b.jpg", "b.jpg"):
            Path(name).write_bytes(doubtful)
            self.assert_kept(name, *PLUS_TEN, *words, name)
        self.assert_silent(*PLUS_TEN, "--in-place", "a.jpg")
        self.gfilter(*PLUS_TEN, "a.jpg.~1~", "copy.jpg")
        self.assertEqual(len(backups()), 2)


class WithAttributes(CommandTest):
    def setUp(self):
        super().setUp()
        self.image = save("in.png")
        try:
            os.setxattr("in.png", "user.probe", b"")
        except OSError:
            self.skipTest("the file system has no extended attributes")

    def test_a_result_is_known_under_any_name_and_by_every_guard(self):
        save("photo.jpg", exif=taken_at("2020:01:01 10:00:00"))
        self.gfilter(*PLUS_TEN, "photo.jpg", "dated.jpg")
        os.rename("dated.jpg", "web.jpg")
        self.gfilter("--top", "1", "--mark", "web.jpg", "in.png")
        self.gfilter(*PLUS_TWENTY, "--strip", "photo.jpg", "web.jpg")
        self.gfilter(*PLUS_TEN, "--hash", "photo.jpg", "web.jpg")
        self.assertCountEqual(snapshot(), ["in.png", "photo.jpg", "web.jpg"])

    def test_the_backup_lies_beside_a_links_target(self):
        original = save("real/a.png")
        os.mkdir("links")
        os.symlink("../real/a.png", "links/a.png")
        (record,) = self.records(*PLUS_TEN, "in.png", "links/a.png")
        self.assert_pixels(record["warnings"][0].split()[-1], original)
        self.assertEqual(list(backups()), ["real/a.png.~1~"])

    def test_a_backup_is_the_very_file(self):
        save("out.png")
        before = os.stat("out.png")
        self.gfilter(*PLUS_TEN, "in.png", "out.png")
        after = os.stat("out.png.~1~")
        self.assertEqual((after.st_ino, after.st_mtime_ns), (before.st_ino, before.st_mtime_ns))

    def test_the_attributes_format(self):
        self.gfilter(*PLUS_TEN, "--top", "1", "--mark", "marked.png", "in.png", "out.png")
        self.gfilter(*PLUS_TEN, "in.png", "in.png")
        for kind, name in enumerate(("out.png", "marked.png", "in.png")):
            fields = struct.unpack("<IIQQQQQ", os.getxattr(name, "user.gfilter"))
            status = os.stat(name)
            self.assertEqual(
                fields[:2] + fields[4:6], (1, kind, status.st_size, status.st_mtime_ns)
            )
            # So small a file is its own sample.
            self.assertEqual(fields[3], fields[6] if kind == 2 else 0)

    def test_a_later_versions_attribute_vouches_for_nothing(self):
        self.gfilter(*PLUS_TEN, "in.png", "out.png")
        os.setxattr("out.png", "user.gfilter", b"\2" + os.getxattr("out.png", "user.gfilter")[1:])
        self.gfilter(*PLUS_TWENTY, "in.png", "out.png")
        self.assert_pixels("out.png.~1~", brightened(self.image))

    def test_names_that_differ_in_case_are_two_files(self):
        other = save("IN.png")
        self.gfilter(*PLUS_TEN, "-o", "out", "in.png", "IN.png")
        self.assert_pixels("out/IN.png", brightened(other))
        self.assertCountEqual(snapshot(), ["in.png", "IN.png", "out/in.png", "out/IN.png"])


class OnCard(OnExfat, Anywhere):
    UNAVOIDABLE_BACKUPS = 1

    def test_names_that_differ_only_in_case(self):
        for number, (first, second) in enumerate(
            (("IMG_1.PNG", "img_1.png"), ("Été.png", "éTÉ.png"), ("Trip/x.png", "trip/x.png"))
        ):
            save(f"{number}a/{first}")
            save(f"{number}b/{second}")
            self.refused(
                *PLUS_TEN, "-r", "-o", "new/out", f"{number}a", f"{number}b", saying="letter case"
            )
        marking = ("--top", "1", "--mark", "X.PNG")
        self.refused(*PLUS_TEN, *marking, "0a/IMG_1.PNG", "x.png", saying="two outputs")

    def test_an_input_spelt_in_other_letters(self):
        image = save("dcim/a.png")
        for words in "-o DCIM dcim", "-o new/../Dcim dcim", "-n --top 1 --mark dcim/A.PNG dcim":
            self.refused(*PLUS_TEN, *words.split(), saying="is an input")
        self.gfilter(*PLUS_TEN, "dcim/a.png", "DCIM/a.png")
        self.assert_pixels("dcim/a.png.~1~", image)

    def test_an_original_is_not_judged_by_another_spellings_cache(self):
        save("in.bmp")
        save("OUT.bmp")
        Path("OUT.bmp").read_bytes()
        self.gfilter(*PLUS_TEN, "in.bmp", "out.bmp")
        second = save("out.bmp", noise(seed=1))
        self.gfilter(*PLUS_TEN, "in.bmp", "OUT.bmp")
        self.assert_pixels("out.bmp.~2~", second)

    def test_times_are_preserved(self):
        save("in.png")
        os.utime("in.png", (10**9, 10**9))
        for name in "out.png", "in.png":
            self.assert_silent(*PLUS_TEN, "--preserve-times", "in.png", name)
            self.assertEqual(os.stat(name).st_mtime, 10**9)

    def test_the_notes_format(self):
        save("in.png")
        save("out.png")
        self.gfilter(*PLUS_TEN, "in.png", "out.png")
        (note,) = Path().glob(".gfilter-*.own")
        size = os.path.getsize("out.png")
        self.assertRegex(note.read_text(), rf"\Agfilter-own 1 {size} [0-9a-f]{{16}} 0\n\Z")
