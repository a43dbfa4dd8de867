"""No mistake and no failure may cost a photo."""

import io
import os
import re
import shutil
import signal
import stat
import subprocess
from pathlib import Path

from cli.hazards import taken_at
from cli.support import (
    ENDLESS,
    PLUS_TEN,
    CommandTest,
    brightened,
    load,
    noise,
    save,
    snapshot,
    temporaries,
    wait_for,
)
from PIL import Image


class Refusing(CommandTest):
    def test_a_wildcard_that_matches_two_photos(self):
        save("a.jpg", exif=taken_at("2020:01:01 10:00:00"))
        save("b.JPG", exif=taken_at("2020:01:01 10:00:01"))
        self.refused("-k", "sharpen", "a.jpg", "b.JPG", saying="b.JPG: .*-o .*-n .*--overwrite")
        before = Path("b.JPG").read_bytes()
        self.gfilter("-k", "sharpen", "--overwrite", "a.jpg", "b.JPG")
        self.assertNotEqual(Path("b.JPG").read_bytes(), before)

    def test_two_images_to_examine(self):
        save("a.png")
        save("b.png")
        for option in ("--top", "1"), ("--hash",):
            self.refused("-k", "blur", *option, "a.png", "b.png", saying="--overwrite")
            self.assertEqual(len(self.records("-k", "blur", "-n", *option, "a.png", "b.png")), 2)

    def test_an_earlier_result_is_overwritten_unless_told_not_to(self):
        image = save("in.png")
        self.gfilter("-k", "blur", "in.png", "out.png")
        self.gfilter(*PLUS_TEN, "in.png", "out.png")
        (record,) = self.records("-k", "blur", "--no-clobber", "in.png", "out.png")
        self.assertEqual(record["status"], "skipped")
        self.assert_pixels("out.png", brightened(image))

    def test_nothing_else_lands_on_an_input(self):
        save("in.png")
        os.link("in.png", "hard.png")
        os.mkdir("out")
        os.symlink("../in.png", "out/in.png")
        os.symlink("in.png", "link.json")
        Path("kernel.txt").write_text("1 2 1")
        for words in (
            "-k blur -o . in.png",
            "-k blur -o out in.png",
            "--top 1 --mark hard.png in.png",
            "--top 1 --trace link.json in.png",
            "-k kernel.txt in.png kernel.txt",
        ):
            self.refused(*words.split(), saying="is an input")
        self.refused(*PLUS_TEN, "--trace", "x", "in.png", "x", saying="two outputs")
        marking = ("--top", "1", "--mark", "./x.png")
        self.refused(*PLUS_TEN, *marking, "in.png", "x.png", saying="two outputs")

    def test_a_path_that_changes_as_folders_are_made(self):
        save("p/in.png")
        Path("k.txt").write_text("1 2 1")
        os.symlink("p", "link")
        for words in (
            "-k blur -o out/../p p",
            "-k blur --overwrite -o a/b/../.././link/ p",
            "-k blur -o link/new/.. p",
            f"-k blur -o {os.getcwd()}/out/../p p/in.png",
            "-k blur -o out --top 1 --mark out/../p/in.png p",
            "-k k.txt -o out --trace out/../k.txt p",
            "--check p/in.png --diff new/../p/in.png p/in.png",
        ):
            self.refused(*words.split(), saying="is an input")
        self.assertCountEqual(os.listdir(), ["p", "k.txt", "link"])
        self.gfilter("-k", "blur", "-o", "out/../q", "p")
        self.assertEqual(os.listdir("q"), ["in.png"])

    def test_masks_and_rules_are_inputs(self):
        save("in.png")
        save("masks/m.png", noise(mode="L"))
        self.refused(
            "-k", "blur", "--mask", "masks/m.png", "in.png", "masks/m.png", saying="is an input"
        )
        Path("rules.txt").write_text("")
        for words in (
            "--ignore masks/m.png --diff masks/m.png",
            "--rules rules.txt --summary rules.txt",
        ):
            self.refused("--check", "in.png", *words.split(), "in.png", saying="is an input")

    def test_a_mask_of_the_rules_is_an_input(self):
        save("in.png")
        save("masks/m.png", noise(mode="L"))
        Path("masks/rules").write_text("* --ignore m.png")
        for words in (
            "--check in.png in.png --diff",
            "--check in.png in.png --top 1 --mark",
            "--check in.png -k blur in.png",
            "in.png --update --check",
        ):
            self.refused("--rules", "masks/rules", *words.split(), "masks/m.png", saying="a mask")

    def test_a_mask_or_kernel_among_the_photos_is_not_replaced(self):
        image = save("p/in.png")
        for picture, chain in (
            (Image.new("L", image.size, 255), "identity --mask p/own.png"),
            (Image.new("L", (1, 1), 255), "p/own.png"),
        ):
            save("p/own.png", picture)
            for inputs in "p", "p/in.png p/own.png":
                save("p/in.png", image)
                done = self.gfilter(*f"-k {chain} --offset 10 --in-place {inputs}".split())
                self.assertIn(b"own.png: is a filter's mask or kernel", done.stderr)
                self.assert_pixels("p/own.png", picture)
                self.assert_pixels("p/in.png", brightened(image))

    def test_a_pattern_that_the_shell_has_expanded(self):
        first, second = save("a.png"), save("b.png")
        words = (*PLUS_TEN, "--in-place")
        self.refused(*words, "--exclude", "a.png", "b.png", ".", saying="b.png: .*in quotes")
        self.gfilter(*words, "--exclude=a.png", "b.png", "a.png")
        self.assert_pixels("a.png", first)
        self.assert_pixels("b.png", brightened(second))

    def test_a_missing_folder_is_named(self):
        save("in.png")
        os.mkdir("links")
        os.symlink("gone/x.png", "links/x.png")
        self.refused(*PLUS_TEN, "in.png", "web/2019/x.png", saying="folder web/2019/: No such")
        self.refused(*PLUS_TEN, "in.png", "links/x.png", saying="folder links/gone/: No such")
        self.refused(*PLUS_TEN, "in.png", "in.png/x.png", saying="folder in.png/: Not a dir")
        self.refused("--top", "1", "--mark", "web/x.png", "in.png", saying="folder web/: ")
        self.refused("--top", "1", "--trace", "web/x", "in.png", saying="folder web/: ")

    def test_an_unknown_extension_draws_a_warning(self):
        save("in.png")
        save("in.jpg")
        for source, name, written in ("in.png", "out.pgn", "PNG"), ("in.jpg", "out.JGP", "JPEG"):
            (record,) = self.records(*PLUS_TEN, source, name)
            self.assertRegex(
                "".join(record["warnings"]), f"{name}: the extension .* as {source[2:]}"
            )
            self.assertEqual(load(name).format, written)
        os.rename("out.pgn", "in.dat")
        for words in (
            "in.png out",
            "in.png .out",
            "-f png in.png out.tmp",
            "-o new in.dat",
            "in.dat in.dat",
        ):
            self.assertEqual(self.gfilter(*PLUS_TEN, *words.split()).stderr, b"", words)

    def test_a_drawing_does_not_replace_a_photo(self):
        save("in.png")
        for options in ("--top", "1", "--mark"), ("--check", "in.png", "--diff"):
            save("photo.jpg", exif=taken_at("2020:01:01 10:00:00"))
            self.refused(*options, "photo.jpg", "in.png", saying="photo.jpg: is a photo")
            self.gfilter("--overwrite", *options, "photo.jpg", "in.png")
            self.gfilter(*options, "photo.jpg", "in.png")  # now only an earlier drawing

    def test_text_is_not_written_under_an_images_name(self):
        save("a.png")
        save("b.png")
        Path("c.HEIC").write_bytes(b"a photo")
        for option in "--trace", "--report", "--junit":
            for name in "a.png", "c.HEIC":
                self.refused(
                    "--check", "b.png", option, name, "b.png", saying=f"{name}: .*{option}"
                )

    def test_a_filters_argument_typed_as_a_word_of_its_own(self):
        image = save("2024/in.png")
        for words in "blur 3", "unsharp 2,0.5", "1 2 1", "resize 50%", "resize 80x60":
            self.refused("-k", *words.split(), "--in-place", "2024", saying="one word.*blur:3")
        self.gfilter("--offset", "10", "--in-place", "-k", "identity", "2024")
        self.assert_pixels("2024/in.png", brightened(image))

    def test_an_output_file_after_o_does_not_become_a_folder(self):
        image = save("in.png")
        self.refused(*PLUS_TEN, "in.png", "-o", "out.png", saying="out.png: -o names a folder")
        self.assertFalse(os.path.exists("out.png"))
        self.gfilter(*PLUS_TEN, "in.png", "-o", "out.png/")
        self.assert_pixels("out.png/in.png", brightened(image))


