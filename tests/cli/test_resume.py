"""--resume and its journal."""

import os
import shutil
from pathlib import Path

from cli.hazards import OnExfat
from cli.support import JOURNAL, PLUS_TEN, CommandTest, brightened, noise, save, temporaries

NAMES = ["a.bmp", "b\t\\n\udcff.bmp", "sub/c.bmp", "sub/d.bmp"]


class Resuming(CommandTest):
    COMMAND = (*PLUS_TEN, "-r", "--in-place")
    names = NAMES

    def setUp(self):
        super().setUp()
        self.images = {name: save(f"photos/{name}") for name in self.names}

    def leave_unfinished(self, folder="photos"):
        Path(folder, "bad.png").touch()
        self.gfilter(*self.COMMAND, folder, status=2)
        Path(folder, "bad.png").unlink()

    def redone(self, *arguments, folder="photos", **options):
        records = self.records("-r", "-j3", "--resume", *arguments, folder, **options)
        return [os.path.relpath(r["input"], folder) for r in records if r["status"] == "ok"]

    def assert_filtered(self, times, folder="photos"):
        for name, image in self.images.items():
            self.assert_pixels(f"{folder}/{name}", brightened(image, 10 * times))


class IntoFolder(Resuming):
    def again(self, *options):
        return self.redone(*(options or PLUS_TEN), "-o", "out")

    def test_only_what_is_missing_or_stale_is_redone(self):
        self.assertEqual(self.again(), NAMES)
        self.assertEqual(self.again(), [])
        os.remove("out/a.bmp")
        save("out/sub/c.bmp")
        old = os.stat("photos/sub/d.bmp")
        self.images["sub/d.bmp"] = save("photos/sub/d.bmp", noise(seed=1))
        os.utime("photos/sub/d.bmp", ns=(old.st_atime_ns, old.st_mtime_ns))
        self.images["z.bmp"] = save("photos/z.bmp")
        self.assertEqual(self.again(), ["a.bmp", "sub/c.bmp", "sub/d.bmp", "z.bmp"])
        self.assert_filtered(1, "out")
        self.assertEqual(len(Path("out", JOURNAL).read_bytes().splitlines()), 1 + 5)

    def test_copied_folders_are_still_up_to_date(self):
        self.again()
        shutil.copytree("photos", "photos2", copy_function=shutil.copy)
        shutil.copytree("out", "out2", copy_function=shutil.copy)
        self.assertEqual(self.redone(*PLUS_TEN, "-o", "out2/", folder="photos2"), [])

    def test_a_folder_renamed_on_both_sides_is_still_up_to_date(self):
        self.again()
        for top in "photos", "out":
            os.rename(f"{top}/sub", f"{top}/trip")
        save("photos/trip/d.bmp", noise(seed=1))
        self.assertEqual(self.again(), ["trip/d.bmp"])
        self.assertEqual(self.again(), [])

    def test_settings_count_by_their_effect(self):
        Path("kernel.txt").write_text("1 2 1")
        self.again("-k", "kernel.txt")
        self.assertEqual(self.again("-k", "1, 2, 1", "--max-memory", "1G", "-d", "auto"), [])
        Path("kernel.txt").write_text("1 3 1")
        self.assertEqual(self.again("-k", "kernel.txt"), NAMES)
        self.assertEqual(self.again("-k", "kernel.txt", "--strip"), NAMES)
        self.assertEqual(self.again("-k", "kernel.txt", "--strip", "-b", "wrap"), NAMES)
        for option in "--progressive", "--keep-nan", "--strip-location", "--lossless", "--to-srgb":
            self.again()
            self.assertEqual(self.again(*PLUS_TEN, option), NAMES, option)

    def test_a_torn_record_is_ignored_and_a_newer_version_refused(self):
        self.again(*PLUS_TEN, "-j1")
        journal = Path("out", JOURNAL)
        os.truncate(journal, journal.stat().st_size - 2)
        self.assertEqual(self.again(), NAMES[-1:])
        self.assertEqual(self.again(), [])
        journal.write_text("gfilter-journal 2\n")
        self.refused(*PLUS_TEN, "-r", "--resume", "-o", "out", "photos", saying="version")

    def test_abandoned_temporary_files_go(self):
        self.again()
        Path("out/sub/.gfilter-0123456789abcdef.tmp").touch()
        self.again()
        self.assertEqual(temporaries(), [])

    def test_shards_share_one_journal(self):
        self.images |= {f"{n}.bmp": save(f"photos/{n}.bmp") for n in range(40)}
        for levels in "20", "10":
            command = ("-k", "identity", "--offset", levels, "-r", "--resume", "-o", "out")
            shards = [self.start(*command, "--shard", f"{i}/4", "photos") for i in range(1, 5)]
            self.assertEqual([shard.wait() for shard in shards], [0] * 4)
            self.assertEqual(self.redone(*command), [])
        self.assert_filtered(1, "out")


