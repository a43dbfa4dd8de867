"""The forms of the command line, and what it refuses."""

from pathlib import Path

from cli.support import PLUS_TEN, CommandTest, brightened, load, save
from PIL import Image


class Usage(CommandTest):
    def setUp(self):
        super().setUp()
        self.image = save("in.png")

    def test_mistakes_get_one_line_with_the_remedy(self):
        mistakes = {
            "": "nothing to do",
            "in.png out.png": "-k identity",
            "-k sharpen": "no input",
            "-k sharpen in.png": "no output",
            "-k sharpen in.png a.png b.png": "-o DIR",
            "-k sharpen --top 1 in.png a.png b.png": "-n",
            "-k sharpen . out": "-o out",
            "-k sharpen in.png .": "is a folder",
            "-k sharpen in.png new/": "is a folder",
            "-k sharpen in.png out.gif": "out.gif: cannot write GIF",
            "-k sharpen in.png none/out.png": "none/out.png: .*No such file",
            "-k sharpen none.png out.png": "none.png: No such file",
            "-k sharpen -x.png out.png": "put -- before",
            "-k sharpn in.png out.png": "sharpen",
            "-k": "needs an argument",
            "--sharpen": "unknown .*--sharpen",
            "--flip=1": "takes no argument",
            "-i 2 -k blur -k sharpen in.png out.png": "must follow the -k",
            "--peaks 3 -k blur in.png out.png": "--peaks needs --top",
            "--threshold 9 in.png": "--threshold needs --top or --peaks",
            "--top 1 --subpixel in.png": "--subpixel needs --peaks",
            "--stats --mark m.png in.png": "--mark needs --top",
            "-k blur --stretch in.png out.png": "--stretch needs --mark or --report",
            "--stats --scale 2 in.png": "--scale needs --kernel",
            "-k blur --stats in.png -": "standard output",
            "-k blur:2raw in.png out.png": "sigma must be a finite number",
            "-k despeckle:-1raw in.png out.png": "threshold must be from 0",
            "--top 1 -o out in.png": "needs --kernel",
            "--strip --in-place in.png": "-k identity",
            "-k blur -o out --in-place in.png": "cannot be used together",
            "-k blur -f jpeg --in-place in.png": "cannot be used together",
            "-k blur --resume in.png out.png": "--resume needs",
            "-k blur --top 1 in.png -": "standard output",
            "-k blur --json in.png -": "standard output",
            "-k blur -o out -": "standard input has no name",
            "--top 1 - -": "only once",
            "-k blur --mask none.png in.png out.png": "none.png: .*No such file",
            "-k blur --mask in.png --mask in.png in.png out.png": "--mask: a filter takes one",
            "--top 1 --region 0,0,2,2 in.png": "--region needs --kernel",
            "-k blur --base . in.png out.png": "--base needs",
            "--p=1": "--peaks needs --top",
            "--re": "ambiguous",
            "--explain": "needs --kernel",
            "-k blur --max-pixels 100 in.png out.png": "in.png: .*--max-pixels",
            "-k blur " * 65 + "in.png out.png": "at most 64",
        }
        for words, message in mistakes.items():
            with self.subTest(words):
                self.refused(*words.split(), saying=message, input=b"")

    def test_a_mask_and_a_picture_cannot_share_standard_input(self):
        words = "-k blur --mask - - out.png"
        self.refused(*words.split(), saying="only once", input=Path("in.png").read_bytes())

    def test_bad_values_name_their_option(self):
        values = {
            "iterations": ["0", "-1", "1.5", "10000001", "", "2x", "0x10"],
            "offset": ["nan", "inf", "1,5", "raw", "1rawer", "1e31raw"],
            "scale": ["nan", "1e39", "1,5", "1/0", "2raw", ""],
            "threshold": ["nan", "50%", ""],
            "method": ["fast"],
            "deconvolve": ["0", "1.5"],
            "anchor": ["1", "1,", "-1,0", "1,2,3"],
            "region": ["1,2,3", "1,2,3,4,5", "0,0,0,5", "0,0,5,-1", "0.5,0,1,1"],
            "exclude": [""],
            "ignore": ["", "1,2,3", "1, 2, 3, 4", "0,0,0,1"],
            "border": ["repeat"],
            "format": ["gif"],
            "quality": ["0", "101"],
            "subsampling": ["411"],
            "compression": ["10"],
            "depth": ["12"],
            "top": ["0", "1000001"],
            "peaks": ["-1"],
            "tolerance": ["-1", "-1raw"],
            "max-differing": ["101%", "1.5", "%"],
            "device": ["tpu"],
            "jobs": ["0"],
            "shard": ["0/2", "3/2", "1", "1/0"],
            "max-memory": ["0", "4X", "lots"],
            "max-pixels": ["0", "5G"],
            "output-dir": [""],
        }
        for name, texts in values.items():
            for text in texts:
                with self.subTest(name=name, text=text):
                    self.refused("-k", "blur", f"--{name}={text}", saying=f"--{name}: ")

    def test_options_belong_to_the_filter_before_them(self):
        minus = ("-k", "-1")
        self.gfilter(*minus, "--abs", "--offset", "7", *PLUS_TEN, "in.png", "a.png")
        self.assert_pixels("a.png", brightened(self.image, 17))
        self.gfilter(*minus, *PLUS_TEN, "--abs", "in.png", "b.png")
        self.assert_pixels("b.png", brightened(self.image, 10))
        self.gfilter("--offset", "5", "in.png", "c.png", "-k", "identity")
        self.assert_pixels("c.png", brightened(self.image, 5))

    def test_kernel_options_reach_the_filter(self):
        save("row.png", Image.frombytes("L", (4, 1), bytes([10, 20, 30, 40])))
        results = {
            (): [20, 30, 40, 40],
            ("--flip",): [10, 10, 20, 30],
            ("--anchor", "0,0"): [30, 40, 40, 40],
            ("-i", "2", "-b", "wrap"): [30, 40, 10, 20],
        }
        for options, expected in results.items():
            self.gfilter("-k", "0 0 2", "--normalize", *options, "row.png", "out.png")
            self.assertEqual(list(load("out.png").getdata()), expected, options)

    def test_search_path_comes_before_built_in_names(self):
        Path("mine").mkdir()
        Path("mine/sharpen").write_text("1\n")
        self.environment["GFILTER_PATH"] = "none:mine"
        self.gfilter("-k", "sharpen", "in.png", "out.png")
        self.assert_pixels("out.png", self.image)

    def test_device_option_overrides_the_environment(self):
        self.environment["GFILTER_DEVICE"] = "abacus"
        self.refused("--top", "1", "in.png", saying="GFILTER_DEVICE: .*abacus")
        self.assertEqual(self.records("-d", "cpu", "--top", "1", "in.png")[0]["device"], "cpu")

    def test_information_goes_to_standard_output(self):
        texts = {
            "--version": r"\Agfilter \d+\.\d+\.\d+\ncodecs: .*stb.*\ninstruction set: \w+",
            "--list-filters": r"(?m)^sharpen",
            "--list-devices": "cpu",
            "-k sharpen --explain": "-1 +5 +-1",
        }
        for words, pattern in texts.items():
            self.assertRegex(self.gfilter(*words.split()).stdout.decode(), pattern)
        with open("/dev/full", "wb") as full:
            self.refused("--help", saying="standard output: .*No space", stdout=full)
