"""Runs the commands that README.md and docs/ show, and follows their links.

In each ```sh block, the commands that call gfilter are run, and so are those that start with a word
of PREPARATION. Each page has a scratch folder with the files that make_stand_ins lists. A command
must exit with 0, or with N if it ends in `# exit N`. `-d gpu` becomes $GFILTER_TEST_DEVICE.
"""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from cli.support import DEVICE, GFILTER, ROOT

PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
PREPARATION = {"cat", "cd", "cp", "echo", "export", "find", "mkdir", "printf"}
HERE_DOCUMENT = r".*<<-? ?['\"]?(?P<end>\w+)['\"]?.*\n(?:.*\n)*?(?P=end)\n"
CONTINUED_LINE = r"(?:.*(?:\\|\|)\n)*.*\n"


def commands_of(page):
    for block in re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        for match in re.finditer(f"{HERE_DOCUMENT}|{CONTINUED_LINE}", block):
            command = match[0]
            calls_gfilter = re.search(r"(^|\|\s*)(\w+=\S* +)*gfilter ", command)
            if calls_gfilter or command.partition(" ")[0] in PREPARATION:
                yield command


def script_for(commands):
    script = "set -o pipefail\n"
    for command in commands:
        status = re.search(r"# exit (\d+)\n", command)
        script += re.sub(r"(-d |--device[ =]|GFILTER_DEVICE=)gpu\b", rf"\g<1>{DEVICE}", command)
        script += f"[[ $? -eq {status[1] if status else 0} ]] || exit 1\n"
    return script


def make_stand_ins(folder):
    names = ["in.png", "in.jpg", "in.pfm", "photo.png", "photo.jpg"]
    for parent in ("photos", "inputs"):
        names += [f"{parent}/a.jpg", f"{parent}/b.jpg", f"{parent}/c.png", f"{parent}/trip/d.jpg"]
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        source = ROOT / "tests/golden/inputs/rgb8.png"
        subprocess.run([GFILTER, "-d", "cpu", "-k", "identity", source, folder / name], check=True)
    (folder / "kernel.txt").write_text("1 2 1\n2 4 2\n1 2 1\n")
    for name in ("samples", "filters"):
        shutil.copytree(ROOT / name, folder / name)


class Manual(unittest.TestCase):
    def test_commands_run(self):
        environment = os.environ | {"PATH": f"{Path(GFILTER).parent}:{os.environ['PATH']}"}
        count = 0
        for page in PAGES:
            with self.subTest(page.name), tempfile.TemporaryDirectory() as folder:
                commands = list(commands_of(page))
                count += len(commands)
                make_stand_ins(Path(folder))
                done = subprocess.run(
                    ["bash", "-vc", script_for(commands)],
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                )
                self.assertEqual(done.returncode, 0, done.stderr.decode()[-1000:])
        self.assertGreater(count, 0)

    def test_links_lead_to_files(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
            for target in re.findall(r"\]\((?!\w+:)([^)#]+)", prose):
                with self.subTest(page=page.name, link=target):
                    self.assertTrue((page.parent / target).exists())
