"""Times voxhalo and its peers on workloads, checks their outputs, and reports a row for each."""

import argparse
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from checks import agrees
from images import Array, Image
from library import Library
from machine import Cost, Machine
from operations import Operation, Peer
from report import FAILED, MISSED, OK, UNCHECKED, WRONG, Cell, Report, Row, suite_parser, warn
from workloads import OTSU, Workload, on_scan


def contest_parser(description: str | None) -> argparse.ArgumentParser:
    parser = suite_parser(description)
    parser.add_argument("library", type=Path, nargs="+", help="libvoxhalo.so; several to compare")
    parser.add_argument("--scan", metavar="FILE", type=Path, help="a real CT to time as well")
    parser.add_argument(
        "--no-peers", action="store_true", help="only check later builds against the first"
    )
    return parser


@dataclass
class Entry:
    """How one peer did on one workload."""

    cost: Cost | None = None  # of its fastest route whose output agrees with voxhalo's
    trouble: str | None = None
    approximates: bool = False  # that route does
    confirms: bool = False  # an exact route agrees

    @property
    def cell(self) -> Cell:
        return self.cost.ms if self.cost else self.trouble


class Contest:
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
        self.scan = self.library.read(arguments.scan) if arguments.scan else None
        self.own_ms: dict[tuple[Operation, Image], float] = {}
        self.array = lru_cache(4)(lambda image: machine.make(image, self.scan))
        self.floor_ms = cache(machine.floor_ms)

    def scan_workloads(self) -> list[Workload]:
        return [] if self.scan is None else on_scan(self.scan.shape)

    def run(self, table: str, workloads: Sequence[Workload]) -> None:
        columns = [f"{name}, ms" for name in self.peers] + ["Fastest"] * bool(self.peers)
        columns += ["voxhalo, ms", *(f"{each.path}, ms" for each in self.later_builds)]
        columns += ["Ratio"] * bool(self.peers)
        columns += ["Target"] * any(each.target for each in workloads if self.peers)
        columns += ["To headline", "Limit"] * any(each.headline for each in workloads)
        columns += ["To floor", "MiB"] + ["Peer MiB"] * bool(self.peers)
        for workload in (each.shrunk(self.shrink) for each in workloads):
            if not self.report.wants(table, workload):
                continue
            try:
                cells, verdict = self.compete(workload)
            except RuntimeError as error:
                warn(f"voxhalo, {workload}", error)
                cells, verdict = {}, FAILED
            self.report.add(table, workload, {name: cells.get(name) for name in columns}, verdict)

    def measure_own(self, library: Library, workload: Workload) -> tuple[Cost, Array]:
        image = self.array(workload.image)
        steps = workload.operation.steps(image)
        return self.machine.measure(self.machine.voxhalo(library, steps, image))

    def to_headline(self, workload: Workload, ms: float) -> float | None:
        if not (headline := workload.headline):
            return None
        key = (headline.operation, headline.image)
        if key not in self.own_ms:
            self.own_ms[key] = self.measure_own(self.library, headline)[0].ms
        voxels = math.prod(workload.image.shape) / math.prod(headline.image.shape)
        return ms / self.own_ms[key] / voxels

    def enter(self, name: str, workload: Workload, ours: Array) -> Entry:
        entry = Entry()
        try:
            for route in self.peers[name](workload.operation, self.array(workload.image)):
                if self.machine.compiles_on_first_call:
                    route.run()
                cost, theirs = self.machine.measure(route)
                if agrees(self.machine.xp, workload.operation, route, ours, theirs):
                    entry.confirms |= route.is_exact
                    if not entry.cost or cost.ms < entry.cost.ms:
                        entry.cost, entry.approximates = cost, bool(route.tolerance)
                else:
                    entry.trouble = "differs"
                del theirs
        except ImportError as error:
            warn(name, error)
            entry.trouble = "missing"
        except Exception as error:  # Whatever a peer does, the others still run.
            warn(f"{name}, {workload}", error)
            entry.trouble = "failed"
        return entry

    def compare_build(self, build: Library, workload: Workload, first: Array) -> Cell:
        cost, output = self.measure_own(build, workload)
        return cost.ms if bool((output.view("uint8") == first.view("uint8")).all()) else WRONG

    def compete(self, workload: Workload) -> tuple[Row, str]:
        own, ours = self.measure_own(self.library, workload)
        self.own_ms[workload.operation, workload.image] = own.ms
        entries = {name: self.enter(name, workload, ours) for name in self.peers}
        slowdown = self.to_headline(workload, own.ms)
        written = 0 if workload.operation == OTSU else ours.nbytes
        cells: Row = {
            **{f"{name}, ms": entry.cell for name, entry in entries.items()},
            **{f"{b.path}, ms": self.compare_build(b, workload, ours) for b in self.later_builds},
            "voxhalo, ms": own.ms,
            "Target": workload.target,
            "To headline": slowdown,
            "Limit": workload.limit,
            "To floor": own.ms / self.floor_ms(self.array(workload.image).nbytes, written),
            "MiB": own.peak_mib,
        }
        missed = bool(slowdown and workload.limit and slowdown > workload.limit)
        if costs := {name: entry.cost for name, entry in entries.items() if entry.cost}:
            name, best = min(costs.items(), key=lambda item: item[1].ms)
            name += " (approximate)" * entries[name].approximates
            cells |= {"Fastest": name, "Ratio": best.ms / own.ms, "Peer MiB": best.peak_mib}
            missed |= best.ms / own.ms < (workload.target or 0)

        confirmed = any(entry.confirms for entry in entries.values())
        disputed = any(entry.trouble == "differs" for entry in entries.values())
        if WRONG in cells.values() or (disputed and not confirmed):
            return cells, WRONG
        if not (costs or self.later_builds):
            return cells, UNCHECKED
        return cells, MISSED if missed else OK