class InPlace(Resuming):
    def test_a_clean_run_leaves_no_journal(self):
        for times in 1, 2:
            self.gfilter(*self.COMMAND, "photos")
            self.assert_filtered(times)
            self.assertEqual(list(Path().rglob(".gfilter*")), [])

    def test_a_run_that_had_finished_after_all(self):
        self.gfilter(*self.COMMAND, "photos")
        self.assertEqual(self.redone(*self.COMMAND), [])
        self.assertEqual(self.redone(*self.COMMAND, "--offset", "20"), NAMES)
        self.assert_filtered(3)

    def test_an_unfinished_run_can_only_be_resumed(self):
        self.leave_unfinished()
        self.refused(*self.COMMAND, "photos", saying=f"photos/{JOURNAL}: .*--resume")
        self.refused(*self.COMMAND, "-q", "50", "--resume", "photos", saying="other settings")
        self.assertEqual(self.redone(*self.COMMAND), [])
        self.assert_filtered(1)
        self.refused(
            "-k", "blur", "-r", "--in-place", "--resume", "photos", saying="leave out --resume"
        )
        self.gfilter(*self.COMMAND, "photos")
        self.assert_filtered(2)
        self.assertFalse(Path("photos", JOURNAL).exists())

    def test_the_journal_is_found_however_the_photos_are_named(self):
        self.leave_unfinished("photos/sub")
        os.symlink("photos/sub", "alias")
        for operand in "photos", "alias/c.bmp", os.path.abspath("photos/sub/d.bmp"):
            self.refused(*self.COMMAND, operand, saying="unfinished")
        os.rename("photos", "moved")
        self.assertEqual(self.redone(*self.COMMAND, folder="moved"), NAMES[:2])
        self.assertEqual(self.redone(*self.COMMAND, folder="moved/sub"), [])
        self.assert_filtered(1, "moved")

    def test_a_run_on_other_photos_leaves_the_journal_be(self):
        self.leave_unfinished()
        save("photos/new.bmp")
        self.gfilter("-k", "blur", "--in-place", "photos/new.bmp")
        os.remove("photos/new.bmp")
        self.assertEqual(self.redone(*self.COMMAND), [])

    def test_a_record_without_its_rename_is_redone_but_a_touched_photo_is_not(self):
        self.leave_unfinished()
        save("photos/a.bmp", self.images["a.bmp"])
        os.utime("photos/sub/c.bmp")
        self.assertEqual(self.redone(*self.COMMAND), ["a.bmp"])
        self.assert_filtered(1)

    def test_a_finished_shard_stays_finished(self):
        for shard in "1/2", "2/2":
            self.gfilter(*self.COMMAND, "--shard", shard, "photos")
        self.refused(*self.COMMAND, "--shard", "1/1", "photos", saying="add --resume")
        self.assertEqual(self.redone(*self.COMMAND), [])
        self.assert_filtered(1)

    def test_the_same_command_twice_at_once(self):
        self.images |= {f"{n}.bmp": save(f"photos/{n}.bmp") for n in range(30)}
        command = (*self.COMMAND, "--resume", "--quiet", "photos")
        for process in [self.start(*command), self.start(*command)]:
            self.assertIn(process.wait(), (0, 2))
        self.gfilter(*command)
        self.assert_filtered(1)

    def test_a_photo_knows_itself_wherever_it_goes(self):
        self.gfilter(*self.COMMAND, "photos")
        shutil.move("photos/sub", "elsewhere")
        shutil.copy2("photos/a.bmp", "elsewhere/copy.bmp")
        os.utime("elsewhere/c.bmp")
        save("elsewhere/d.bmp", self.images["sub/d.bmp"])  # which keeps the attribute
        self.assertEqual(self.redone(*self.COMMAND, folder="elsewhere"), ["d.bmp"])

    def test_the_stored_forms_of_a_second_pass(self):
        self.gfilter(*self.COMMAND, "photos/a.bmp")
        self.leave_unfinished()
        lines = Path("photos", JOURNAL).read_bytes().splitlines()
        self.assertEqual(lines[0], b"gfilter-journal 1")
        self.assertRegex(lines[1], rb"\Apending\t[0-9a-f]{16}\ta.bmp\t1206:\d+:\d+:[0-9a-f]{16}\Z")
        self.assertEqual([line.split()[0] for line in lines[2:]], [b"replacing"] * 4)


