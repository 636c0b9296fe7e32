"""Threads, signals and forked workers."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import CHEST
from numpy.testing import assert_array_equal
from scipy import ndimage

import voxhalo


@pytest.fixture
def large():
    return np.random.default_rng(1).random((64, 256, 256), np.float32)


def smooth(array):
    return voxhalo.median(array, threads=3)


def test_other_threads_run_during_a_step(large):
    """No thread is made to give way, so the watcher can only run if the step lets go of the GIL."""
    interval = sys.getswitchinterval()
    voxhalo.median(large[:2], device="cpu")
    events, start = [], threading.Event()
    watcher = threading.Thread(target=lambda: (start.wait(), events.append("watcher")))
    watcher.start()
    sys.setswitchinterval(1000)
    try:
        start.set()
        voxhalo.median(large, 7, device="cpu", threads=1)
        events.append("step")
    finally:
        sys.setswitchinterval(interval)
    watcher.join()
    assert events == ["watcher", "step"]


def test_threads_do_not_disturb_each_other(noise):
    arrays = [noise + offset for offset in range(40)]
    with ThreadPoolExecutor(6) as pool:
        for array, found in zip(arrays, pool.map(smooth, arrays), strict=True):
            assert_array_equal(found, ndimage.median_filter(array, 3))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_workers_run_after_their_parent_has(large):
    blocks = np.split(large, 4)
    expected = [smooth(block) for block in blocks]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert_array_equal(pool.map_async(smooth, blocks).get(timeout=120), expected)


def test_ctrl_c_ends_a_long_call(large, noise, tmp_path):
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    steps = ["median", "--size", 9] * 500 + ["save", tmp_path / "late.nii"]
    try:
        with pytest.raises(KeyboardInterrupt):
            voxhalo.run(large, steps, device="cpu")
    finally:
        signal.signal(signal.SIGALRM, handler)
    assert not os.listdir(tmp_path)
    assert_array_equal(smooth(noise), ndimage.median_filter(noise, 3))


@pytest.mark.parametrize(
    "step",
    [
        "nlm --patch 11 --search 21",
        "bilateral --sigma 6",
        "diffuse --iterations 1000",
        "gradient --sigma 250",
        "vesselness --sigmas 100,150,200,250",
    ],
)
def test_ctrl_c_ends_a_filter_within_a_second(large, step):
    """In processor time, which a busy machine does not stretch."""
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    start = time.process_time()
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            voxhalo.run(large, step.split() * 10, device="cpu", threads=1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
    assert time.process_time() - start < 1


def test_release_memory_ends_the_threads(large):
    voxhalo.release_memory()
    before = len(os.listdir("/proc/self/task"))
    voxhalo.median(large, device="cpu", threads=5)
    assert len(os.listdir("/proc/self/task")) == before + 4
    voxhalo.release_memory()
    assert len(os.listdir("/proc/self/task")) <= before + 1  # The last may still be leaving.


@pytest.mark.parametrize("side", [8, 200])
def test_python_may_exit_while_a_daemon_thread_is_in_a_call(side):
    script = f"""import threading, time, numpy, voxhalo
def work():
    while True:
        voxhalo.median(numpy.ones(({side},) * 3, "f4"), 7, device="cpu")
class Lingering:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)
lingering = Lingering()
threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0


def test_a_header_is_read_while_the_chain_is_planned():
    """Planning keeps the GIL, so the check for Ctrl-C must not wait for it."""
    ct = voxhalo.read(CHEST)
    voxhalo.release_memory()
    assert voxhalo.run(ct, ["mask", CHEST.with_name("chest_lungs.nii.gz")]).shape == ct.shape
