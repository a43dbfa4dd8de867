"""The cases that record.py records, one function for each file of them.

Besides what replay.py lists, a case may have these, from which the recorder makes `before`:

    files     the content of files to write first, or the name of a picture to copy
    earlier   steps to take then: a command, a (command, system call, count) to be killed at that
              call, or a function of the folder

What 1.0 got wrong is left out, and so are mistakes that a later version may give a meaning.
"""

import os
from pathlib import Path

MATRICES = [
    "'1 2 1; 2 4 2; 1 2 1'",
    "'0.5 -0.25 0; 1.5 2 -0.75'",
    "'[1 0 -1] / 2'",
    "'1; 3; 5; 3; 1'",
    "'1 4 6 4 1; 2 8 12 8 2; 3 12 18 12 3; 2 8 12 8 2; 1 4 6 4 1'",
    "'0.1 0.2; 0.3 0.4'",
]
NAMED = [
    *("sharpen", "sharpen:0.4", "sharpen:amount=2.5", "unsharp", "unsharp:1,0.8"),
    *("unsharp:3,0.5,4", "blur", "blur:0", "blur:0.7", "blur:9", "gaussian:sigma=1.2"),
    *("box", "box:4", "box:15", "box:101", "box:301", "disc:1.5", "disc", "disc:12"),
    *("motion", "motion:9,30", "laplace", "laplace:1", "sobel", "log", "log:0.8", "dog", "dog:0,5"),
    *("binomial3", "binomial5", "emboss", "identity", "laplacian", "outline"),
    *("scharr-x", "scharr-y", "sobel-x", "sobel-y"),
]
BORDERS = ["clamp", "reflect", "mirror", "wrap", "zero", "keep"]
PHOTOS = {
    "photos/a.png": Path("grey.png"),
    "photos/b.pgm": Path("tiny.pgm"),
    "photos/trip/c.JPG": Path("turned6.jpg"),
    "photos/trip/d\te.pgm": Path("column.pgm"),
}


def some(random, chances):
    """Each of the options by its chance, with one of the values that follow it."""
    chosen = [entry for entry in chances if random.random() < entry[0]]
    return "".join(
        f" {option} {random.choice(values)}" if values else f" {option}"
        for _, option, *values in chosen
    )


def chain(random, first=None):
    text = ""
    for i in range(random.choice((1, 1, 1, 2, 3))):
        name = first if first and i == 0 else random.choice(NAMED + MATRICES)
        counts = (2, 7, 40) if name.startswith("laplace") else (2, 3)
        text += f" -k {name}" + some(
            random,
            [
                (0.8 if name.startswith("laplace") else 0.15, "--iterations", *counts),
                (0.7 if name in MATRICES else 0.05, "--normalize"),
                (0.15, "--flip"),
                (0.4 if name in MATRICES else 0, "--anchor", "0,0"),
                (0.15, "--abs"),
                (0.2, "--offset", 128, -10, 0.5),
            ],
        )
    return text[1:] + some(random, [(0.7, "--border", *BORDERS), (0.2, "--linear")])


def encoding(random, extension):
    own = {
        "jpg": [(0.4, "--quality", 1, 50, 85, 100), (0.3, "--subsampling", 444, 422, 420)],
        "png": [(0.3, "--compression", 0, 2, 6, 9), (0.3, "--depth", 8, 16)],
        "ppm": [(0.5, "--depth", 8, 16)],
    }
    return some(random, [*own.get(extension, []), (0.15, "--strip")])


