"""Segments each scan of a cohort on a Dask worker, and prints the volume of its mask.

python dask_cohort.py "recipe lungs" scans/*.nii.gz
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from distributed import Client, LocalCluster, as_completed

import voxhalo


def millilitres(scan: Path, steps: str, threads: int) -> float | voxhalo.Error:
    """Runs on a worker, which reads the file itself, so only one number travels."""
    try:
        mask = voxhalo.run(voxhalo.read(scan, threads=threads), steps, threads=threads)
        return float(sum(row["volume_ml"] for row in voxhalo.stats(mask, threads=threads)))
    except voxhalo.Error as error:
        return error  # Raised, it would also fill the worker's log with a traceback.


def measure(
    client: Client, scans: Sequence[Path], steps: str, threads: int = 1
) -> Iterator[tuple[Path, float | BaseException]]:
    """Each scan with its volume, or with the reason why it has none, as they finish."""
    pending = {
        client.submit(millilitres, scan.absolute(), steps, threads, pure=False): scan
        for scan in scans
    }
    for future in as_completed(pending):
        yield pending[future], future.exception() or future.result()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("steps", help='steps that end in a mask, like "recipe lungs"')
    parser.add_argument("scans", nargs="+", type=Path)
    parser.add_argument("--scheduler", help="its address (default: start a local cluster)")
    parser.add_argument("--workers", type=int, help="of the local cluster (default: one a core)")
    parser.add_argument("--threads", type=int, default=1, help="for each scan (default: 1)")
    options = parser.parse_args()

    cluster = options.scheduler or LocalCluster(
        n_workers=options.workers, threads_per_worker=1, dashboard_address=None
    )
    status = 0
    with Client(cluster) as client:
        for scan, outcome in measure(client, options.scans, options.steps, options.threads):
            if isinstance(outcome, BaseException):
                print(f"{scan} failed: {outcome}", file=sys.stderr)
                status = 1
            else:
                print(f"{outcome:.3f} ml\t{scan}", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
