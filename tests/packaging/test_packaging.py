"""Each way of getting gfilter works outside the checkout, with its source and build gone.

The source archive is unpacked and built, and all the rest comes from that.
"""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from cli.support import DEVICE, GFILTER, ROOT

EXAMPLE = ROOT / "samples/example.c"
EXAMPLE_OUTPUT = "brightest: 18 at (30, 20)\n"
# Without optimisation it builds several times faster, and must give the same pixels.
CMAKE = ["cmake", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_FLAGS_DEBUG=-O0"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode != 0:
        raise AssertionError(f"{command}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def build(source, folder, *options):
    run(*CMAKE, "-S", source, "-B", folder, *options)
    run("cmake", "--build", folder)


def build_consumer(folder, option):
    build(Path(__file__).parent / "consumer", folder, f"-DEXAMPLE={EXAMPLE}", option)


class Packaging(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = cls.scratch = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, scratch)
        run("cpack", "--config", Path(GFILTER).parent / "CPackSourceConfig.cmake", "-B", scratch)
        (archive,) = scratch.glob("gfilter-*.tar.gz")
        shutil.unpack_archive(archive, scratch / "unpacked")
        (source,) = (scratch / "unpacked").iterdir()
        cls.archived = {path.name for path in source.iterdir()}

        build(source, source / "build", "-DGFILTER_BUILD_TESTS=OFF")
        run("cmake", "--install", source / "build", "--prefix", scratch / "first place")
        if shutil.which("dpkg-shlibdeps"):
            run("cpack", "-B", scratch, cwd=source / "build")
        shutil.rmtree(source / "build")
        cls.prefix = (scratch / "first place").rename(scratch / "prefix")
        (cls.libraries,) = (path.parent for path in cls.prefix.rglob("libgfilter.a"))

        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        run(*git, "init", "--initial-branch=main")
        run(*git, "add", ".")
        run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=gfilter")
        run(*git, "clone", "--bare", ".", scratch / "gfilter.git")
        shutil.rmtree(source)

    def assert_does_the_main_job(self, program):
        golden = ROOT / "tests/golden"
        for device in ("cpu", DEVICE):
            output = self.scratch / "out.png"
            output.unlink(missing_ok=True)
            run(program, "-d", device, "-k", "sharpen", golden / "inputs/rgb8.png", output, cwd="/")
            run(GFILTER, "--check", golden / "expected/sharpen.png", output)

    def test_source_archive_holds_no_build_or_history(self):
        self.assertIn("LICENSE", self.archived)
        self.assertEqual([name for name in self.archived if name.startswith("build")], [])
        self.assertNotIn(".git", self.archived)

    def test_installed_command(self):
        self.assert_does_the_main_job(self.prefix / "bin/gfilter")
        for name in (
            "man/man1/gfilter.1",
            "bash-completion/completions/gfilter",
            "zsh/site-functions/_gfilter",
            "fish/vendor_completions.d/gfilter.fish",
            "doc/gfilter/LICENSE",
        ):
            self.assertTrue((self.prefix / "share" / name).is_file(), name)

    def test_libraries_export_only_the_interface(self):
        for library, table in (("libgfilter.so", "--dynamic"), ("libgfilter.a", "--extern-only")):
            lines = run("nm", "--defined-only", table, self.libraries / library).splitlines()
            symbols = [line.split()[2] for line in lines if len(line.split()) == 3]
            self.assertIn("gfilter_compare", symbols)
            self.assertEqual([name for name in symbols if not name.startswith("gfilter_")], [])
        self.assertIn("[libgfilter.so.1]", run("readelf", "-d", self.libraries / "libgfilter.so"))

    def test_pkg_config_from_c_and_cpp(self):
        environment = os.environ | {
            "PKG_CONFIG_PATH": str(self.libraries / "pkgconfig"),
            "LD_LIBRARY_PATH": str(self.libraries),
        }
        flags = run("pkg-config", "--cflags", "--libs", "gfilter", env=environment).split()
        static = run("pkg-config", "--cflags", "--libs", "--static", "gfilter", env=environment)
        strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-o", self.scratch / "example"]
        for libraries in (flags, static.replace("-lgfilter", "-l:libgfilter.a").split()):
            run("cc", "-std=c99", *strict, EXAMPLE, *libraries)
            self.assertEqual(run(self.scratch / "example", env=environment), EXAMPLE_OUTPUT)
        caller = "#include <gfilter.h>\nint main() { return gfilter_version() == nullptr; }\n"
        run("c++", "-std=c++11", *strict, "-x", "c++", "-", *flags, input=caller)
        run(self.scratch / "example", env=environment)

    def test_find_package(self):
        folder = self.scratch / "finder"
        build_consumer(folder, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        for program in ("with_shared", "with_static"):
            self.assertEqual(run(folder / program), EXAMPLE_OUTPUT)

    def test_fetch_content(self):
        folder, prefix = self.scratch / "fetcher", self.scratch / "fetched"
        build_consumer(folder, f"-DGIT_URL={(self.scratch / 'gfilter.git').as_uri()}")
        self.assertEqual(run(folder / "with_shared"), EXAMPLE_OUTPUT)
        self.assertNotIn("-Werror", (folder / "build.ninja").read_text())
        run("cmake", "--install", folder, "--prefix", prefix)
        shutil.rmtree(folder)
        self.assertEqual(os.listdir(prefix), ["bin"])
        self.assertEqual(run(prefix / "bin/with_static"), EXAMPLE_OUTPUT)
        self.assert_does_the_main_job(prefix / "bin/gfilter")

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "dpkg-dev is not installed")
    def test_debian_package(self):
        (package,) = self.scratch.glob("gfilter_*.deb")
        needs = run("dpkg-deb", "--field", package, "Depends")
        for library in ("libopencl1", "libjpeg", "libisal", "libxxhash", "libmd", "liblcms2"):
            self.assertIn(library, needs)
        run("dpkg-deb", "--extract", package, self.scratch / "root")
        self.assertTrue((self.scratch / "root/usr/share/man/man1/gfilter.1.gz").is_file())
        self.assert_does_the_main_job(self.scratch / "root/usr/bin/gfilter")
