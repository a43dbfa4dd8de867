"""The scripts in samples/cluster give the same files as one process."""

import os
import shutil
import subprocess
import unittest

from cli.support import JOURNAL, ROOT, CommandTest, save, snapshot

SAMPLES = ROOT / "samples/cluster"
FILTER = "0 0 0; 1 0 0; 0 0 0"
ARGUMENTS = ("-k", FILTER, "-r", "-o", "the results", "my photos")


class Cluster(CommandTest):
    def setUp(self):
        super().setUp()
        for n in range(12):
            save(f"my photos/{n % 2}/{n}.png")

    def run_script(self, *command, **variables):
        subprocess.run(command, env=self.environment | variables, check=True, timeout=300)

    def assert_complete(self):
        self.gfilter("-k", FILTER, "-r", "-o", "expected", "my photos")
        results = snapshot("the results")
        self.assertEqual(len(results.pop(JOURNAL).splitlines()), 1 + 12)
        self.assertEqual(results, snapshot("expected"))

    @unittest.skipUnless(shutil.which("parallel"), "GNU Parallel is not installed")
    def test_gnu_parallel(self):
        self.run_script(SAMPLES / "parallel.sh", "3", *ARGUMENTS, PARALLEL_HOME=os.getcwd())
        self.assert_complete()

    @unittest.skipUnless(
        all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged"])),
        "needs slurmctld, slurmd, slurm-client and munge",
    )
    def test_slurm(self):
        if subprocess.run(
            ["unshare", "--uts", "true"], capture_output=True, check=False
        ).returncode:
            self.skipTest("needs root, with the right to make a namespace")
        submit = ("sbatch", "--wait", "--array=0-2", "--cpus-per-task=1", SAMPLES / "slurm.sh")
        self.run_script(ROOT / "tests/cli/with-slurm.sh", *submit, *ARGUMENTS)
        self.assert_complete()

    def test_pbs_script_with_its_variables_but_no_scheduler(self):
        job = {"FILTER": FILTER, "INPUT": "my photos", "OUTPUT": "the results", "SHARDS": "2"}
        for index in {"PBS_ARRAY_INDEX": "1"}, {"PBS_ARRAYID": "2"}:
            self.run_script(SAMPLES / "pbs.sh", PBS_O_WORKDIR=os.getcwd(), **job, **index)
        self.assert_complete()