class ByContent(Resuming):
    """What must hold with extended attributes and without."""

    names = ("a.bmp", "b.bmp", "sub/c.bmp", "sub/d.bmp")

    def move(self, old, new):
        os.rename(f"photos/{old}", f"photos/{new}")
        self.images = {
            new + name[len(old) :] if name.startswith(old) else name: image
            for name, image in self.images.items()
        }

    def test_runs_on_parts_of_a_folder(self):
        self.gfilter(*self.COMMAND, "photos/a.bmp", "photos/sub/c.bmp")
        self.gfilter(*self.COMMAND, "photos/b.bmp")
        for name in self.names:
            self.gfilter(*self.COMMAND, "--resume", f"photos/{name}")
        self.assert_filtered(1)

    def test_photos_come_and_go_after_a_finished_run(self):
        self.gfilter(*self.COMMAND, "photos")
        os.remove("photos/a.bmp")
        self.move("b.bmp", "a.bmp")
        self.images["b.bmp"] = save("photos/b.bmp", noise(seed=1))
        self.assertEqual(self.redone(*self.COMMAND), ["b.bmp"])
        self.assert_filtered(1)

    def test_renaming_hides_no_unfinished_run(self):
        self.leave_unfinished()
        self.move("sub", "trip")
        self.refused(*self.COMMAND, "photos/trip", saying="unfinished")
        self.refused("-k", "blur", "--in-place", "--resume", "photos/trip", saying="other settings")
        self.assertEqual(self.redone(*self.COMMAND), [])
        self.gfilter(*self.COMMAND, "photos")
        self.assert_filtered(2)

    def test_a_record_without_its_rename_goes_although_the_photo_has_moved(self):
        self.leave_unfinished()
        save("photos/a.bmp", self.images["a.bmp"])
        self.move("a.bmp", "z.bmp")
        self.assertEqual(self.redone(*self.COMMAND), ["z.bmp"])
        self.gfilter(*self.COMMAND, "photos")
        self.assert_filtered(2)

    def test_other_settings_may_follow_a_finished_run(self):
        self.gfilter(*self.COMMAND, "photos")
        self.assertEqual(len(self.redone(*self.COMMAND, "--offset", "20")), 4)
        self.assert_filtered(3)

    def test_a_format_that_cannot_be_read_leaves_nothing_unfinished(self):
        save("photos/e.gif")
        save("photos/f.jpg", format="GIF")
        Path("photos/a.xmp").write_text("<x/>")
        Path("photos/a.mov").write_bytes(b"\0\0\0\x14ftypqt  ")
        self.gfilter(*self.COMMAND, "photos", status=2)
        self.gfilter(*self.COMMAND, *Path("photos").glob("[a-z]*"), status=2)
        self.assertEqual(self.redone(*self.COMMAND, status=2), [])
        self.assert_filtered(2)
        os.remove("photos/e.gif")
        os.remove("photos/f.jpg")
        self.gfilter(*self.COMMAND, "photos")
        self.assert_filtered(3)


class ByContentOnExfat(OnExfat, ByContent):
    def test_a_folder_spelt_in_other_letters(self):
        self.leave_unfinished()
        self.assertEqual(self.redone(*self.COMMAND, folder="PHOTOS/Sub"), [])
        self.assertEqual(self.redone(*self.COMMAND, folder="Photos"), [])
        self.gfilter(*self.COMMAND, "photos", "PHOTOS/SUB", "photos/A.BMP")
        self.assert_filtered(2)

    def test_spellings_that_take_turns(self):
        """FUSE keeps a cache for each, of the journal's size and of the photos'."""
        for name in "1.png", "2.png", "3.png":
            self.images[name] = save(f"photos/{name}", compress_level=0)
            for folder in "photos", "PHOTOS":
                self.gfilter(*self.COMMAND, "--dry-run", "--resume", folder)
            self.redone(*self.COMMAND)
            self.assertEqual(self.redone(*self.COMMAND, folder="PHOTOS"), [])
        self.assert_filtered(1)

    def test_a_source_saved_again_within_the_second(self):
        command = (*PLUS_TEN, "-o", "out")
        self.redone(*command)
        self.images["a.bmp"] = save("photos/a.bmp", noise(seed=1))
        self.assertEqual(self.redone(*command), ["a.bmp"])
        self.assert_filtered(1, "out")
