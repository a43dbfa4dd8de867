"""The library's messages reach programs that have no command line, so none may name a flag."""

import re
from pathlib import Path

from cli.support import ROOT, CommandTest

TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|'(?:\\.|[^\\'])+'|"((?:\\.|[^\\"])*)\"""", re.DOTALL)
FLAG = re.compile(r"(?<![\w%-])(?:--[a-z][a-z-]+|-[a-zA-Z])(?![\w-])")


def flags_in(path: Path):
    """What looks like a flag in the file's string literals."""
    literals = (match[1] for match in TOKEN.finditer(path.read_text()) if match[1])
    return {flag for literal in literals for flag in FLAG.findall(literal)}


class Messages(CommandTest):
    def known_flags(self):
        return set(FLAG.findall(self.gfilter("--help").stdout.decode()))

    def test_the_library_names_no_flag(self):
        known = self.known_flags()
        sources = [p for p in ROOT.glob("src/**/*.[ch]") if ROOT / "src/cli" not in p.parents]
        self.assertGreater(len(sources), 100)
        named = {str(path): flags for path in sources if (flags := flags_in(path) & known)}
        self.assertEqual(named, {}, "take the remedy's words from gf_hint")

    def test_the_commands_hints_name_flags_that_exist(self):
        hinted = flags_in(ROOT / "src/cli/hints.c")
        self.assertIn("--max-pixels", hinted)
        self.assertEqual(hinted - self.known_flags(), set())

    def test_the_command_tells_the_flag_that_helps(self):
        Path("in.pgm").write_bytes(b"P5 2 2 255\n1234")
        self.refused("--hash", "--max-pixels", "3", "in.pgm", saying="; --max-pixels raises it")
        enlarge = ("-k", "resize:3x3,mode=exact", "--max-pixels", "8", "in.pgm", "out.pgm")
        self.refused(*enlarge, saying="in.pgm: a result of 3 x 3 .*; --max-pixels raises it")
