"""Folders as people have them."""

import os
from pathlib import Path

from cli.support import PLUS_TEN, CommandTest, brightened, load, noise, save, snapshot

INTO_OUT = (*PLUS_TEN, "-r", "-j4", "-o", "out")


def statuses(records):
    return {record["input"]: record["status"] for record in records}


class Folders(CommandTest):
    def test_a_real_folder(self):
        names = ["B.PNG", "a.png", "deep/er/c.Bmp", "odd \n'[*]/-.png", "x.png/y.tga"]
        images = {name: save(f"photos/{name}") for name in names}
        for name in "._a.png", ".DS_Store", "a.xmp", "clip.MOV":
            Path("photos", name).write_bytes(b"not an image")
        os.mkfifo("photos/pipe.png")
        os.symlink("..", "photos/up")
        os.symlink("../../deep", "photos/deep/er/loop")
        save("outside.png")

        self.assertEqual(self.gfilter(*INTO_OUT, "photos/").stderr, b"")
        self.assertEqual(sorted(snapshot("out")), names)
        for name, image in images.items():
            self.assert_pixels(f"out/{name}", brightened(image))
        summary = self.gfilter(*INTO_OUT, "-v", "photos").stderr
        self.assertIn(b"5 done, 0 skipped, 0 failed, 7 passed over", summary)

    def test_subfolders_need_r_and_links_to_other_folders_are_mentioned(self):
        save("photos/sub/a.png")
        self.refused(*PLUS_TEN, "-o", "out", "photos", saying="photos: no images found; -r")
        save("album/b.png")
        os.symlink("../album", "photos/album")
        self.assertIn(b"photos/album: links to folders", self.gfilter(*INTO_OUT, "photos").stderr)

    def test_the_output_folder_may_lie_in_the_input(self):
        save("a.png")
        for _ in range(2):
            self.gfilter(*INTO_OUT, ".")
        self.assertEqual(sorted(snapshot()), ["a.png", "out/a.png"])

    def test_bad_files_fail_alone(self):
        save("photos/a.png")
        save("photos/z.png")
        Path("photos/empty.jpg").touch()
        Path("photos/phone.HEIC").touch()
        os.symlink("gone.png", "photos/link.png")
        records = self.records(*INTO_OUT, "photos", "none.png", status=2)
        self.assertEqual([r["status"] for r in records], ["ok", *["error"] * 3, "ok", "error"])
        self.assertIn("cannot read HEIC", records[3]["error"])
        self.assertEqual(sorted(snapshot("out")), ["a.png", "z.png"])

    def test_format_changes_the_extension(self):
        for name in "a.png", "b.JPEG", "c.2020":
            save(name, format="PNG")
        self.gfilter(*INTO_OUT, "-f", "jpeg", "a.png", "b.JPEG", "c.2020")
        formats = {name: load(f"out/{name}").format for name in snapshot("out")}
        self.assertEqual(formats, dict.fromkeys(["a.jpg", "b.JPEG", "c.2020.jpg"], "JPEG"))

    def test_colliding_outputs_are_refused_before_anything_is_written(self):
        for name in "a/0.png", "a/IMG_1.jpg", "b/IMG_1.jpg", "a/0.bmp":
            save(name)
        self.refused(*INTO_OUT, "a", "b", saying="a/IMG_1.jpg and b/IMG_1.jpg .* out/IMG_1.jpg")
        self.refused(*INTO_OUT, "-f", "png", "--shard", "1/9", "a", saying="out/0.png")
        self.assertFalse(os.path.exists("out"))
        self.refused(*PLUS_TEN, "-o", "b/IMG_1.jpg", "a", saying="Not a directory")

    def test_a_file_reached_twice_is_filtered_once(self):
        image = save("photos/real.png")
        os.symlink("real.png", "photos/alias.png")
        operands = ("photos", "./photos/real.png", "photos/")
        self.gfilter(*INTO_OUT, *operands)
        self.assertEqual(os.listdir("out"), ["real.png"])
        os.link("photos/real.png", "photos/hard.png")
        self.gfilter(*PLUS_TEN, "--in-place", *operands)
        for name in "real.png", "hard.png":
            self.assert_pixels(f"photos/{name}", brightened(image))

    def test_results_come_in_input_order_behind_a_slow_file(self):
        save("slow.bmp", noise(900, 900))
        save("small.bmp", noise(4, 4))
        names = ["slow.bmp", *(f"{n}.bmp" for n in range(300, 0, -1))]
        for name in names[1:]:
            Path(name).write_bytes(Path("small.bmp").read_bytes())
        records = self.records("-k", "blur:5", "-n", "-j2", *names)
        self.assertEqual(list(statuses(records).items()), [(name, "ok") for name in names])

    def test_threads_and_memory_do_not_change_the_files(self):
        for n in range(6):
            save(f"photos/{n}.{'png' if n % 2 else 'jpg'}", noise(60 * n + 1, 200, seed=n))
        for folder, *options in ("a", "-j1"), ("b", "-j16"), ("c", "-j4", "--max-memory", "1K"):
            self.gfilter("-k", "unsharp", *options, "-o", folder, "photos")
            self.assertEqual(snapshot(folder), snapshot("a"))


