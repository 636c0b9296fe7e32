#!/usr/bin/env python3
"""Times whole jobs, from .nii.gz to .nii.gz, beside niimath, SimpleITK and inflating alone."""

import filecmp
import os
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from ct_files import write_ct
from gzip_inputs import WRITERS, compress, compress_with_zlib
from processes import CORES, Run, best_run, describe_cpu, pin, run
from report import FAILED, OK, UNCHECKED, WRONG, Cell, Report, Row, suite_parser, warn

TABLE = "Whole command"
SIZE = (512, 512, 128)
LOWER, UPPER = -200, 300
BUDGET_MS = 2000
COLUMNS = (
    *("niimath, ms", "SimpleITK, ms", "Fastest", "voxhalo, ms", "Ratio"),
    *("igzip -t, ms", "Time / igzip", "MiB", "Peer MiB"),
)
WRITERS_TABLE = "Writers and threads"
WRITERS_STEPS = ("median", "threshold", "--lower", LOWER, "--upper", UPPER)
WRITERS_COLUMNS = (
    *("igzip -t, ms", "rapidgzip, ms", "1 thread, ms", "voxhalo, ms"),
    *("Time / igzip", "Time / 1 thread", "CPU, ms", "MiB"),
)


@dataclass(frozen=True)
class Job:
    name: str
    steps: str
    niimath: str | None
    margin: int  # the peers have other border rules
    tolerance: float = 0  # the fraction of the voxels that may differ


def jobs(seed: str) -> list[Job]:
    interval = f"--lower {LOWER} --upper {UPPER}"
    # niimath's thresholds leave zeros, so the interval is first moved above zero.
    to_mask = f"-add {1 - LOWER} -thr 1 -uthr {1 - LOWER + UPPER} -bin"
    return [
        # Neither peer has the same kernel, so some voxels on edges fall on the other side.
        Job(
            "gaussian, threshold",
            f"gaussian --sigma 1vox threshold {interval}",
            f"-s -1 {to_mask}",
            margin=4,
            tolerance=1e-3,
        ),
        Job("median, threshold", f"median threshold {interval}", f"-fmedian {to_mask}", margin=1),
        Job("median, grow", f"median grow --seed {seed} {interval}", None, margin=0),
    ]


def masks_agree(job: Job, *paths: Path) -> bool:
    import SimpleITK as itk

    interior = (slice(job.margin, -job.margin or None),) * 3
    ours, theirs = (itk.GetArrayFromImage(itk.ReadImage(path))[interior] for path in paths)
    return bool(ours.any() and (ours != theirs).mean() <= job.tolerance)


def time_igzip(source: Path) -> Cell:
    if not shutil.which("igzip"):
        return "missing"
    return best_run(BUDGET_MS / 2, None, "igzip", "-t", source).ms


def beside_igzip(own: Run, igzip: Cell) -> Row:
    ratio = own.ms / igzip if isinstance(igzip, float) else None
    return {"igzip -t, ms": igzip, "Time / igzip": ratio}


def time_rapidgzip(source: Path, threads: int) -> Cell:
    """It only inflates and tests the checksum, but the time includes starting Python."""
    if not find_spec("rapidgzip"):
        return "missing"
    program = (sys.executable, "-c", "import rapidgzip; raise SystemExit(rapidgzip.cli())")
    try:
        return best_run(BUDGET_MS / 2, None, *program, "--test", "-P", threads, source).ms
    except RuntimeError as error:
        warn("rapidgzip", error)
        return "failed"


