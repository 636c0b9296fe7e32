"""Arrays on a GPU stay there, and in the order of their stream."""

import multiprocessing
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
from conftest import foreign_form, on_host
from numpy.testing import assert_array_equal
from scipy import ndimage

import voxhalo
from voxhalo._libraries import CuPy

CHAIN = "gaussian --sigma 1,2,1 median threshold --method otsu fill distance"
GRID_CHAINS = [
    "crop --first 2,3,5 --last 9,17,30",
    "pad --margin 2vox,1vox,3vox",
    "reorient --to RAS",
    "threshold --lower 700 keep --largest 1 crop --margin 1vox",
]
BUSY_CYCLES = 200_000_000


@pytest.fixture
def torch(gpu):
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


def test_a_host_array_gives_the_same_bits_on_both_devices(gpu, noise):
    found = {"cpu": {}, "cuda": {}}
    bits = {voxhalo.run(noise, CHAIN, device=name, results=found[name]).tobytes() for name in found}
    assert len(bits) == 1
    assert [results["device"] for results in found.values()] == ["cpu", "cuda"]


@pytest.mark.parametrize("name", ["torch cuda", "cupy cuda", "cupy cuda Fortran"])
def test_nothing_passes_through_the_host(request, noise, name):
    given = foreign_form(request, name)(noise)
    results = {}
    found = voxhalo.run(
        given,
        CHAIN + " mask @m",
        {"m": given.T.copy().T > 0 if "cupy" in name else given > 0},
        results=results,
    )
    assert (results["device"], results["upload_ms"], results["download_ms"]) == ("cuda", 0, 0)
    assert found.device == given.device
    on_cpu = voxhalo.run(given, CHAIN + " mask @m", {"m": noise > 0}, device="cpu", results=results)
    assert (results["device"], on_cpu.device) == ("cpu", given.device)
    assert on_host(found).tobytes() == on_host(on_cpu).tobytes()


@pytest.mark.parametrize("name", ["torch cuda", "torch cuda Fortran", "cupy cuda"])
@pytest.mark.parametrize("steps", GRID_CHAINS)
def test_a_new_grid_stays_on_the_gpu(request, noise, name, steps):
    given, results = foreign_form(request, name)(noise), {}
    found = voxhalo.run(given, steps, orientation="SPL", results=results)
    assert (results["device"], results["upload_ms"], results["download_ms"]) == ("cuda", 0, 0)
    assert (type(found), found.device) == (type(given), given.device)
    expected = voxhalo.run(noise, steps, orientation="SPL", device="cpu")
    assert expected.shape != noise.shape
    assert_array_equal(on_host(found), expected)
    assert_array_equal(
        on_host(voxhalo.run(given, steps, orientation="SPL", device="cpu")), expected
    )


def test_a_result_of_unknown_size_comes_from_pytorchs_allocator_and_stream(torch):
    source = torch.zeros(64, 128, 256, device="cuda")
    source[8:40, 16:80, 32:160] = 1
    given = torch.zeros_like(source)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        voxhalo.crop(source)  # Loading a kernel and allocating memory wait for all streams.
        before = torch.cuda.memory_allocated()
        torch.cuda._sleep(BUSY_CYCLES)
        given.copy_(source)
        found = voxhalo.crop(given)
    assert torch.cuda.memory_allocated() - before == found.nbytes
    assert found.shape == (32, 64, 128)
    assert found.all()


def test_a_tensor_is_not_copied(torch):
    given = torch.zeros(64, 128, 256, device="cuda").permute(2, 1, 0)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    found = voxhalo.threshold(given, lower=0)
    assert torch.cuda.max_memory_allocated() - before == found.nbytes
    assert found.stride() == given.stride()


def test_a_step_waits_for_pytorchs_current_stream_alone(torch, noise):
    source = torch.from_numpy(noise).cuda()
    given = torch.zeros_like(source)
    ours, other = torch.cuda.Stream(), torch.cuda.Stream()
    with torch.cuda.stream(ours):
        voxhalo.median(given)  # Loading a kernel and allocating memory wait for all streams.
        given.copy_(given.clone())
        torch.cuda._sleep(1)
    torch.cuda.synchronize()
    with torch.cuda.stream(other):
        torch.cuda._sleep(10 * BUSY_CYCLES)
    with torch.cuda.stream(ours):
        torch.cuda._sleep(BUSY_CYCLES)
        given.copy_(source)
        found = voxhalo.median(given)
    assert not other.query()
    assert_array_equal(on_host(found), ndimage.median_filter(noise, 3))


@pytest.mark.parametrize("as_argument", [False, True])
def test_a_step_waits_for_cupys_current_stream(torch, cupy, noise, as_argument):
    noise = noise.clip(0, 1)
    source, given = cupy.asarray(noise), cupy.zeros_like(noise)
    ones = torch.ones(noise.shape, dtype=torch.uint8, device="cuda")

    def call():
        return voxhalo.and_(ones, given) if as_argument else voxhalo.and_(given, given)

    with cupy.cuda.Stream(non_blocking=True) as stream:
        call()
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            torch.cuda._sleep(BUSY_CYCLES)
        given[...] = source
        found = call()
    assert_array_equal(on_host(found), noise != 0)