class Selecting(CommandTest):
    def test_dry_run(self):
        save("photos/a.png")
        save("photos/sub/b.png")
        save("out/a.png")
        before = sorted(Path().rglob("*")), snapshot()
        done = self.gfilter(*INTO_OUT, "--dry-run", "--no-clobber", "--resume", "photos")
        self.assertEqual(done.stdout, b"photos/sub/b.png\tout/sub/b.png\n")
        self.gfilter(*PLUS_TEN, "--dry-run", "--in-place", "photos")
        self.assertEqual((sorted(Path().rglob("*")), snapshot()), before)

    def test_files_from(self):
        for name in "a.png", "b c.png", "new\nline.png":
            save(name)
        Path("list").write_text("b c.png\n\na.png")
        self.assertEqual(
            list(statuses(self.records("--hash", "--files-from", "list"))), ["b c.png", "a.png"]
        )
        names = b"new\nline.png\0a.png\0"
        self.refused(*INTO_OUT, "--files-from", "-", input=names, saying="add -0")
        self.gfilter(*INTO_OUT, "--files-from", "-", "-0", input=names)
        self.assertEqual(sorted(snapshot("out")), ["a.png", "new\nline.png"])

    def test_shards_are_disjoint_complete_and_stable(self):
        names = [f"sub/{n:02}.png" for n in range(30)]
        for name in names:
            save(f"photos/{name}")

        def shards(folder):
            runs = (self.records(*INTO_OUT, "--shard", f"{i}/3", folder) for i in (1, 2, 3))
            return [[os.path.relpath(r["input"], folder) for r in run] for run in runs]

        first = shards("photos")
        self.assertEqual(sorted(name for shard in first for name in shard), names)
        self.assertTrue(all(first))
        os.rename("photos", "moved")
        os.remove(f"moved/{first[0].pop(0)}")
        self.assertEqual(shards(os.path.abspath("moved")), first)

    def test_the_shard_of_a_path_never_changes(self):
        """`printf a.png | xxhsum -H3` gives this number."""
        save("a.png")
        shard = 0xF312FD6DC8C1EB8F % 1000 + 1
        self.assertEqual(len(self.records("--hash", "--shard", f"{shard}/1000", "a.png")), 1)
        self.assertEqual(self.records("--hash", "--shard", f"{shard + 1}/1000", "a.png"), [])


class Terminal(CommandTest):
    def test_a_summary_unless_quiet(self):
        save("photos/a.png")
        save("photos/b.png")
        _, read = self.start_on_terminal(*INTO_OUT, "photos")
        self.assertRegex(b"".join(iter(read, b"")), rb"2 done, 0 skipped, 0 failed.*files/s")
        _, read = self.start_on_terminal(*INTO_OUT, "--quiet", "photos")
        self.assertEqual(read(), b"")
