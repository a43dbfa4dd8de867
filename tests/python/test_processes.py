"""Threads, signals and child processes."""

import multiprocessing
import os
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import gfilter
import pytest
from cli.support import DEVICE
from pictures import assert_same, noise, save_pnm

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import gfilter
image = np.random.default_rng(0).random((1000, 1000), np.float32)
endless = gfilter.Filter("laplace", iterations=10_000_000)
"""


def run_script(text):
    """A call that held the GIL, or missed its signal, would run into the time limit."""
    script = PRELUDE + textwrap.dedent(text)
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    )


@pytest.mark.parametrize(
    "call",
    [
        "gfilter.apply(image, endless, device='cpu')",
        "gfilter.apply(image, endless, threads=1)",
        f"gfilter.apply(image[:200, :200], endless, device='{DEVICE}')",
        "gfilter.top(image, 1, endless)",
        "gfilter.read('pipe')",
        "gfilter.filter_file('in.ppm', 'out.ppm', endless)",
    ],
)
def test_ctrl_c_stops_a_call(call):
    save_pnm("in.ppm", noise((500, 500, 3)))
    os.mkfifo("pipe")
    done = run_script(f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            {call}
        except KeyboardInterrupt:
            print(gfilter.apply([[1.0]], [[2]]))
    """)
    assert (done.returncode, done.stdout) == (0, "[[2.]]\n"), done.stderr
    assert sorted(os.listdir()) == ["in.ppm", "pipe"]


def test_a_handler_that_returns_lets_the_call_go_on():
    calls = []

    def handle(number, frame):
        calls.append(frame.f_code.co_name)
        if calls.count("apply") == 2:
            raise TimeoutError
        signal.setitimer(signal.ITIMER_REAL, 0.05)

    image = noise((500, 500))
    previous = signal.signal(signal.SIGALRM, handle)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    with pytest.raises(TimeoutError):
        gfilter.apply(image, gfilter.Filter("laplace", iterations=10**7), out=image, device="cpu")
    signal.signal(signal.SIGALRM, previous)
    assert_same(image, noise((500, 500)))


def test_other_threads_run_during_a_call_and_may_exit():
    done = run_script("""
        worker = threading.Thread(
            target=gfilter.apply, args=(image, endless), kwargs={"device": "cpu"}, daemon=True
        )
        start = time.process_time()
        worker.start()
        while time.process_time() < start + 0.3:
            time.sleep(0.01)
        print(worker.is_alive())
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "True\n", "")


def test_threads_share_a_context():
    images = [noise((200, 300, 3), seed=seed) for seed in range(16)]
    together = threading.Barrier(4)

    def blur(image):
        together.wait()
        return gfilter.apply(image, "blur")

    with ThreadPoolExecutor(4) as pool:
        for image, result in zip(images, pool.map(blur, images), strict=True):
            assert_same(result, gfilter.apply(image, "blur"))


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_after_the_parent_has_used_opencl(method):
    step = gfilter.Filter("laplace", iterations=3)
    images = [noise(seed=seed) for seed in range(4)]
    expected = [gfilter.apply(image, step, device=DEVICE) for image in images]
    with multiprocessing.get_context(method).Pool(2) as pool:
        results = pool.starmap_async(gfilter.apply, [(image, step) for image in images]).get(120)
        for result, wanted in zip(results, expected, strict=True):
            assert_same(result, wanted)
        assert pool.apply(gfilter.compare, images[:2]) == gfilter.compare(*images[:2])
        with pytest.raises(FileNotFoundError, match="absent.png"):
            pool.apply(gfilter.read, ["absent.png"])

        on_device = pool.apply_async(partial(gfilter.apply, device=DEVICE), (images[0], step))
        if method == "fork" and DEVICE != "cpu":
            with pytest.raises(RuntimeError, match="fork"):
                on_device.get(120)
        else:
            assert_same(on_device.get(120), expected[0])


def test_forking_while_another_thread_filters():
    done = run_script("""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        def spin():
            while True:
                gfilter.apply(image[:8, :8], "sharpen")
        threading.Thread(target=spin, daemon=True).start()
        for _ in range(40):
            if os.fork() == 0:
                os._exit(int(gfilter.apply([[3.0]], [[2]])[0, 0]))
            assert os.waitstatus_to_exitcode(os.wait()[1]) == 6
    """)
    assert (done.returncode, done.stderr) == (0, "")
