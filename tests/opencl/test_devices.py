"""What the command says about devices, above all when there are none."""

import ctypes.util
import os
import subprocess
import unittest
from pathlib import Path

from cli.support import DEVICE, PLUS_TEN, CommandTest, brightened, noise, save


class WithoutOpenCL(CommandTest):
    def setUp(self):
        super().setUp()
        self.empty = os.path.abspath("vendors")
        os.mkdir(self.empty)
        self.environment["OCL_ICD_VENDORS"] = self.empty
        self.environment.pop("OCL_ICD_FILENAMES", None)
        save("in.png", noise())

    def test_auto_runs_on_the_cpu_without_a_word(self):
        done = self.gfilter(*PLUS_TEN, "-d", "auto", "in.png", "out.png")
        self.assertFalse(done.stderr)
        self.assert_pixels("out.png", brightened(noise()))

    def test_auto_does_not_count_files_that_resume_will_skip(self):
        os.mkdir("in")
        for number in range(200):
            save(f"in/done{number}.png", noise(4, 4))
        words = ("-k", "blur:100", "-d", "auto", "-j1", "-v", "--resume", "in", "-o")
        self.gfilter(*words, "out")
        save("in/added.png", noise(400, 400))
        self.assertNotIn("looking for a GPU", self.gfilter(*words, "out").stderr.decode())
        self.assertIn("looking for a GPU", self.gfilter(*words, "fresh").stderr.decode())

    def test_asking_for_a_gpu_gives_the_remedy(self):
        if ctypes.util.find_library("nvidia-opencl"):
            self.skipTest("NVIDIA's driver is installed here")
        for device in "gpu", "opencl":
            words = (*PLUS_TEN, "-d", device, "in.png", "out.png")
            self.refused(*words, saying="install your GPU's OpenCL driver")
        self.assertIn("install your GPU's", self.gfilter("--list-devices").stdout.decode())

    def test_a_container_with_nvidias_library_is_told_to_register_it(self):
        if list(Path("/etc/OpenCL/vendors").glob("*nvidia*")):
            self.skipTest("NVIDIA's driver is registered here")
        library = Path(self.empty, "libnvidia-opencl.so.1")
        subprocess.run(["cc", "-shared", "-x", "c", os.devnull, "-o", library], check=True)
        self.environment["LD_LIBRARY_PATH"] = (
            f"{self.empty}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        )
        words = (*PLUS_TEN, "-d", "gpu", "in.png", "out.png")
        self.refused(*words, saying="/etc/OpenCL/vendors/nvidia.icd")

    def test_an_index_past_the_list_is_refused(self):
        words = (*PLUS_TEN, "-d", "3", "in.png", "out.png")
        self.refused(*words, saying="no OpenCL device 3")


@unittest.skipIf(DEVICE == "cpu", "GFILTER_TEST_DEVICE is cpu")
class WithOpenCL(CommandTest):
    def test_the_list_gives_type_memory_and_driver(self):
        listed = self.gfilter("--list-devices").stdout.decode()
        self.assertRegex(listed, r"\n0 +\S.*\n +(GPU|CPU|other), [\d.]+ GiB, .*, driver \S")
        self.assertRegex(listed, r"\n +runs (every job|most filters)")

    def test_a_batch_with_spare_workers_ends_whether_or_not_they_are_called(self):
        os.mkdir("in")
        names = [f"{number}.png" for number in range(3 * len(os.sched_getaffinity(0)))]
        for name in names:
            save(f"in/{name}", noise())
        for device in DEVICE, "cpu":
            self.gfilter(*PLUS_TEN, "-d", device, "-o", device, "in")
            for name in names:
                self.assert_pixels(f"{device}/{name}", brightened(noise()))

    def test_the_self_test_passes_and_reports_rates(self):
        report = self.gfilter("--self-test", "-d", DEVICE).stdout.decode()
        *checks, codec, _ = report.splitlines()[1:]
        self.assertRegex(codec, r"JPEG +same as libjpeg-turbo")
        self.assertEqual([line for line in checks if not line.endswith("same as portable C")], [])
        for title in ("float arithmetic", "crop", "radix selection"):
            self.assertIn(title, report)
        self.assertRegex(report, r"upload [\d.]+, download [\d.]+, copy [\d.]+ GB/s")
