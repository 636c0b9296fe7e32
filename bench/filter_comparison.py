"""Checks the filters against another of voxhalo's back ends and their peers, and says how well."""

import argparse
from dataclasses import replace
from functools import cache, partial

from comparison import Comparison, PeerResult
from filter_checks import AGAINST_TRUTH, Finding, compare_filtered, noise_left, unequal_voxels
from filter_images import NoisyCt
from filter_operations import Denoising, Filter, NearestMethod
from growth import size_table
from images import Array
from machine import ColdCpu, Cpu, Machine
from operations import Method, Peer
from report import OK, Report, Row
from workloads import Workload


class FilterComparison(Comparison):
    def __init__(
        self,
        report: Report,
        arguments: argparse.Namespace,
        machine: Machine,
        peers: dict[str, Peer],
    ) -> None:
        super().__init__(report, arguments, machine, peers)
        self.findings: list[tuple[Workload, str, Finding]] = []
        self.peer_name = ""  # of the one that is being measured
        self.estimated = cache(self.with_estimate)

    def with_estimate(self, workload: Workload) -> Workload:
        operation = workload.operation
        if not (isinstance(operation, Filter) and operation.estimates):
            return workload
        method = self.own_method(self.library, operation, self.array(workload.image))
        method.run()
        estimate = method.reported(operation.estimates)
        return replace(workload, operation=replace(operation, estimate=estimate))

    def clean(self, workload: Workload) -> Array:
        assert isinstance(workload.image, NoisyCt)
        return workload.image.without_noise(self.machine.xp, self.scan)

    def record(self, workload: Workload, who: str, finding: Finding) -> bool:
        self.findings.append((workload, who, finding))
        return finding.passes

    def is_right(self, workload: Workload, ours: Array) -> bool:
        image, is_cpu = self.array(workload.image), isinstance(self.machine, Cpu)
        method = self.reference(workload.operation, image, plain_c=is_cpu)
        other = self.machine.xp.asarray(method.to_array(method.run()))
        who = "voxhalo in plain C" if is_cpu else "voxhalo on the CPU"
        right = self.record(workload, who, unequal_voxels(ours, other))
        if isinstance(workload.operation, Denoising):
            right &= self.record(workload, "voxhalo", noise_left(image, self.clean(workload), ours))
        return right

    def measure_peer(self, name: str, workload: Workload, ours: Array) -> PeerResult:
        self.peer_name = name
        result = super().measure_peer(name, self.estimated(workload), ours)
        if result.problem == "differs" and self.findings[-1][-1].measure == AGAINST_TRUTH:
            result.problem = "no gain"  # which says nothing against voxhalo's output
        return result

    def agrees(self, workload: Workload, method: Method, ours: Array, theirs: Array) -> bool:
        operation, image, who = workload.operation, self.array(workload.image), self.peer_name
        assert isinstance(operation, Filter)
        if isinstance(method, NearestMethod):
            own = self.own_method(self.library, method.instead, image)
            ours, who = own.to_array(own.run()), f"{who}, as {method.instead}"
        clean = partial(self.clean, workload)
        finding = compare_filtered(self.machine.xp, operation, method, image, clean, ours, theirs)
        return self.record(workload, who, finding)

    def report_findings(self, table: str) -> None:
        for workload, who, finding in self.findings:
            cells: Row = {"Output of": who, "Measure": finding.measure}
            cells |= {"Value": finding.value, "Limit": finding.limit}
            self.report.add(table, workload, cells, OK if finding.passes else "over the limit")

    def run_tenfold(self, table: str, workloads: list[Workload]) -> None:
        """Plain C would take minutes here, so the CPU is checked against another thread count."""
        machine = self.machine
        machine = ColdCpu(machine.threads) if isinstance(machine, Cpu) else machine
        rows = [each.shrunk(self.shrink) for each in workloads]
        size_table(self.report, table, self.library, machine, self.reference, rows, self.scan)
