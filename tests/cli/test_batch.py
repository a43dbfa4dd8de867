"""Folders as people have them."""

import os
import shutil
import unittest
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
        Path("photos/phone.GIF").touch()
        os.symlink("gone.png", "photos/link.png")
        records = self.records(*INTO_OUT, "photos", "none.png", status=2)
        self.assertEqual([r["status"] for r in records], ["ok", *["error"] * 3, "ok", "error"])
        self.assertIn("cannot read GIF", records[3]["error"])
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


class Choosing(CommandTest):
    NAMES = ["a.png", "album/a-small.png", "album/raw/b.png", "raw.png", "raw/c.png", "raw/x/d.png"]

    def setUp(self):
        super().setUp()
        for name in self.NAMES:
            save(f"photos/{name}")

    def outputs(self, *arguments, **options):
        records = self.records(*PLUS_TEN, "-o", "out", "--dry-run", *arguments, **options)
        return [record["output"].removeprefix("out/") for record in records]

    def test_subfolders_that_are_passed_over_are_counted(self):
        os.mkdir("photos/.git")
        warning = b"gfilter: warning: %b passed over; -r looks in subfolders too\n"
        for words, expected in {
            "-o photos/out photos": warning % b"2 subfolders were",
            "-o photos/out photos --quiet": b"",
            "-o photos/out photos --exclude raw": warning % b"1 subfolder was",
            "-o out photos/raw ./photos/raw/x/": b"",
            "-n --check golden --update photos/raw": warning % b"1 subfolder was",
            "--in-place photos/raw photos/album": warning % b"2 subfolders were",
        }.items():
            with self.subTest(words):
                self.assertEqual(self.gfilter(*PLUS_TEN, *words.split()).stderr, expected)

    def test_a_folder_of_data_files_points_to_the_reason(self):
        os.mkdir("sky")
        Path("sky/m13.fits").touch()
        for options in (), ("-r",):
            self.refused("--stats", *options, "sky", saying="no images found.*-v shows")

    def test_exclude_leaves_out_what_matches(self):
        for globs, numbers in {
            "*-small.png": [1],
            "a*.png": [0, 1],
            "raw": [2, 4, 5],
            "raw*/": [2, 4, 5],
            "./raw": [4, 5],
            "raw/*.png": [4],
            "*/raw/b.png": [2],
            "**/raw/**": [2, 4, 5],
            "photos/album/": [1, 2],
            "x [ab].png": [0, 2, 5],
            ".* A.png": [],
        }.items():
            with self.subTest(globs):
                options = [f"--exclude={glob}" for glob in globs.split()]
                kept = [name for n, name in enumerate(self.NAMES) if n not in numbers]
                self.assertEqual(sorted(self.outputs("-r", *options, "./photos")), kept)
                named = [f"photos/{name}" for name in self.NAMES]
                self.assertEqual(self.outputs("--base", "photos", *options, *named), kept)

    def test_exclude_judges_operands_but_not_the_folders_above_them(self):
        named = ["photos/a.png", "photos/raw/c.png", os.path.abspath("photos/raw/x") + "/"]
        self.assertEqual(self.outputs("--exclude", "raw", *named), ["a.png", "d.png"])
        self.assertEqual(self.outputs("--exclude", "x", *named), ["a.png", "c.png"])
        self.refused("--hash", "--exclude", "*.png", "photos", saying="no images found; -v")

    def test_an_excluded_file_is_neither_an_error_nor_replaced(self):
        Path("photos/phone.gif").touch()
        before = snapshot("photos")
        self.gfilter(*PLUS_TEN, "-r", "--in-place", "--exclude=*.gif", "--exclude=raw*", "photos")
        changed = [name for name, data in snapshot("photos").items() if data != before[name]]
        self.assertEqual(sorted(changed), self.NAMES[:2])

    def test_base_keeps_the_paths_of_named_files_and_folders(self):
        image = save("photos/raw/a.png")
        self.gfilter(*INTO_OUT, "--base", "photos", "photos/a.png", "photos/raw")
        self.assertEqual(sorted(snapshot("out")), ["a.png", "raw/a.png", *self.NAMES[4:]])
        self.assert_pixels("out/raw/a.png", brightened(image))
        self.gfilter("--check", "golden", "--update", "--base", ".", "out/a.png", "out/raw/a.png")
        self.assertEqual(sorted(snapshot("golden")), ["out/a.png", "out/raw/a.png"])

    def test_base_is_found_however_it_is_spelt(self):
        os.symlink("photos", "alias")
        whole = os.path.abspath("photos")
        for folder, base, path in [
            (".", "./photos/", "photos//raw/./c.png"),
            (".", whole, "alias/raw/c.png"),
            (".", "alias", f"{whole}/raw/c.png"),
            (".", "photos", "photos/album/../raw/c.png"),
            ("photos/raw", "..", "c.png"),
            ("photos/raw/x", whole, ".."),
        ]:
            with self.subTest(base=base, path=path):
                self.assertEqual(self.outputs("--base", base, path, cwd=folder), ["raw/c.png"])
        save("elsewhere/e.png")
        os.symlink("../elsewhere", "photos/link")
        self.assertEqual(self.outputs("--base", "photos", "photos/link/e.png"), ["link/e.png"])

    def test_nothing_outside_the_base_is_taken(self):
        for path in "photos/a.png", "photos/raw/../a.png", "photos/raw.png", "photos":
            self.refused(*INTO_OUT, "--base", "photos/raw", path, saying="is not below photos/raw")
        self.refused(*INTO_OUT, "--base", "none", "photos", saying="--base: none: is not a folder")
        records = self.records(*INTO_OUT, "--base=photos", "no/a.png", "photos/a.png", status=2)
        self.assertEqual(statuses(records), {"no/a.png": "error", "photos/a.png": "ok"})