class Replacing(CommandTest):
    def test_permissions_owner_and_attributes_stay(self):
        save("in.png")
        owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
        os.chown("in.png", *owner)
        os.chmod("in.png", 0o604)
        self.gfilter(*PLUS_TEN, "in.png", "in.png")
        status = os.stat("in.png")
        self.assertEqual((status.st_mode & 0o7777, status.st_uid, status.st_gid), (0o604, *owner))
        try:
            os.setxattr("in.png", "user.rating", b"5")
        except OSError:
            self.skipTest("the file system has no extended attributes")
        self.gfilter(*PLUS_TEN, "in.png", "in.png")
        self.assertEqual(os.getxattr("in.png", "user.rating"), b"5")

    def test_the_sources_time_is_kept_on_request(self):
        then = 981173106_123456789
        for name in "in.png", "photos/a.png":
            save(name)
            os.utime(name, ns=(then, then))
        for words, result in (
            ("in.png out.jpg", "out.jpg"),
            ("--offset 1 in.png out.jpg", "out.jpg"),
            ("in.png in.png", "in.png"),
            ("--resume -o new photos", "new/a.png"),
            ("--in-place photos", "photos/a.png"),
        ):
            done = self.gfilter("-k", "blur", "--preserve-times", *words.split())
            self.assertEqual((os.stat(result).st_mtime_ns, done.stderr), (then, b""), words)
        (record,) = self.records("-k", "blur", "--resume", "--in-place", "photos")
        self.assertEqual(record["status"], "skipped")
        self.gfilter("-k", "blur", "in.png", "out.jpg")
        self.assertGreater(os.stat("out.jpg").st_mtime_ns, then)
        self.gfilter(
            "-k", "blur", "--preserve-times", "-", "piped.png", input=Path("in.png").read_bytes()
        )
        self.assertGreater(os.stat("piped.png").st_mtime_ns, then)

    def test_a_new_file_follows_the_umask(self):
        save("in.png")
        self.gfilter(*PLUS_TEN, "in.png", "out.png", umask=0o027)
        self.assertEqual(os.stat("out.png").st_mode & 0o777, 0o640)

    def test_write_protection_is_respected(self):
        save("in.png")
        os.chmod("in.png", 0o444)
        without_override = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()
        self.refused(*PLUS_TEN, "in.png", "in.png", saying="denied", under=without_override)

    def test_links_are_followed(self):
        image = save("real/in.png")
        os.symlink("in.png", "real/near.png")
        os.symlink("real/near.png", "far.png")
        os.symlink("real/new.png", "dangling.png")
        os.symlink("loop.png", "loop.png")
        self.gfilter(*PLUS_TEN, "far.png", "far.png")
        self.gfilter(*PLUS_TEN, "far.png", "dangling.png")
        self.assert_pixels("real/in.png", brightened(image))
        self.assert_pixels("real/new.png", brightened(image, 20))
        self.assertTrue(all(map(os.path.islink, ["far.png", "real/near.png", "dangling.png"])))
        self.refused(*PLUS_TEN, "far.png", "loop.png", saying="symbolic links")

    def test_pipes_and_descriptors_are_written_to(self):
        image = save("in.png")
        os.mkfifo("pipe.png")
        process = self.start(*PLUS_TEN, "in.png", "pipe.png")
        self.assert_pixels(io.BytesIO(Path("pipe.png").read_bytes()), brightened(image))
        self.assertEqual(process.wait(), 0)
        self.assertTrue(stat.S_ISFIFO(os.stat("pipe.png").st_mode))
        with open("redirected", "w+b") as file:
            self.gfilter(*PLUS_TEN, "in.png", "/dev/stdout", stdout=file)
            self.assert_pixels(file, brightened(image))

    def test_the_journal_and_the_photo_reach_the_disk_before_the_rename(self):
        if os.environ.get("GFILTER_SANITIZE"):
            self.skipTest("sanitizers do not work under strace")
        if not shutil.which("strace"):
            self.skipTest("strace is not installed")
        save("in.png")
        tracer = ("strace", "-fy", "-e", "trace=fsync,/^rename")
        calls = self.gfilter(*PLUS_TEN, "--in-place", "in.png", under=tracer).stderr.decode()
        order = r'fsync\(.*-journal>.*fsync\(.*\.tmp>.*rename.*"in\.png"'
        self.assertRegex(calls, re.compile(order, re.DOTALL))

    def test_a_photo_that_changes_meanwhile_is_left_alone(self):
        save("in.png")
        os.mkfifo("pause")  # the job waits there, just before its rename
        process = self.start(*PLUS_TEN, "--top", "1", "--mark", "pause", "in.png", "in.png")
        wait_for(temporaries)
        edited = save("edited.png")
        os.rename("edited.png", "in.png")
        Path("pause").read_bytes()
        self.assertEqual(process.wait(), 2)
        self.assert_pixels("in.png", edited)


