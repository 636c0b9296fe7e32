"""Times voxhalo and its peers on workloads, checks their outputs, and reports a row for each."""

import argparse
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

from anatomy import Anatomy, synthetic_anatomy
from checks import agrees
from images import Array, Image, on_host
from library import Library
from machine import Cost, Cpu, Machine
from operations import Method, Operation, Peer
from report import FAILED, OK, UNCHECKED, WRONG, Cell, Report, Row, suite_parser, warn
from workloads import OTSU, Workload

SUMMARY = ("Fastest", "Peer, ms", "voxhalo, ms", "Ratio", "Not counted")


def comparison_parser(description: str | None) -> argparse.ArgumentParser:
    parser = suite_parser(description)
    parser.add_argument("library", type=Path, nargs="+", help="libvoxhalo.so; several to compare")
    parser.add_argument(
        "--scan",
        metavar="FILE",
        type=Path,
        help="a real CT of about 3 mm, in place of the synthetic one",
    )
    parser.add_argument("--labels", metavar="FILE", type=Path, help="its labels, up to 255")
    parser.add_argument(
        "--no-peers", action="store_true", help="only check later builds against the first"
    )
    return parser


def add_threads(parser: argparse.ArgumentParser, default: int) -> None:
    text = f"for all on the CPU; default {default}"
    parser.add_argument("--threads", metavar="N", type=int, default=default, help=text)


def parse_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    arguments = parser.parse_args()
    if bool(arguments.scan) != bool(arguments.labels):
        parser.error("give both --scan and --labels, or neither")
    return arguments


@dataclass
class PeerResult:
    """How one peer did on one workload."""

    cost: Cost | None = None  # of its fastest method whose output agrees with voxhalo's
    problem: str | None = None
    approximates: bool = False  # whether that method is an approximation
    confirms: bool = False  # whether any exact method agrees with voxhalo

    @property
    def cell(self) -> Cell:
        return self.cost.ms if self.cost else self.problem