def filtering(random, pictures):
    filters = NAMED + MATRICES
    extensions = ["png"] * 4 + ["jpg"] * 3 + ["pfm"] * 3 + ["bmp", "tga", "pgm", "ppm"]
    for i in range(7 * len(filters)):
        picture = pictures[i % len(pictures)]
        extension = picture[-3:] if i < len(pictures) else random.choice(extensions)
        options = chain(random, filters[i % len(filters)]) + encoding(random, extension)
        options += some(
            random,
            [(0.2, "--jobs", 1, 3), (0.1, "--max-memory", "100K", "1G"), (0.05, "--verify")],
        )
        if random.random() < 0.1:
            yield {"command": f"{options} --format {extension} - -", "stdin": picture}
        else:
            options += some(random, [(0.2, "--json"), (0.1, "--hash"), (0.1, "--quiet")])
            yield {"command": f"{options} {picture} out.{extension}"}
    yield {"command": "-k sharpen in/rgb.png out.pgn"}
    yield {"command": "--offset=5 in/rgb.png out.png -kidentity -i2 --first-frame --timing"}
    yield {
        "command": "-k blur --trace trace.json -- -a.png -b.png",
        "files": {"-a.png": Path("grey.png")},
    }
    yield {"command": "-k blur a.jpg a.jpg", "files": {"a.jpg": Path("420.jpg")}}
    yield {"command": "-k blur in/grey.png old.png", "files": {"old.png": Path("one-bit.png")}}


def examining(random, pictures):
    for picture in pictures:
        yield {"command": f"--hash {picture}"}
    for i in range(3 * len(pictures)):
        options = f"{chain(random)} -n " if i >= len(pictures) else ""
        options += f"--top {random.choice((1, 3, 5))}" + some(
            random,
            [
                (0.25, "--darkest"),
                (0.35, "--peaks", 0, 2.5, 6),
                (0.2, "--distinct"),
                (0.2, "--mark", "marked.png"),
                (0.3, "--hash"),
                (0.4, "--json"),
            ],
        )
        yield {"command": f"{options} {pictures[i % len(pictures)]}"}
    for name in NAMED + MATRICES:
        if not name.startswith(("disc", "motion", "box:", "blur:9")):
            yield {"command": f"{chain(random, name)} --explain"}


def batches(random, _pictures):
    files = PHOTOS | {"photos/a.xmp": b"<x/>", "photos/._a.png": b"\0\5\x16\7"}
    files |= {"list": b"photos/a.png\n\nphotos/trip\n", "list0": b"photos/b.pgm\0in/rgb.bmp\0"}
    for options in [
        "-o out photos",
        "-r -o out/ photos/ --json",
        "-r -o out -f png photos",
        "-r -o out -f jpeg photos --dry-run",
        "-r -o out photos --dry-run --json",
        "-o out photos/trip/c.JPG photos/a.png missing.png --json",
        "-o out --files-from list",
        "-o out --files-from list0 --null",
        "-r -o photos/out photos photos/a.png",
        "-r -n --top 1 --hash photos",
        "-r --in-place photos --json",
        "--in-place photos/b.pgm photos/b.pgm",
        *(f"-r -o out --shard {shard}/3 photos --json" for shard in (1, 2, 3)),
    ]:
        yield {"command": f"{chain(random)} {options}", "files": files}
    yield {
        "command": "-k blur -o out --no-clobber --json photos",
        "files": PHOTOS | {"out/b.pgm": b"mine"},
    }
    yield {
        "command": "-k blur -o out --json photos",
        "files": PHOTOS | {"photos/0.png": b"no picture"},
    }