class Failing(CommandTest):
    def test_half_a_photo(self):
        for name in "in.png", "in.jpg":
            save(name, noise(300, 200))
            os.truncate(name, os.path.getsize(name) // 2)
            self.refused("-k", "sharpen", name, "out.png", saying=f"gfilter: {name}: ")
            self.refused(
                "-k", "sharpen", "-q", "90", "--in-place", name, saying=f"gfilter: {name}: "
            )

    def test_a_limit_on_file_size(self):
        limited = ("sh", "-c", 'ulimit -f 8 && exec "$@"', "sh")
        for name in "in.png", "in.jpg":
            save(name, noise(300, 200))
            self.refused(
                *PLUS_TEN, "-q", "90", name, name, saying=f"{name}: .*too large", under=limited
            )
            self.refused(*PLUS_TEN, name, "out.bmp", saying="out.bmp: .*too large", under=limited)

    def test_a_full_device(self):
        save("in.png")
        with open("/dev/full", "wb") as full:
            self.refused(*PLUS_TEN, "in.png", "-", saying="output: .*No space", stdout=full)
            self.refused("--top", "1", "in.png", saying="output: .*No space", stdout=full)

    def test_a_full_disk(self):
        """A small file system that only this test's processes can see."""
        os.mkdir("disk")
        private = ("unshare", "--map-root-user", "--mount", "sh", "-c")
        mount = "mount -t tmpfs -o size=256k tmpfs disk"
        if subprocess.run([*private, mount], capture_output=True, check=False).returncode:
            self.skipTest("may not mount a file system here")
        save("photos/big.png", noise(250, 200))
        small = save("photos/small.png")
        script = f'{mount} && cp photos/* disk && "$@"; status=$?; cp -r disk after; exit $status'
        under = (*private, script, "sh")
        done = self.gfilter(*PLUS_TEN, "-j1", "--in-place", "disk", under=under, status=2)
        self.assertRegex(done.stderr, rb"\Agfilter: disk/big.png: .*No space left.*\n\Z")
        self.assertEqual(snapshot("after")["big.png"], snapshot("photos")["big.png"])
        self.assert_pixels("after/small.png", brightened(small))
        self.assertEqual(temporaries(), [])

    def test_signals_leave_nothing_behind(self):
        save("a.png", noise(200, 200))
        save("b.png", noise(200, 200))
        before = snapshot()
        for number in signal.SIGTERM, signal.SIGUSR1, signal.SIGALRM:
            process = self.start(*ENDLESS, "-j2", "--trace", "trace.json", "--in-place", ".")
            wait_for(lambda: len(temporaries()) == 3)
            process.send_signal(number)
            self.assertEqual(process.wait(), -number)
            self.assertEqual(snapshot(), before)

    def test_the_next_run_clears_up_after_a_killed_one_but_not_a_live_one(self):
        image = save("in.png", noise(200, 200))
        process = self.start(*ENDLESS, "in.png", "out.png")
        wait_for(temporaries)
        self.gfilter(*PLUS_TEN, "in.png", "out.png")
        self.assertEqual(len(temporaries()), 1)
        process.kill()
        process.wait()
        self.assert_pixels("out.png", brightened(image))
        self.gfilter(*PLUS_TEN, "in.png", "out.png")
        self.assertEqual(sorted(os.listdir()), ["in.png", "out.png"])
