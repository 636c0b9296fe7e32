#!/usr/bin/env python3
"""Times the whole command with --device cpu, cuda and auto, whose outputs must be equal."""

import hashlib
import json
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from processes import CORES, Run, best_run, describe_cpu, pin, run
from report import FAILED, OK, WRONG, Report, Row, suite_parser, warn

DEVICES = ("cpu", "cuda", "auto")
THREADS = (2, 16)
BUDGET_MS = 1000
INTERVAL = "--lower -200 --upper 300"


@dataclass(frozen=True)
class Job:
    size: tuple[int, ...]  # along i, j and k
    suffix: str  # of the input and the output
    steps: str

    def __str__(self) -> str:
        return f"{self.steps.replace(f' {INTERVAL}', '')} {self.file_name}"

    def shrunk(self, factor: int) -> "Job":
        return replace(self, size=tuple(n // factor for n in self.size))

    @property
    def file_name(self) -> str:
        return "x".join(map(str, self.size)) + self.suffix


JOBS = [
    Job((256, 256), ".png", "gaussian --sigma 2 threshold --method otsu"),
    Job((2048, 2048), ".png", "median --size 7"),
    Job((256, 256, 256), ".nii.gz", "recipe lungs"),
    Job((512, 512, 128), ".nii.gz", f"gaussian --sigma 1vox threshold {INTERVAL}"),
    Job((512, 512, 128), ".nii.gz", "median --size 5"),
    Job((512, 512, 512), ".nii", f"median --size 3 threshold {INTERVAL}"),
    Job((512, 512, 512), ".nii", "median --size 5"),
    Job((512, 512, 64), ".nii", "median --size 9"),
]

SMALL, MEDIUM, LARGE, HUGE = (256, 256, 128), (512, 512, 128), (512, 512, 512), (512, 512, 1024)
AS_MRI = "rescale --offset 1200"  # bias refuses Hounsfield units.
# The GPU wins far later on 16 threads than on 2, and for the light steps only with a wide window.
FILTER_SIZES = {
    "diffuse": (MEDIUM, HUGE),
    "diffuse --iterations 50": (LARGE,),
    "nlm": (SMALL, LARGE),
    "nlm --search 9": (LARGE,),
    "bilateral --sigma 1vox": (SMALL, LARGE),
    "bilateral --sigma 2vox": (MEDIUM,),
    "gradient --sigma 1vox": (LARGE,),
    "gradient --sigma 8vox": (SMALL, LARGE),
    "vesselness --sigmas 1,2,4": (SMALL, LARGE, HUGE),
    "dilate --grey --radius 3vox": (LARGE,),
    "dilate --grey --radius 20vox": (SMALL, LARGE),
    f"{AS_MRI} bias": (MEDIUM,),
    f"{AS_MRI} bias --shrink 2 --convergence 0": (SMALL, LARGE),
}
FILTER_JOBS = [Job(size, ".nii", steps) for steps, sizes in FILTER_SIZES.items() for size in sizes]


def digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").digest()


def compare_devices(
    voxhalo: Path, folder: Path, job: Job, threads: int, devices: list[str]
) -> tuple[Row, str]:
    source = folder / job.file_name
    if not source.exists():
        run(voxhalo, "phantom", "--size", ",".join(map(str, job.size)), "-o", source)
    outputs = {device: folder / f"{device}{job.suffix}" for device in devices}
    runs: dict[str, Run] = {}
    for device, output in outputs.items():
        options = ("-o", output, "--device", device, "--threads", threads, "--json", "--quiet")
        try:
            command = (voxhalo, "run", source, *job.steps.split(), *options)
            runs[device] = best_run(BUDGET_MS, output, *command)
        except RuntimeError as error:
            warn(f"{device}, {job}", error)

    cells: Row = {f"{each}, ms": "failed" if each in devices else "missing" for each in DEVICES}
    cells |= {f"{device}, ms": each.ms for device, each in runs.items()}
    cells |= {"auto chose": None, "auto / faster": None, "auto, MiB": None}
    if len(runs) < len(devices):
        return cells, FAILED
    auto = runs.pop("auto")
    ratio = auto.ms / min(each.ms for each in runs.values())
    chosen = json.loads(auto.printed)["device"]
    cells |= {"auto chose": chosen, "auto / faster": ratio, "auto, MiB": auto.peak_mib}
    if len(set(map(digest, outputs.values()))) > 1:
        return cells, WRONG
    return cells, OK


def main() -> int:
    parser = suite_parser(__doc__)
    parser.add_argument("voxhalo", type=Path, help="the command")
    arguments = parser.parse_args()
    voxhalo = arguments.voxhalo.resolve()
    gpus = json.loads(run(voxhalo, "devices", "--json").printed)["gpus"]
    devices = [each for each in DEVICES if gpus or each != "cuda"]
    report = Report(arguments, f"{gpus[0]['name'] if gpus else 'No GPU'}; {describe_cpu()}")
    with tempfile.TemporaryDirectory() as folder:
        for threads in sorted({min(count, len(CORES)) for count in THREADS}):
            pin(threads)
            tables = {f"{threads} threads": JOBS, f"Filters, {threads} threads": FILTER_JOBS}
            for table, jobs in tables.items():
                shrunk = (job.shrunk(arguments.shrink) for job in jobs)
                for job in (each for each in shrunk if report.wants(table, each)):
                    cells, verdict = compare_devices(voxhalo, Path(folder), job, threads, devices)
                    report.add(table, job, cells, verdict)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