def mistakes(_random, _pictures):
    for options in [
        "-k sharpn",
        "-k blur:-1",
        "-k blur:501",
        "-k box:2.5",
        "-k blur:size=3",
        "-k laplace:1.1",
        "-k '1 2; 3'",
        "-k '1 2x'",
        "-k '0,25 0,5 0,25'",
        "-k ./missing.txt",
        "-k blur 3",
        "-k sobel --anchor 0,0",
        "-k box --anchor 3,0",
        "-i 2 -k blur -k sharpen",
        "-k blur -i 0",
        "-k blur -b repeat",
        "-k blur -q 0",
        "-k blur --depth 12",
        "-k blur --compression 10",
        "-k blur -d tpu",
        "-k blur -j 0",
        "-k blur --resume",
        "-k blur --max-pixels 100",
        "-k blur --darkest",
        "-k blur --update",
        "-k blur -v --quiet",
        "-k blur --re",
        "-k blur --flip=1",
        "-k blur --overwrite --no-clobber",
        "-k blur --trace trace.png",
        "-k blur -x",
        "-k blur in/grey.png",
        "-k blur -o out --in-place",
        "--linear",
        "",
    ]:
        yield {"command": f"{options} in/rgb.png out.png".strip()}
    for command in [
        "",
        "-k",
        "-k blur",
        "-k blur in/rgb.png",
        "-k blur missing.png out.png",
        "-k blur in out.png",
        "-k blur --json missing.png out.png",
        "-k blur in/rgb.png none/out.png",
        "-k blur --json in/rgb.png -",
        "-k blur -o out -",
        "--top 1 - -",
        "--top 0 in/rgb.png",
        "--explain",
        "-k blur -o in in/rgb.png",
        "-k blur -o out -f png in/rgb.png in/rgb.bmp",
        "--hash --shard 3/2 in",
    ]:
        yield {"command": command}
    photos = {"a.jpg": Path("turned2.jpg"), "b.jpg": Path("turned3.jpg")}
    for options in "", "--overwrite ", "-n --top 1 --mark ":
        yield {"command": f"-k sharpen {options}a.jpg b.jpg", "files": photos}
    for picture in "rgb.png", "large.jpg", "rgb.bmp", "grey.pfm":
        yield {
            "command": f"-k blur --json cut-{picture} out.png",
            "files": {f"cut-{picture}": Path(picture)},
            "earlier": [lambda folder, name=picture: os.truncate(folder / f"cut-{name}", 500)],
        }


def kernels(_random, _pictures):
    texts = [
        "0.5 -0.25 0\n1.5 2 -0.75\n",
        ".5 -.25 +0; 1.5 2. -75e-2",
        "0.5, -0.25, 0,\r1.5, 2, -0.75,\r",
        "# mine\n\n  1/2 -1/4 0 # top\n% between\n3/2 2 -3/4 // bottom\n\n",
        "0.5,-0.25,0\r\n1.5,2,-0.75\r\n,,\r\n\x1a",
        "sep=;\nMy kernel\nleft;middle;right\n0,5;-0,25;0\n1,5;2;-0,75",
        '"0,5"\t"-0,25"\t"0"\n"1,5"\t"2"\t"-0,75"',
        "```text\n| 1 | 2 |\n| 3 | 4 |\n```",
        "0.5\u00a0\u22120.25\u20090\n\uff11.5 2\u200b \u20130.75",
        "K = [2, -1, 0 % top\n 6, 8, -3]./4;",
        "ans =\n\n  1.0e+01 *\n\n  0.05 -0.025 0\n  0.15 0.2 -0.075\n",
        "[[ 0.5  -0.25\n   0.  ]\n [ 1.5   2.\n  -0.75]]",
        "k = np.array(\n  [[2, -1, 0], [6, 8, -3]],\n  np.float32,\n) / 4",
        "static const float k[2][3] = {0.5f, -0.25, 0, /* two\nrows */ 1.5, 2, -0.75};",
        "4x2: 1,2,3,4 5,6,-,nan",
        "3x2+2+0:\n0.5, -0.25, 0\n1.5, 2, -0.75",
    ]
    files = [("k.txt", text.encode()) for text in texts]
    sheet = "Sch\u00e4rfe\r\n0,5\t\u20130,25\r\n1,5\t\u00a02\r\n"
    files += [("k.csv", sheet.encode(name)) for name in ("utf-8", "cp1252", "utf-16le", "utf-16be")]
    files += [("k.csv", f"\ufeff{sheet}".encode(f"utf-{n}")) for n in ("8", "16le", "16be")]
    files += [("k.mat", b"3 2 4 10\n2 -1 0\n6 8 -3\n"), ("k.con", b"2 1\n1 -1\n")]
    # Names that are files to 1.0, whatever filters come later.
    files += [(name, b"1 0 -1") for name in ("median", "resize", "crop", "open", "kernel.png")]
    for name, content in files:
        yield {"command": f"-k {name} --explain", "files": {name: content}}
        yield {"command": f"-k {name} --hash -n in/grey.pfm", "files": {name: content}}
    shelf = {"kernels/streak.txt": b"[1 1 1 1 1] / 5", "kernels/emboss.csv": b"2", "sharpen": b"3"}
    for name in "streak", "streak.txt", "emboss", "sharpen", "./sharpen":
        yield {"command": f"-k {name} --explain", "files": shelf}


