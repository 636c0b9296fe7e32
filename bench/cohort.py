#!/usr/bin/env python3
"""Times `voxhalo batch` on a cohort, beside inflating it on all cores and a SimpleITK pool.

The inputs are a few distinct phantoms, hard-linked under many names, so they come from the page
cache for every program. The job is median, then grow, from .nii.gz to .nii.gz.
"""

import gzip
import json
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from command import LOWER, SIZE, UPPER, jobs, masks_agree
from processes import CORES, Run, describe_cpu, pin, run
from report import FAILED, OK, UNCHECKED, WRONG, Report, Row, suite_parser, warn

TABLE = "Cohort"
DISTINCT = 4
COLUMNS = ("Files", "s", "Files/s", "% of igzip", "CPU ms a file", "On GPU", "MiB")


def make_scan(voxhalo: Path, path: Path, size: list[int], number: int) -> None:
    """Writes a phantom that differs by `number`, at zlib's default level like most scans."""
    plain = path.with_suffix("")
    run(voxhalo, "phantom", "--size", ",".join(map(str, size)), "-o", plain)
    with plain.open("rb") as stored, gzip.open(path, "wb", compresslevel=6) as packed:
        voxel_bytes = 2 * size[0] * size[1] * size[2]
        packed.write(stored.read(plain.stat().st_size - voxel_bytes))
        # Rolling the slices makes the masks differ too.
        start, rolled = stored.tell(), 2 * size[0] * size[1] * number
        stored.seek(start + rolled)
        shutil.copyfileobj(stored, packed)
        stored.seek(start)
        packed.write(stored.read(rolled))
    plain.unlink()


def same_content(paths: tuple[Path, Path]) -> bool:
    first, second = (gzip.decompress(path.read_bytes()) for path in paths)
    return first == second