class Lists(CommandTest):
    def listed(self, content, *options, status=0):
        words = ("--hash", "--files-from", "-", *options)
        return list(statuses(self.records(*words, input=content, status=status)))

    def test_lists_as_people_save_them(self):
        names = ["a.png", "trip/caf\u00e9 \U0001f600.png"]
        for name in names:
            save(name)
        forms = [
            "{}\r\n{}\r\n",
            "{}\r{}\r",
            "\ufeff{}\r\n\ufeff{}\n\x1a",
            "  \r\n {} \r\n\t\n\r\n{}\t\n \n",
            '"{}"\r\n"{}" \r\n',
        ]
        for form in forms:
            for text in form.format(*names), form.format(*names).replace("/", "\\"):
                marked = "\ufeff" + text
                for content in text.encode(), marked.encode("utf-16le"), marked.encode("utf-16be"):
                    with self.subTest(content):
                        self.assertEqual(self.listed(content), names)

    def test_a_line_that_names_a_file_is_literal(self):
        names = ["a.png\r", " a.png", "a.png ", " ", '"a.png"', "b\\c.png", "\udce9.png"]
        for name in [*names, "a.png", "b/c.png"]:
            save(name, format="PNG")
        self.assertEqual(self.listed(os.fsencode("\n".join(names))), names)
        self.assertEqual(self.listed(os.fsencode("\r\n".join(names[1:]))), names[1:])

    def test_what_cannot_be_read(self):
        save("a.png")
        self.assertEqual(self.listed(b"b\\c.png\r\n", status=2), ["b\\c.png"])
        self.assertEqual(self.listed(b"a.png\r\0 \0", "-0", status=2), ["a.png\r", " "])
        for content in "a.png".encode("utf-16le"), "a.png".encode("utf-16")[:-1]:
            self.refused("--hash", "--files-from", "-", input=content, saying="save it as UTF-8")


@unittest.skipIf(os.environ.get("GFILTER_SANITIZE"), "a sanitizer reserves terabytes")
class Limits(CommandTest):
    def setUp(self):
        super().setUp()
        image = noise(700, 500)
        for extension in "png", "jpg":
            save(f"photos/0.{extension}", image)
            for n in range(1, 32):
                shutil.copy(f"photos/0.{extension}", f"photos/{n}.{extension}")
        self.gfilter("-k", "blur", "-j1", "-o", "expected", "photos")

    def assert_works_under(self, limit, *options):
        shutil.rmtree("out", ignore_errors=True)
        under = ("bash", "-c", f'{limit}; exec "$@"', "-")
        self.gfilter("-k", "blur", "-o", "out", *options, "photos", under=under)
        self.assertTrue(snapshot("out").items() >= snapshot("expected").items())

    def test_little_address_space(self):
        for limit in "-v 400000", "-v 150000", "-d 100000":
            with self.subTest(limit):
                self.assert_works_under(f"ulimit {limit}", "-j64")

    def test_few_open_files(self):
        inherited = "for n in {10..49}; do eval exec $n'</dev/null'; done"
        for limit in "ulimit -n 64", f"{inherited}; ulimit -n 64", "ulimit -n 16":
            with self.subTest(limit):
                self.assert_works_under(limit, "-j64", "--resume")


class Terminal(CommandTest):
    def test_a_summary_unless_quiet(self):
        save("photos/a.png")
        save("photos/b.png")
        _, read = self.start_on_terminal(*INTO_OUT, "photos")
        self.assertRegex(b"".join(iter(read, b"")), rb"2 done, 0 skipped, 0 failed.*files/s")
        _, read = self.start_on_terminal(*INTO_OUT, "--quiet", "photos")
        self.assertEqual(read(), b"")