def goldens(random, pictures):
    for picture in pictures[::2]:
        filters = chain(random)
        golden = "golden.pfm" if picture.endswith("pfm") else "golden.png"
        if "large" not in picture:
            earlier = [f"{filters} --check {golden} --update {picture}"]
            change = some(random, [(0.6, "-k", "sharpen:0.02", "binomial3", "1.004")])
            change += some(
                random,
                [(0.4, "--tolerance", 0.5, 2), (0.3, "--max-differing", 5, "60%"), (0.5, "--json")],
            )
            yield {"command": f"{filters}{change} --check {golden} {picture}", "earlier": earlier}
    stored = {"files": PHOTOS, "earlier": ["-k sharpen -r --check golden --update photos"]}
    for options in [
        "-k sharpen -r --check golden photos",
        "-k sharpen -r --check golden photos --json --junit junit.xml",
        "-k sharpen:1.1 -r --check golden photos --diff diffs --report report.html --junit j.xml",
        "-k sharpen:1.1 -r --check golden photos --update --json",
        "-k sharpen -r --check golden photos/trip --json",
        "-k sharpen -r --check golden photos/trip --update",
        "-k sharpen -r --check golden photos --shard 2/2 --json",
        "-k sharpen --check golden photos/a.png photos/b.pgm",
        "--check golden/a.png photos/b.pgm --json",
        "--check missing.png photos/a.png",
    ]:
        yield stored | {"command": options}


def fingerprints(random, _pictures):
    """A result is up to date only if the settings' hash is the one in 1.0's journal."""
    for name in NAMED + MATRICES + ["k.mat"]:
        extension = random.choice(("pgm", "ppm", "png", "jpg"))
        options = chain(random, name) + encoding(random, extension)
        command = f"{options} -f {extension} -o out --resume --json in/tiny.pgm"
        files = {"k.mat": b"2 1 4 10\n1 3\n"} if name == "k.mat" else {}
        yield {"command": command, "files": files, "earlier": [command]}


def journals(_random, _pictures):
    def edit(folder):
        (folder / "photos/b.pgm").write_bytes(b"P5 2 1 255 ab")

    def add(folder):
        (folder / "photos/new.pgm").write_bytes(b"P5 2 1 255 cd")

    def tear(folder):
        with open(folder / "photos/.gfilter-journal", "a") as journal:
            journal.write("replacing\t0123")

    def remove_output(folder):
        (folder / "out/a.png").unlink()

    def case(command, *earlier, **more):
        return {"command": f"{command} --json", "files": PHOTOS, "earlier": earlier} | more

    copy = "-k emboss -j1 -r -o out --resume photos"
    replace = "-k emboss -j1 -r --in-place photos"
    resume = f"{replace} --resume"
    other = resume.replace("emboss", "blur")
    for more in [], [edit], [add], [remove_output]:
        yield case(copy, copy, *more)
    yield case(copy.replace("emboss", "blur"), copy)
    yield case(copy, (copy, "rename", 3))
    for killed in (replace, "rename", 1), (replace, "rename", 3), (resume, "fsync", 5):
        yield case(resume, killed)
    killed = replace, "rename", 3
    for command in replace, other, f"{replace}/trip --resume":
        yield case(command, killed)
    yield case("-k emboss --in-place --resume photos/trip/c.JPG photos/a.png", killed)
    yield case(resume, killed, tear)
    for command in resume, replace, other:
        yield case(command, resume)
    yield case(resume, resume, add)
    for command in f"{replace} --shard 2/3", resume:
        yield case(command, f"{replace} --shard 2/3")
    for command in resume, replace, other:
        yield case(command, replace, receipt={"folder": "photos"})


KINDS = [filtering, examining, batches, mistakes, kernels, goldens, fingerprints, journals]