class Bench:
    def __init__(self, voxhalo: Path, folder: Path, size: list[int], count: int, threads: int):
        self.voxhalo, self.folder, self.threads = voxhalo, folder, threads
        self.seed = ",".join(str(length // 2) for length in size)
        self.job = jobs(self.seed)[-1]
        self.inputs = [folder / f"ct{number:04}.nii.gz" for number in range(count)]
        with ProcessPoolExecutor(threads) as pool:
            distinct = enumerate(self.inputs[:DISTINCT])
            for made in [pool.submit(make_scan, voxhalo, path, size, n) for n, path in distinct]:
                made.result()
        for number, path in enumerate(self.inputs[DISTINCT:]):
            path.hardlink_to(self.inputs[number % DISTINCT])
        # What `voxhalo run` makes of each on the CPU is what every other output must equal.
        self.expected = [folder / f"expected-{path.name}" for path in self.inputs[:DISTINCT]]
        for source, mask in zip(self.inputs, self.expected, strict=False):
            run(voxhalo, "run", source, *self.job.steps.split(), "-o", mask, "--device", "cpu")

    def empty_outputs(self) -> Path:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out").mkdir()
        return self.folder / "out"

    def pairs(self, count: int) -> list[tuple[Path, Path]]:
        """The expected and the actual file, for each of the first `count` outputs."""
        outputs = [self.folder / "out" / path.name for path in self.inputs[:count]]
        return [(self.expected[number % DISTINCT], path) for number, path in enumerate(outputs)]

    def inflate(self) -> Run:
        names = self.folder / "names"
        names.write_text("\0".join(map(str, self.inputs)))
        return run("xargs", "-0", "-a", names, "-n", 1, "-P", self.threads, "igzip", "-t")

    def batch(self, device: str) -> Run:
        files = ("-o", self.empty_outputs() / "{name}", "--report", self.folder / "report.csv")
        options = ("--device", device, "--threads", self.threads, "--json", "--quiet")
        steps = self.job.steps.split()
        return run(self.voxhalo, "batch", *self.inputs, "--", *steps, *files, *options)

    def batch_is_right(self) -> bool:
        with ProcessPoolExecutor(self.threads) as workers:
            return all(workers.map(same_content, self.pairs(len(self.inputs))))

    def pool(self, count: int) -> Run:
        script = Path(__file__).with_name("simpleitk_pool.py")
        job = (self.empty_outputs(), self.seed, LOWER, UPPER, *self.inputs[:count])
        return run(sys.executable, script, self.threads, *job)

    def pool_is_right(self, count: int) -> bool:
        with ProcessPoolExecutor(self.threads) as workers:  # keeps the voxels out of this process
            checks = [workers.submit(masks_agree, self.job, *pair) for pair in self.pairs(count)]
            return all(check.result() for check in checks)


class Table:
    def __init__(self, report: Report, bench: Bench, runs: int) -> None:
        self.report, self.bench, self.runs = report, bench, runs
        self.inflate_rate: float | None = None  # files a second

    def add(self, workload: str, cells: Row, verdict: str) -> None:
        self.report.add(TABLE, workload, {name: cells.get(name) for name in COLUMNS}, verdict)

    def rates(self, timed: Run, count: int) -> Row:
        rate = 1000 * count / timed.ms
        cells: Row = {"Files": count, "s": timed.ms / 1000, "Files/s": rate}
        share = self.inflate_rate and 100 * rate / self.inflate_rate
        return cells | {"% of igzip": share, "CPU ms a file": timed.cpu_ms / count}

    def add_inflating(self) -> None:
        if not shutil.which("igzip"):
            self.add("igzip -t", {"s": "missing"}, UNCHECKED)
            return
        best = min((self.bench.inflate() for _ in range(self.runs)), key=lambda each: each.ms)
        self.inflate_rate = 1000 * len(self.bench.inputs) / best.ms
        self.add("igzip -t", self.rates(best, len(self.bench.inputs)), OK)

    def add_batch(self, workload: str, device: str) -> None:
        best = min((self.bench.batch(device) for _ in range(self.runs)), key=lambda each: each.ms)
        items = json.loads(best.printed)["items"]
        cells = self.rates(best, len(items)) | {"MiB": best.peak_mib}
        cells["On GPU"] = sum(item["device"] == "cuda" for item in items)
        self.add(workload, cells, OK if self.bench.batch_is_right() else WRONG)

    def add_pool(self, workload: str, count: int) -> None:
        if not find_spec("SimpleITK"):
            self.add(workload, {"s": "missing"}, UNCHECKED)
            return
        timed = self.bench.pool(count)
        # The peak is that of the largest process, and all of them do the same at once.
        peak_mib = timed.peak_mib * min(count, self.bench.threads)
        verdict = OK if self.bench.pool_is_right(count) else WRONG
        self.add(workload, self.rates(timed, count) | {"MiB": peak_mib}, verdict)


def main() -> int:
    parser = suite_parser(__doc__)
    add = parser.add_argument
    add("voxhalo", type=Path, help="the command")
    add("--count", metavar="N", type=int, default=200, help="files; default 200")
    add("--size", metavar="X,Y,Z", default=",".join(map(str, SIZE)), help="default %(default)s")
    add("--threads", metavar="N", type=int, default=len(CORES), help="for all; default all cores")
    add("--runs", metavar="N", type=int, default=3, help="of which the best counts; default 3")
    add("--pool-count", metavar="N", type=int, help="SimpleITK's files; default one a thread")
    arguments = parser.parse_args()
    voxhalo, threads, count = arguments.voxhalo.resolve(), arguments.threads, arguments.count
    pin(threads)
    size = [int(length) // arguments.shrink for length in arguments.size.split(",")]
    gpus = [gpu["name"] for gpu in json.loads(run(voxhalo, "devices", "--json").printed)["gpus"]]
    files = f"{count} files of {'x'.join(map(str, size))}, {min(count, DISTINCT)} distinct"
    report = Report(arguments, "; ".join([describe_cpu(), *gpus[:1], f"{threads} threads", files]))
    with tempfile.TemporaryDirectory() as folder:
        table = Table(report, Bench(voxhalo, Path(folder), size, count, threads), arguments.runs)
        table.add_inflating()
        for device in ("cpu", "auto", *(["cuda"] if gpus else []), None):
            workload = f"voxhalo batch --device {device}" if device else "SimpleITK pool"
            try:
                if report.wants(TABLE, workload) and device:
                    table.add_batch(workload, device)
                elif report.wants(TABLE, workload):
                    table.add_pool(workload, min(count, arguments.pool_count or threads))
            except RuntimeError as error:
                warn(workload, error)
                table.add(workload, {}, FAILED)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
