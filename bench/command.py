#!/usr/bin/env python3
"""Times whole jobs, from .nii.gz to .nii.gz, beside niimath, SimpleITK and inflating alone."""

import gzip
import os
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from processes import Run, best_run, describe_cpu, pin, run
from report import FAILED, OK, UNCHECKED, WRONG, Report, Row, suite_parser, warn

TABLE = "Whole command"
SIZE = (512, 512, 128)
LOWER, UPPER = -200, 300
BUDGET_MS = 2000
COLUMNS = (
    *("niimath, ms", "SimpleITK, ms", "Fastest", "voxhalo, ms", "Ratio"),
    *("igzip -t, ms", "Time / igzip", "MiB", "Peer MiB"),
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


class Bench:
    def __init__(self, voxhalo: Path, folder: Path, size: list[int], threads: int) -> None:
        self.voxhalo, self.folder, self.threads = voxhalo, folder, threads
        self.seed = ",".join(str(length // 2) for length in size)
        self.source = folder / "input.nii.gz"
        plain = folder / "phantom.nii"
        run(voxhalo, "phantom", "--size", ",".join(map(str, size)), "-o", plain)
        # Most scans are compressed at zlib's default level, and not by voxhalo.
        with plain.open("rb") as voxels, gzip.open(self.source, "wb", compresslevel=6) as packed:
            shutil.copyfileobj(voxels, packed)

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
        if shutil.which("igzip"):
            inflating = best_run(BUDGET_MS / 2, None, "igzip", "-t", self.source)
            cells |= {"igzip -t, ms": inflating.ms, "Time / igzip": own.ms / inflating.ms}
        else:
            cells["igzip -t, ms"] = "missing"

        results = {peer: self.measure_peer(peer, job) for peer in ("niimath", "SimpleITK")}
        runs = {peer: each for peer, each in results.items() if isinstance(each, Run)}
        for peer, each in results.items():
            cells[f"{peer}, ms"] = each.ms if isinstance(each, Run) else each
        if not runs:
            return cells, WRONG if "differs" in results.values() else UNCHECKED
        peer, best = min(runs.items(), key=lambda item: item[1].ms)
        cells |= {"Fastest": peer, "Ratio": best.ms / own.ms, "Peer MiB": best.peak_mib}
        return cells, OK


def main() -> int:
    parser = suite_parser(__doc__)
    parser.add_argument("voxhalo", type=Path, help="the command")
    parser.add_argument("--threads", metavar="N", type=int, default=2, help="for all; default 2")
    arguments = parser.parse_args()
    pin(arguments.threads)
    os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = str(arguments.threads)
    report = Report(arguments, f"{describe_cpu()}; {arguments.threads} threads")
    size = [length // arguments.shrink for length in SIZE]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.voxhalo.resolve(), Path(folder), size, arguments.threads)
        for job in jobs(bench.seed):
            workload = f"{job.name} {'x'.join(map(str, size))}"
            if not report.wants(TABLE, workload):
                continue
            try:
                cells, verdict = bench.measure_all(job)
            except RuntimeError as error:
                warn(f"voxhalo, {workload}", error)
                cells, verdict = {}, FAILED
            report.add(TABLE, workload, {name: cells.get(name) for name in COLUMNS}, verdict)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
