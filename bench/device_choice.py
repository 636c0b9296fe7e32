#!/usr/bin/env python3
"""Times the whole command with --device cpu, cuda and auto, whose outputs must be equal."""

import hashlib
import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ct_files import write_ct, write_labels
from gzip_inputs import compress_with_zlib
from processes import CORES, Run, best_run, describe_cpu, pin, run
from report import FAILED, OK, WRONG, Report, Row, suite_parser, warn

DEVICES = ("cpu", "cuda", "auto")
THREADS = (2, 16)
BUDGET_MS = 600
CT, HALF_CT, PACKED_CT = "ct.nii", "half-ct.nii", "ct.nii.gz"
LABELS, HALF_LABELS = "labels.nii", "half-labels.nii"
BONE = "threshold --lower 200"
AS_MRI = "rescale --offset 1200"  # bias refuses Hounsfield units.


@dataclass(frozen=True)
class Job:
    source: str
    steps: str  # which may name the other files

    def __str__(self) -> str:
        return f"{self.source} {self.steps}"


RECIPES = [f"recipe {name}" for name in ("bone", "lungs", "body", "lung-sides")]
STEPS = {
    PACKED_CT: [f"median {BONE}", *RECIPES[:2]],
    CT: [
        f"median {BONE}",
        *RECIPES,
        "median --size 5",
        "gaussian --sigma 3",
        "diffuse",
        "bilateral --sigma 1vox",
        "gradient --sigma 1",
        "vesselness --sigmas 1,2,4",
        "dilate --grey --radius 3vox",
        f"{AS_MRI} bias",
        "clip --lower 0.5% --upper 99.5% normalize",
        "resample --voxel-size 0.6 --interpolation cubic",
        f"{BONE} close --radius 10 fill",
        f"{BONE} distance",
        f"{BONE} skeleton",
        f"{BONE} split",
    ],
    LABELS: [
        "keep --largest 1 --per-label",
        "close --radius 2 --per-label",
        "dilate --radius 2 --per-label",
        f"stats --image {CT}",
        f"compare {LABELS}",
    ],
    HALF_CT: [
        RECIPES[1],
        "nlm",
        "vesselness --sigmas 2,4,8",
        f"gradient --sigma 1vox watershed --seeds {HALF_LABELS}",
        f"grow-labels --seeds {HALF_LABELS}",
    ],
    HALF_LABELS: ["resample --voxel-size 0.75 --interpolation labels"],
}
JOBS = [Job(source, steps) for source, lines in STEPS.items() for steps in lines]


def write_inputs(
    voxhalo: Path, folder: Path, scan: Path | None, labels: Path | None, shrink: int
) -> None:
    with ProcessPoolExecutor() as workers:
        made = [
            workers.submit(write, voxhalo, source, factor * shrink, folder / name)
            for write, source, names in (
                (write_ct, scan, (CT, HALF_CT)),
                (write_labels, labels, (LABELS, HALF_LABELS)),
            )
            for factor, name in enumerate(names, 1)
        ]
    for each in made:
        each.result()
    compress_with_zlib(folder / CT, 1, folder / PACKED_CT)


def digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").digest()


def command_of(voxhalo: Path, folder: Path, job: Job, *options: object) -> list[object]:
    words = [folder / word if word in STEPS else word for word in str(job).split()]
    return [voxhalo, "run", *words, *options, "--json", "--quiet"]


def compare_devices(
    voxhalo: Path, folder: Path, job: Job, threads: int, devices: list[str]
) -> tuple[Row, str]:
    outputs = {device: folder / f"{device}-{job.source}" for device in devices}
    runs: dict[str, Run] = {}
    for device, output in outputs.items():
        options = ("-o", output, "--device", device, "--threads", threads)
        try:
            runs[device] = best_run(BUDGET_MS, output, *command_of(voxhalo, folder, job, *options))
        except RuntimeError as error:
            warn(f"{device}, {job}", error)

    cells: Row = {f"{each}, ms": "failed" if each in devices else "missing" for each in DEVICES}
    cells |= {f"{device}, ms": each.ms for device, each in runs.items()}
    cells |= {"auto chose": None, "auto / faster": None, "Chosen / faster": None}
    if len(runs) < len(devices):
        return cells, FAILED
    auto = runs.pop("auto")
    least = min(each.ms for each in runs.values())
    chosen = json.loads(auto.printed)["device"]
    cells |= {"auto chose": chosen, "auto / faster": auto.ms / least}
    cells["Chosen / faster"] = runs[chosen].ms / least
    return cells, WRONG if len(set(map(digest, outputs.values()))) > 1 else OK


def main() -> int:
    parser = suite_parser(__doc__)
    parser.add_argument("voxhalo", type=Path, help="the command")
    parser.add_argument("--scan", metavar="FILE", type=Path, help="a CT to enlarge")
    parser.add_argument("--labels", metavar="FILE", type=Path, help="its label map")
    arguments = parser.parse_args()
    voxhalo = arguments.voxhalo.resolve()
    gpus = json.loads(run(voxhalo, "devices", "--json").printed)["gpus"]
    devices = [each for each in DEVICES if gpus or each != "cuda"]
    report = Report(arguments, f"{gpus[0]['name'] if gpus else 'No GPU'}; {describe_cpu()}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(voxhalo, folder, arguments.scan, arguments.labels, arguments.shrink)
        for threads in sorted({min(count, len(CORES)) for count in THREADS}):
            pin(threads)
            table = f"{threads} threads"
            # The synthetic CT has no lungs, and the recipes refuse a scan without them.
            jobs = (each for each in JOBS if arguments.scan or "lung" not in each.steps)
            for job in (each for each in jobs if report.wants(table, each)):
                report.add(table, job, *compare_devices(voxhalo, folder, job, threads, devices))
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