class Bench:
    def __init__(self, voxhalo: Path, folder: Path, size: list[int], threads: int) -> None:
        self.voxhalo, self.folder, self.threads = voxhalo, folder, threads
        self.seed = ",".join(str(length // 2) for length in size)
        self.source = folder / "input.nii.gz"

    def output(self, program: str) -> Path:
        return self.folder / f"{program}.nii.gz"

    def peer_command(self, peer: str, job: Job) -> tuple[object, ...] | None:
        if not find_spec(peer):
            raise ImportError(f"No module named '{peer}'")
        if peer == "SimpleITK":
            script = Path(__file__).with_name("simpleitk_job.py")
            files = (self.source, self.output(peer))
            return sys.executable, script, job.name, *files, self.seed, LOWER, UPPER
        if not job.niimath:
            return None
        steps = ("-p", self.threads, "-gz", 1, *job.niimath.split())
        return import_module(peer).bin, self.source, *steps, self.output(peer), "-odt", "char"

    def measure_peer(self, peer: str, job: Job) -> Run | str:
        """The peer's best run, or what to print in place of its time."""
        try:
            if not (command := self.peer_command(peer, job)):
                return ""
            best = best_run(BUDGET_MS, self.output(peer), *command)
            with ProcessPoolExecutor(1) as workers:  # keeps the voxels out of this process
                same = workers.submit(masks_agree, job, self.output("voxhalo"), self.output(peer))
            return best if same.result() else "differs"
        except (ImportError, RuntimeError) as error:
            warn(peer, error)
            return "missing" if isinstance(error, ImportError) else "failed"

    def measure_all(self, job: Job) -> tuple[Row, str]:
        output = self.output("voxhalo")
        options = ("-o", output, "--device", "cpu", "--threads", self.threads)
        command = (self.voxhalo, "run", self.source, *job.steps.split(), *options)
        own = best_run(BUDGET_MS, output, *command)
        cells: Row = {"voxhalo, ms": own.ms, "MiB": own.peak_mib}
        cells |= beside_igzip(own, time_igzip(self.source))

        results = {peer: self.measure_peer(peer, job) for peer in ("niimath", "SimpleITK")}
        runs = {peer: each for peer, each in results.items() if isinstance(each, Run)}
        for peer, each in results.items():
            cells[f"{peer}, ms"] = each.ms if isinstance(each, Run) else each
        if not runs:
            return cells, WRONG if "differs" in results.values() else UNCHECKED
        peer, best = min(runs.items(), key=lambda item: item[1].ms)
        cells |= {"Fastest": peer, "Ratio": best.ms / own.ms, "Peer MiB": best.peak_mib}
        return cells, OK


def time_jobs(report: Report, voxhalo: Path, plain: Path, size: list[int], threads: int) -> None:
    bench = Bench(voxhalo, plain.parent, size, threads)
    for job in jobs(bench.seed):
        workload = f"{job.name} {'x'.join(map(str, size))}"
        if not report.wants(TABLE, workload):
            continue
        if not bench.source.exists():
            # Most scans are compressed at zlib's default level, and not by voxhalo.
            compress_with_zlib(plain, 6, bench.source)
        try:
            cells, verdict = bench.measure_all(job)
        except RuntimeError as error:
            warn(f"voxhalo, {workload}", error)
            cells, verdict = {}, FAILED
        report.add(TABLE, workload, {name: cells.get(name) for name in COLUMNS}, verdict)


def make_mask(voxhalo: Path, source: Path, threads: int, mask: Path) -> Run:
    options = ("-o", mask, "--device", "cpu", "--threads", threads)
    return best_run(BUDGET_MS, mask, voxhalo, "run", source, *WRITERS_STEPS, *options)


def measure_writer(voxhalo: Path, source: Path, threads: int, expected: Path) -> tuple[Row, str]:
    pin(threads)
    mask = source.with_name("mask.nii.gz")
    alone, own = (make_mask(voxhalo, source, count, mask) for count in (1, threads))
    cells = beside_igzip(own, time_igzip(source))
    cells |= {"rapidgzip, ms": time_rapidgzip(source, threads), "1 thread, ms": alone.ms}
    cells |= {"voxhalo, ms": own.ms, "Time / 1 thread": own.ms / alone.ms}
    cells |= {"CPU, ms": own.cpu_ms, "MiB": own.peak_mib}
    return cells, OK if filecmp.cmp(mask, expected, shallow=False) else WRONG


def time_writers(report: Report, voxhalo: Path, plain: Path, counts: list[int]) -> None:
    """The mask must be the one that the uncompressed file gives."""
    rows = {f"{each}, {count} threads": (each, count) for each in WRITERS for count in counts}
    rows = {name: row for name, row in rows.items() if report.wants(WRITERS_TABLE, name)}
    pin(len(CORES))
    with ThreadPoolExecutor(len(CORES)) as workers:
        writers = {writer for writer, _ in rows.values()}
        sources = {each: workers.submit(compress, voxhalo, plain, each) for each in writers}
    expected = plain.with_name("expected.nii.gz")
    run(voxhalo, "run", plain, *WRITERS_STEPS, "-o", expected, "--device", "cpu")
    for workload, (writer, threads) in rows.items():
        cells: Row = {"voxhalo, ms": "writer missing"}
        verdict = UNCHECKED
        try:
            if source := sources[writer].result():
                cells, verdict = measure_writer(voxhalo, source, threads, expected)
        except RuntimeError as error:
            warn(f"voxhalo, {workload}", error)
            cells, verdict = {}, FAILED
        report.add(WRITERS_TABLE, workload, {n: cells.get(n) for n in WRITERS_COLUMNS}, verdict)


def main() -> int:
    parser = suite_parser(__doc__)
    parser.add_argument("voxhalo", type=Path, help="the command")
    parser.add_argument("--threads", metavar="N", type=int, default=2, help="for all; default 2")
    parser.add_argument(
        "--thread-counts",
        metavar="N,N",
        type=lambda text: [int(count) for count in text.split(",")],
        help=f"for the table '{WRITERS_TABLE}'; default --threads",
    )
    parser.add_argument(
        "--scan", metavar="FILE", type=Path, help="a CT to enlarge, in place of the synthetic ones"
    )
    arguments = parser.parse_args()
    voxhalo, threads = arguments.voxhalo.resolve(), arguments.threads
    pin(threads)
    os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = str(threads)
    kind = "real" if arguments.scan else "synthetic"
    report = Report(arguments, f"{describe_cpu()}; {threads} threads; {kind} CT")
    with tempfile.TemporaryDirectory() as folder:
        plain = ct = Path(folder, "ct.nii")
        with ProcessPoolExecutor(1) as workers:
            size = workers.submit(write_ct, voxhalo, arguments.scan, arguments.shrink, ct).result()
        if not arguments.scan:
            plain, size = Path(folder, "phantom.nii"), [n // arguments.shrink for n in SIZE]
            run(voxhalo, "phantom", "--size", ",".join(map(str, size)), "-o", plain)
        time_jobs(report, voxhalo, plain, size, threads)
        time_writers(report, voxhalo, ct, arguments.thread_counts or [threads])
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
