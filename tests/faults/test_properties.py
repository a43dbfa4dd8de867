"""The two promises of safety, held to seeded random trees and commands.

GFILTER_TEST_SEEDS sets how many seeds each test tries, and GFILTER_TEST_FIRST_SEED the first.
"""

import glob
import io
import os
import random
import shutil
import signal
import subprocess
from pathlib import Path

from cli.hazards import VIDEO, OnExfat, run_with_fault, taken_at
from cli.support import GFILTER, PLUS_TEN, CommandTest, brightened, load, noise, save, snapshot

FIRST_SEED = int(os.environ.get("GFILTER_TEST_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("GFILTER_TEST_SEEDS", "15")))

FOLDERS = (".", "2023", "2024", "2024/trip", "DCIM")
STEMS = ("IMG_1", "IMG_2", "img_1")
FORMATS = {"jpg": "JPEG", "JPG": "JPEG", "png": "PNG", "bmp": "BMP", "ppm": "PPM"}
EXTENSIONS = (*FORMATS, "MOV", "xmp")
FILTERS = ("-k identity", "-k sharpen", "-k blur:1", "-k identity --offset 10")
EXTRAS = (
    "-r",
    "-r",
    "-j3",
    "--strip",
    "--preserve-times",
    "-f png",
    "-f ppm",
    "--no-clobber",
    "--hash",
    "--quiet",
)
# A capital letter stands for an operand: a File, a Directory or a Glob.
FORMS = (
    *("{k} F F", "{k} F F", "{k} G", "{k} G", "{k} F G", "{k} - F"),
    *("{k} -o D D", "{k} -o D D", "{k} -o D G", "{k} -o G", "{k} --resume -o D D"),
    *("--top 1 --mark F F", "--top 1 --mark G", "{k} --top 1 --mark F F F"),
    *("--check F --diff F F", "--check D --diff D D", "--check F --diff G"),
    *("--hash --trace G", "{k} --trace F F F", "--check F --report G", "--check D --junit F D"),
)


class Seeded(CommandTest):
    def for_each_seed(self, trial):
        for seed in SEEDS:
            self.top = f"folder{seed}"
            os.mkdir(self.top)
            os.chdir(self.top)
            self.random = random.Random(seed)
            self.story = []
            with self.subTest(seed=seed):
                trial()
            os.chdir("..")
            shutil.rmtree(self.top)

    def told(self):
        return "\n".join(map(str, self.story))


class NoOriginalIsLost(Seeded):
    def some_name(self):
        choice = self.random.choice
        return f"{choice(FOLDERS)}/{choice(STEMS)}.{choice(EXTENSIONS)}"

    def some_content(self, extension):
        if extension not in FORMATS:
            return (VIDEO if extension == "MOV" else b"<x/>") + self.random.randbytes(8)
        stream = io.BytesIO()
        dated = {"exif": taken_at(f"2024:01:01 10:00:0{self.random.randrange(3)}")}
        image = noise(8, 6, seed=self.random.random())
        image.save(stream, FORMATS[extension], **self.random.choice((dated, {})))
        return stream.getvalue()

    def add_original(self, originals):
        """Perhaps over a result, as cp would, but never over another original."""
        path = Path(self.some_name())
        if path.exists() and not (path.is_file() and path.name in os.listdir(path.parent)):
            return  # under another spelling, FUSE would go on showing the old size for a second
        if path.exists() and path.read_bytes() in originals:
            return
        path.write_bytes(content := self.some_content(path.suffix[1:]))
        originals[content] = path
        self.story.append(f"write {path}")

    def expand(self, word):
        choice = self.random.choice
        files = sorted(path for path in glob.glob("**", recursive=True) if os.path.isfile(path))
        if word == "F":
            return [choice((choice(files), choice(files), self.some_name()))]
        if word == "D":
            return [choice((*FOLDERS, "out", "dcim/", "new/../2023", "2024/trip/.."))]
        if word == "G":
            folder = choice(FOLDERS)
            pattern = choice((f"{choice(STEMS)}.*", f"*.{choice(EXTENSIONS)}", "*/", "*"))
            return sorted(glob.glob(f"{folder}/{pattern}")) or [pattern]
        return [word]

    def some_command(self):
        text = self.random.choice(FORMS).format(k=self.random.choice(FILTERS))
        words = [each for word in text.split() for each in self.expand(word)]
        slip = self.random.random()
        if slip < 0.15:
            words[-2:] = words[:-3:-1]
        elif slip < 0.25:
            del words[self.random.randrange(len(words))]
        return [*" ".join(self.random.sample(EXTRAS, self.random.randrange(3))).split(), *words]

    def trial(self):
        originals = {}
        for folder in FOLDERS:
            os.makedirs(folder, exist_ok=True)
        for _ in range(25):
            self.add_original(originals)
        piped = self.some_content("png")
        for _ in range(25):
            if self.random.random() < 0.3:
                self.add_original(originals)
            words = self.some_command()
            files = [os.path.realpath(word) for word in words if os.path.isfile(word)]
            if len(set(files)) < len(files):  # OUT might be IN
                continue
            self.story.append(" ".join(words))
            done = subprocess.run(
                [GFILTER, *words],
                env=self.environment,
                input=piped,
                capture_output=True,
                timeout=300,
                check=False,
            )
            self.assertIn(done.returncode, (0, 1, 2), self.told())
            self.backups_made += done.stderr.count(b"kept as")
            present = set(snapshot().values())
            lost = [path for content, path in originals.items() if content not in present]
            self.assertEqual(lost, [], self.told())

    def test(self):
        self.backups_made = 0
        self.for_each_seed(self.trial)
        self.assertGreater(self.backups_made, len(SEEDS), "the commands are too tame")


class NoOriginalIsLostOnCard(OnExfat, NoOriginalIsLost):
    pass


class EachPhotoIsFilteredOnce(Seeded):
    ON_CARD = False

    def photos(self):
        return sorted(glob.glob("photos/**/*.bmp", recursive=True))

    def folders(self):
        return sorted(glob.glob("photos/**/", recursive=True))

    def new_name(self):
        return f"{self.random.choice('abcxyz')}{self.random.randrange(10**9)}"

    def add_photo(self):
        path = f"{self.random.choice(self.folders())}{self.new_name()}.bmp"
        self.expected[path] = brightened(save(path, noise(8, 6, seed=self.random.random())))

    def move(self, old, new):
        self.story.append(f"mv {old} {new}")
        os.rename(old, new)
        self.expected = {
            new + path[len(old) :] if path.startswith(old) else path: image
            for path, image in self.expected.items()
        }

    def rearrange(self, may_change_folder):
        photo = self.random.choice(self.photos())
        folder = (
            self.random.choice(self.folders()) if may_change_folder else f"{Path(photo).parent}/"
        )
        deed = self.random.choice(("rename", "swap", "folder", "add", "delete", "touch", "copy"))
        if deed == "rename":
            self.move(photo, f"{folder}{self.new_name()}.bmp")
        elif (
            deed == "swap"
            and (other := self.random.choice(sorted(glob.glob(f"{folder}*.bmp")) or [photo]))
            != photo
        ):
            for old, new in (photo, "aside"), (other, photo), ("aside", other):
                self.move(old, new)
        elif deed == "folder" and folder != "photos/":
            self.move(folder, f"{Path(folder).parent}/{self.new_name()}/")
        elif deed == "add":
            self.add_photo()
        elif deed == "delete" and len(self.expected) > 1:
            os.remove(photo)
            del self.expected[photo]
        elif deed == "touch":
            os.utime(photo, (1e9, 1e9))
        elif deed == "copy":  # to another disk and back, with its attributes
            shutil.copytree("photos", "copy")
            shutil.rmtree("photos")
            os.rename("copy", "photos")

    def batches(self, in_parts):
        """The whole folder, or its photos a few at a time, as xargs gives them."""
        size = self.random.randrange(1, 5)
        photos = self.photos()
        parts = [photos[i : i + size] for i in range(0, len(photos), size)]
        return parts if in_parts and self.random.random() < 0.7 else [["photos"]]

    def run_until_killed(self, in_parts, *options):
        batches = self.batches(in_parts)
        doomed = self.random.choice(batches)
        for batch in batches:
            step = (
                self.random.randrange(1, 12 * len(self.expected) // len(batches) + 10)
                if batch is doomed
                else 0
            )
            words = (
                *PLUS_TEN,
                "-r",
                "--in-place",
                f"-j{self.random.choice((1, 3))}",
                *options,
                *batch,
            )
            status, messages = run_with_fault(self, "kill", step, *words)
            self.story.append(f"{' '.join(words)}: {status}, with a kill at {step}")
            self.assertIn(status, (0, -signal.SIGKILL), f"{self.told()}\n{messages}")
            if status:
                self.kills += 1
                return

    def trial(self):
        self.expected = {}
        for folder in "photos/a/b", "photos/c":
            os.makedirs(folder)
        for _ in range(8):
            self.add_photo()
        in_parts = self.random.random() < 0.5
        for round_number in range(5):
            resumes = round_number > 0 or self.random.random() < 0.3
            self.run_until_killed(in_parts, *["--resume"] * resumes)
            if self.ON_CARD:
                # A new spelling each time: FUSE would show this test an old one's cached sizes.
                self.top = self.top[: round_number + 1].swapcase() + self.top[round_number + 1 :]
                os.chdir(f"../{self.top}")
            for _ in range(self.random.randrange(4)):
                # On a card, a photo is known only below the journal of the run that filtered it.
                self.rearrange(may_change_folder=not (self.ON_CARD and in_parts))
        self.gfilter(*PLUS_TEN, "-r", "--in-place", "--resume", "photos")
        wrong = [
            path for path, image in self.expected.items() if load(path).tobytes() != image.tobytes()
        ]
        self.assertEqual((wrong, self.photos()), ([], sorted(self.expected)), self.told())
        self.gfilter(*PLUS_TEN, "-r", "--in-place", "photos")  # nothing is left unfinished

    def test(self):
        self.kills = 0
        self.for_each_seed(self.trial)
        self.assertGreater(self.kills, len(SEEDS), "the kills come too late")


class EachPhotoIsFilteredOnceOnCard(OnExfat, EachPhotoIsFilteredOnce):
    ON_CARD = True