class Comparison:
    def __init__(
        self,
        report: Report,
        arguments: argparse.Namespace,
        machine: Machine,
        peers: Mapping[str, Peer],
    ) -> None:
        self.report, self.machine, self.shrink = report, machine, arguments.shrink
        self.peers = {} if arguments.no_peers else peers
        self.library, *self.later_builds = map(Library, arguments.library)
        self.scan_files = (arguments.scan, arguments.labels) if arguments.scan else ()
        self.own_ms: dict[tuple[Operation, Image], float] = {}
        self.array = lru_cache(4)(lambda image: machine.make(image, self.scan))
        self.copy_ms = cache(machine.copy_ms)

    @cached_property
    def scan(self) -> Anatomy:
        files = self.scan_files
        return Anatomy(*map(self.library.read, files)) if files else synthetic_anatomy()

    def run(self, table: str, workloads: Sequence[Workload]) -> None:
        columns = [f"{name}, ms" for name in self.peers] + ["Fastest"] * bool(self.peers)
        columns += ["voxhalo, ms", *(f"{each.path}, ms" for each in self.later_builds)]
        columns += ["Ratio"] * bool(self.peers)
        columns += ["Time / baseline"] * any(each.baseline for each in workloads)
        columns += ["Time / copy", "MiB"] + ["Peer MiB"] * bool(self.peers)
        for workload in workloads:
            self.add_row(table, columns, workload)

    def summarize(self, table: str, workload: Workload, name: str = "") -> None:
        """Reports only the fastest peer, and which are missing, fail or differ."""
        self.add_row(table, SUMMARY, workload, name)

    def add_row(
        self, table: str, columns: Sequence[str], workload: Workload, name: str = ""
    ) -> None:
        workload = workload.shrunk(self.shrink)
        name = name or str(workload)
        if not self.report.wants(table, name):
            return
        try:
            cells, verdict = self.measure_all(workload)
        except RuntimeError as error:
            warn(f"voxhalo, {name}", error)
            cells, verdict = {}, FAILED
        self.report.add(table, name, {column: cells.get(column) for column in columns}, verdict)

    def own_method(self, library: Library, operation: Operation, image: Array) -> Method:
        steps, images = operation.steps(image), operation.arguments(image)
        return self.machine.voxhalo(library, steps, image, images)

    def reference(self, operation: Operation, image: Array, plain_c: bool = False) -> Method:
        """voxhalo on the CPU, with another number of threads if that is what is being timed."""
        array = on_host(image)
        threads = self.machine.threads + 1 if isinstance(self.machine, Cpu) else 0
        steps, images = operation.steps(array), operation.arguments(array)
        return self.library.prepare(steps, array, "cpu", threads, images=images, plain_c=plain_c)

    def equals_reference(self, workload: Workload, ours: Array) -> bool:
        method = self.reference(workload.operation, self.array(workload.image))
        return bool((on_host(ours) == method.to_array(method.run())).all())

    def measure_own(self, library: Library, workload: Workload) -> tuple[Cost, Array]:
        image = self.array(workload.image)
        return self.machine.measure(self.own_method(library, workload.operation, image))

    def to_baseline(self, workload: Workload, ms: float) -> float | None:
        if not (baseline := workload.baseline):
            return None
        key = (baseline.operation, baseline.image)
        if key not in self.own_ms:
            self.own_ms[key] = self.measure_own(self.library, baseline)[0].ms
        voxels = math.prod(workload.image.shape) / math.prod(baseline.image.shape)
        return ms / self.own_ms[key] / voxels

    def agrees(self, workload: Workload, method: Method, ours: Array, theirs: Array) -> bool:
        return agrees(self.machine.xp, workload.operation, method, ours, theirs)

    def is_right(self, workload: Workload, ours: Array) -> bool | None:
        """A check of voxhalo's output that needs no peer, if there is one."""
        return None if workload.operation.has_peers else self.equals_reference(workload, ours)

    def measure_peer(self, name: str, workload: Workload, ours: Array) -> PeerResult:
        result = PeerResult()
        try:
            for method in self.peers[name](workload.operation, self.array(workload.image)):
                if self.machine.compiles_on_first_call:
                    method.run()
                cost, theirs = self.machine.measure(method)
                cost = replace(cost, peak_mib=None) if method.hides_memory else cost
                if self.agrees(workload, method, ours, theirs):
                    result.confirms |= method.is_exact
                    if not result.cost or cost.ms < result.cost.ms:
                        result.cost, result.approximates = cost, bool(method.tolerance)
                else:
                    result.problem = "differs"
                del theirs
        except ImportError as error:
            warn(name, error)
            result.problem = "missing"
        except Exception as error:  # One peer's failure must not stop the others.
            warn(f"{name}, {workload}", error)
            result.problem = "failed"
        return result

    def compare_build(self, build: Library, workload: Workload, first: Array) -> Cell:
        cost, output = self.measure_own(build, workload)
        return cost.ms if bool((output.view("uint8") == first.view("uint8")).all()) else WRONG

    def measure_all(self, workload: Workload) -> tuple[Row, str]:
        own, ours = self.measure_own(self.library, workload)
        self.own_ms[workload.operation, workload.image] = own.ms
        is_right = self.is_right(workload, ours)
        results = {name: self.measure_peer(name, workload, ours) for name in self.peers}
        slowdown = self.to_baseline(workload, own.ms)
        written = 0 if workload.operation == OTSU else ours.nbytes
        cells: Row = {
            **{f"{name}, ms": result.cell for name, result in results.items()},
            **{f"{b.path}, ms": self.compare_build(b, workload, ours) for b in self.later_builds},
            "voxhalo, ms": own.ms,
            "Time / baseline": slowdown,
            "Time / copy": own.ms / self.copy_ms(self.array(workload.image).nbytes, written),
            "MiB": own.peak_mib,
            "Not counted": "; ".join(
                f"{name} {each.cell}"
                for name, each in results.items()
                if each.problem and not each.cost
            ),
        }
        if costs := {name: result.cost for name, result in results.items() if result.cost}:
            name, best = min(costs.items(), key=lambda item: item[1].ms)
            name += " (approximate)" * results[name].approximates
            cells |= {"Fastest": name, "Peer, ms": best.ms, "Peer MiB": best.peak_mib}
            cells["Ratio"] = best.ms / own.ms

        confirmed = any(result.confirms for result in results.values())
        disputed = any(result.problem == "differs" for result in results.values())
        if is_right is False or WRONG in cells.values() or (disputed and not confirmed):
            return cells, WRONG
        if not (is_right or costs or self.later_builds):
            return cells, UNCHECKED
        return cells, OK