def test_gradients_and_half_floats_are_left_behind(torch, noise):
    given = torch.from_numpy(noise).cuda().bfloat16().requires_grad_()
    found = voxhalo.median(given)
    assert (found.dtype, found.requires_grad) == (torch.float32, False)
    assert_array_equal(on_host(found), ndimage.median_filter(on_host(given.detach().float()), 3))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_118_classes_become_labels_in_under_1_gib(torch, dtype):
    size = (600, 512, 512)
    if torch.cuda.mem_get_info()[0] < 6 * 2**30:
        pytest.skip("the GPU has under 6 GiB free")
    torch.manual_seed(4)
    logits = torch.randn(118, 200, 256, 256, dtype=getattr(torch, dtype), device="cuda")
    torch.cuda.reset_peak_memory_stats()
    allocated, results = torch.cuda.memory_allocated(), {}
    # The card's free memory would count other processes too. If the library needed more than its
    # limit, it would move the scores to the host.
    labels = voxhalo.resample(
        logits, size=size, argmax=True, volume_axis=0, gpu_memory=2**20, results=results
    )
    assert torch.cuda.max_memory_allocated() - allocated < labels.nbytes + 2**22
    assert (results["device"], results["upload_ms"], results["download_ms"]) == ("cuda", 0, 0)
    assert (labels.shape, labels.dtype) == (size, torch.uint8)

    # Four slices of the scores give the first nine of the labels.
    first = logits[None, :, :4].float()
    volumes = torch.nn.functional.interpolate(first, (12, *size[1:]), mode="trilinear")[0, :, :9]
    chosen = volumes.gather(0, labels[None, :9].long())[0]
    assert (volumes.amax(0) - chosen).max() < 1e-4


def test_cupys_float16_scores_are_not_copied(cupy):
    scores = cupy.asarray(np.random.default_rng(6).random((40, 30, 32, 34)).astype(np.float16))
    pool = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        found = voxhalo.resample(scores, size=(50, 40, 30), argmax=True, volume_axis=0)
    assert pool.total_bytes() < scores.nbytes / 10
    floats = scores.get().astype(np.float32)
    expected = voxhalo.resample(floats, size=found.shape, argmax=True, volume_axis=0, device="cpu")
    assert_array_equal(found.get(), expected)


def heavy(array):
    results = {}
    return voxhalo.median(array, 9, threads=1, results=results), results["device"]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_worker_forked_after_cuda_started_takes_the_cpu(gpu):
    array = np.random.default_rng(3).random((128, 256, 256), np.float32)
    expected, device = heavy(array)
    assert device == "cuda"
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found, device = pool.apply_async(heavy, [array]).get(timeout=120)
    assert device == "cpu"
    assert_array_equal(found, expected)


def after_a_failed_assertion_in_a_kernel(array):
    import torch

    expected, device = heavy(array)
    assert device == "cuda"
    given = torch.from_numpy(array).cuda()
    with pytest.raises(RuntimeError, match="assert"):
        given[torch.tensor([len(array)], device="cuda")].cpu()
    for _ in range(2):
        with pytest.raises(voxhalo.DeviceError, match="no longer use it"):
            voxhalo.median(np.tile(array, 2), device="cuda")
    found, device = heavy(array)
    assert_array_equal(found, expected)
    return device


def test_a_fault_on_the_gpu_is_named_and_then_avoided(torch):
    array = np.random.default_rng(3).random((128, 256, 256), np.float32)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        device = pool.apply_async(after_a_failed_assertion_in_a_kernel, [array]).get(timeout=120)
    assert device == "cpu"


@pytest.mark.parametrize("dtype", ["int16", "int64", "float64"])
def test_a_call_during_a_capture_fails_alone(torch, noise, dtype):
    given = torch.from_numpy(noise.astype(dtype)).cuda()
    expected = ndimage.median_filter(noise, 3)
    assert_array_equal(on_host(voxhalo.median(given)), expected)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = given + 1
        with pytest.raises(voxhalo.DeviceError, match="CUDA graph"):
            voxhalo.median(given)
    graph.replay()
    assert_array_equal(on_host(captured), noise + 1)
    assert_array_equal(on_host(voxhalo.median(given)), expected)
    assert_array_equal(voxhalo.median(noise, device="cuda"), expected)


@pytest.mark.parametrize("dtype", ["int16", "int64"])
def test_a_call_during_cupys_capture_fails_alone(cupy, noise, dtype):
    given = cupy.asarray(noise.astype(dtype))
    with cupy.cuda.Stream(non_blocking=True) as stream:
        voxhalo.median(given)  # A capture can allocate only what this leaves in CuPy's pool.
        stream.begin_capture()
        with pytest.raises(voxhalo.DeviceError, match="CUDA graph"):
            voxhalo.median(given)
        stream.end_capture()
        assert_array_equal(on_host(voxhalo.median(given)), ndimage.median_filter(noise, 3))


def test_the_callers_gpu_is_the_default_and_stays_current(torch, noise):
    last = torch.cuda.device_count() - 1
    if last == 0:
        pytest.skip("there is only one GPU")
    voxhalo.release_memory()
    with torch.cuda.device(last):
        free = torch.cuda.mem_get_info(last)[0]
        voxhalo.median(np.tile(noise, (9, 9, 9)), device="cuda")
        assert torch.cuda.mem_get_info(last)[0] < free
        voxhalo.median(noise, device="cuda:0")
        voxhalo.release_memory()
        assert torch.cuda.current_device() == last


def test_cupy_12_is_asked_for_a_stream_on_the_arrays_own_gpu():
    """Its get_current_stream takes no GPU, and gives the current one's."""
    current = [0]
    device = MagicMock(id=3)
    device.__enter__.side_effect = lambda: current.append(3)
    device.__exit__.side_effect = lambda *failure: current.remove(3)
    cuda = SimpleNamespace(
        get_current_stream=lambda: SimpleNamespace(ptr=100 + current[-1]),
        runtime=SimpleNamespace(getDevice=lambda: current[-1]),
    )
    library = CuPy(SimpleNamespace(cuda=cuda), SimpleNamespace)
    assert library.stream(SimpleNamespace(device=device)) == (3, 103)
    assert library.stream(SimpleNamespace(device=SimpleNamespace(id=0))) == (0, 100)
    assert current == [0]
