"""The man page, the manual and the completions know exactly the options that --help lists."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from cli.support import GFILTER, ROOT, CommandTest

COMPLETIONS = ROOT / "completions"
OPTION = re.compile(r"(?:-(\w), )?--([a-z-]+)(?: ([A-Z\d][^\s;]*))?")


def options_in(texts):
    """(letter, name, whether it takes an argument), from texts like "-k, --kernel FILTER"."""
    return {(m[1] or "", m[2], bool(m[3])) for text in texts for m in OPTION.finditer(text)}


class Manual(CommandTest):
    def setUp(self):
        super().setUp()
        self.help = self.gfilter("--help").stdout.decode().splitlines()
        self.options = options_in(
            line[2:].split("  ")[0] for line in self.help if line[:3] == "  -"
        )
        self.assertIn(("k", "kernel", True), self.options)
        self.environment["PATH"] = f"{os.path.dirname(GFILTER)}:{os.environ['PATH']}"
        self.environment["HOME"] = os.getcwd()

    def output_of(self, *command):
        if not shutil.which(command[0]):
            self.skipTest(f"{command[0]} is not installed")
        done = subprocess.run(command, env=self.environment, capture_output=True, check=False)
        self.assertEqual(done.stderr, b"")
        return done.stdout.decode()

    def test_help_fits_two_screens_and_opens_with_examples(self):
        self.assertLessEqual(len(self.help), 66)
        self.assertLessEqual(max(map(len, self.help)), 80)
        self.assertIn("gfilter -k sharpen", self.help[2])

    def test_man_page(self):
        page = ROOT / "docs/gfilter.1"
        plain = re.sub(r"\\f[BIR]", "", page.read_text()).replace("\\-", "-")
        self.assertEqual(options_in(re.findall(r"^\.TP\n(-.*)", plain, re.MULTILINE)), self.options)
        self.assertIn(
            "EXIT STATUS", self.output_of("groff", "-man", "-ww", "-Tascii", "-P-cbu", page)
        )

    def test_manual(self):
        text = (ROOT / "docs/command-line.md").read_text()
        cells = re.findall(r"^\| (`-.*?`) \|", text.replace("\\|", "/"), re.MULTILINE)
        self.assertEqual(options_in(cell.replace("`", "") for cell in cells), self.options)

    def bash(self, *words):
        script = 'source "$0"; _gfilter gfilter "$2" "$1"; echo "${COMPREPLY[@]}"'
        return self.output_of("bash", "-c", script, COMPLETIONS / "gfilter.bash", *words).split()

    def test_bash(self):
        names = {f"--{name}" for _, name, _ in self.options}
        self.assertEqual(set(self.bash("gfilter", "--")), names)
        self.assertEqual(self.bash("-k", "sobel-"), ["sobel-x", "sobel-y"])
        for letter, name, takes_argument in self.options:
            for spelling in {f"-{letter}", f"--{name}"} - {"-"}:
                offers_options = self.bash(spelling, "--versio") == ["--version"]
                self.assertNotEqual(offers_options, takes_argument, spelling)

    def test_zsh(self):
        script = """_arguments() { print -l -- "$@" }; _alternative() { print -- $1 }
                    service=gfilter; source $0; _gfilter_filters"""
        text = self.output_of("zsh", "-fc", script, COMPLETIONS / "_gfilter")
        found = set(re.findall(r"^(?:\*|\(.*?\))?(-[\w-]+)([=+]?)\[", text, re.MULTILINE))
        expected = {(f"--{name}", "=" * argument) for _, name, argument in self.options}
        expected |= {(f"-{letter}", "+" * arg) for letter, _, arg in self.options if letter}
        self.assertEqual(found, expected)
        self.assertRegex(text, r"filters:filter:\(.*\bblur .*\bsobel-x\b")

    def test_fish(self):
        script = COMPLETIONS / "gfilter.fish"
        lines = re.findall(r"gfilter(?: -s (\w))? -l (\S+)( -[rx])?", script.read_text())
        self.assertEqual({(letter, name, bool(arg)) for letter, name, arg in lines}, self.options)
        ask = f"source {script}; complete -C 'gfilter -k sobel-'"
        offers = self.output_of("fish", "--no-config", "-c", ask).splitlines()
        self.assertEqual([offer.split("\t")[0] for offer in offers], ["sobel-x", "sobel-y"])

    def test_completions_offer_the_values_that_the_command_accepts(self):
        texts = [path.read_text() for path in Path(COMPLETIONS).iterdir()]
        options = "--border", "--format", "--device", "--subsampling", "--depth", "--method"
        for option in options:
            values = self.bash(option, "")
            self.assertTrue(values and all(" ".join(values) in text for text in texts), option)
            for value in values:
                self.gfilter(option, value, "--version")
