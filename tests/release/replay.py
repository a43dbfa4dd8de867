"""Runs a recorded case, and describes what a script could see of it.

A case is a JSON object. It runs in a folder of its own, in which `in` holds the release's pictures.

    command   the arguments, quoted as for a shell
    stdin     the file that standard input reads, if any
    before    the files that lie there at the start: each one's `text` or `base64`, and `modified`
    receipt   the `folder` that has a receipt, and the `settings` of the run that left it
    status, stdout, files   the outcome; `files` describes those written or removed
"""

import base64
import hashlib
import io
import json
import os
import re
import shlex
import struct
import subprocess
import zlib
from pathlib import Path
from xml.etree import ElementTree

import xxhash
from PIL import Image

RELEASE = Path(__file__).resolve().parent / "1.0"
RECEIPT = "user.gfilter.finished"
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"

# Journals, temporary files and backups: later versions may keep others than 1.0 did.
BOOKKEEPING = re.compile(r"(^|/)\.gfilter-|\.~\d+~$")


def contents(folder):
    """Every file below `folder`, but not through the link `in`."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(paths)}


def receipt_for(folder, settings):
    """What 1.0 leaves on a folder that it finished. It covers inodes, which no copy keeps."""
    total = 0
    for name in contents(folder):
        status = (folder / name).stat()
        facts = status.st_ino, status.st_size, *divmod(status.st_mtime_ns, 10**9)
        total += xxhash.xxh3_64_intdigest(struct.pack("=4q", *facts), int(settings, 16))
    return struct.pack("=Q", total % 2**64)


def restore(case, folder):
    for name, file in case.get("before", {}).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            file["text"].encode() if "text" in file else base64.b64decode(file["base64"])
        )
        if "modified" in file:
            os.utime(path, ns=(file["modified"],) * 2)
    if receipt := case.get("receipt"):
        photos = folder / receipt["folder"]
        os.setxattr(photos, RECEIPT, receipt_for(photos, receipt["settings"]))


def wide_png_samples(data, pixel_size):
    """Pillow would cut 16-bit colour to 8 bits, so these rows are unfiltered here."""
    compressed, at = b"", len(PNG_SIGNATURE)
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        compressed += data[at + 8 : at + 8 + size] if kind == b"IDAT" else b""
        at += size + 12
    rows = io.BytesIO(zlib.decompress(compressed))
    row_size = int.from_bytes(data[16:20], "big") * pixel_size
    samples, above = b"", bytes(pixel_size + row_size)
    while method := rows.read(1):
        row = bytearray(pixel_size) + rows.read(row_size)
        for i in range(pixel_size, len(row)):
            left, up, corner = row[i - pixel_size], above[i], above[i - pixel_size]
            guess = (0, left, up, (left + up) // 2, None)[method[0]]
            if guess is None:
                _, _, guess = min(
                    (abs(left + up - corner - each), rank, each)
                    for rank, each in enumerate((left, up, corner))
                )
            row[i] = (row[i] + guess) % 256
        samples, above = samples + row[pixel_size:], row
    return samples


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def describe_png(data):
    """Its pixels, however they are compressed, and whether or not through a palette."""
    image = Image.open(io.BytesIO(data))
    if data[24] == 16:
        channels = {0: 1, 4: 2, 2: 3, 6: 4}[data[25]]
        samples, depth = wide_png_samples(data, 2 * channels), 16
    else:
        if image.mode == "P":
            image = image.convert("RGBA" if "transparency" in image.info else "RGB")
        samples, channels, depth = image.tobytes(), len(image.getbands()), 8
    return f"PNG {image.width}x{image.height}x{channels}x{depth} {digest(samples)}"


def describe(name, data):
    if data is None:
        return "removed"
    if name.startswith(("diff", "report", "trace")):
        return "written"  # for people to look at, and free to improve
    if name.endswith(".xml"):
        tests = ElementTree.fromstring(data).iter("testcase")
        return [[test.get("name"), *(child.tag for child in test)] for test in tests]
    return describe_png(data) if data.startswith(PNG_SIGNATURE) else f"bytes {digest(data)}"


def describe_record(line):
    """Messages may be reworded, warnings added, and the device is the tester's choice."""
    record = json.loads(line)
    return record | {key: "any" for key in ("error", "warnings", "device") if key in record}


def describe_stdout(data):
    if data.startswith(b'{"input"'):
        return [describe_record(line) for line in data.splitlines()]
    is_text = data.isascii() and not re.match(rb"P[56fF]\n", data)
    return data.decode() if is_text else describe("-", data)


def run(program, command, folder, stdin=None, device="cpu", under=()):
    environment = os.environ | {"GFILTER_DEVICE": device, "GFILTER_PATH": "kernels"}
    return subprocess.run(
        [*under, program, *shlex.split(command)],
        cwd=folder,
        env=environment,
        input=(folder / stdin).read_bytes() if stdin else b"",
        capture_output=True,
        timeout=300,
        check=False,
    )


def replay(program, case, folder, device="cpu"):
    """Returns the outcome, and what went to standard error."""
    restore(case, folder)
    before = contents(folder)
    done = run(program, case["command"], folder, case.get("stdin"), device)
    after = contents(folder)
    files = {
        name: describe(name, after.get(name))
        for name in sorted(before | after)
        if before.get(name) != after.get(name) and not BOOKKEEPING.search(name)
    }
    outcome = {"status": done.returncode, "stdout": describe_stdout(done.stdout), "files": files}
    return outcome, done.stderr.decode(errors="replace")


def meaning_of(program, abbreviation, takes_argument):
    """The option that the command takes `abbreviation` for, or None. Misused, it is named."""
    word = abbreviation if takes_argument else f"{abbreviation}=1"
    said = subprocess.run([program, word], capture_output=True, text=True, check=False).stderr
    match = re.match(r"gfilter: (--\S+) (needs an|takes no) argument", said)
    return match and match[1]
