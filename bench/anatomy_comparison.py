"""What the suites share that run on either device, on a CT with its labels."""

import argparse
from collections.abc import Mapping
from pathlib import Path

from anatomy import Anatomy, synthetic_anatomy
from comparison import Comparison, comparison_parser
from machine import Machine
from operations import Peer
from report import Report


def anatomy_parser(description: str | None, threads: int) -> argparse.ArgumentParser:
    parser = comparison_parser(
        description, "a real CT of about 3 mm, in place of the synthetic one"
    )
    parser.add_argument("--labels", metavar="FILE", type=Path, help="its labels, up to 255")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="default cpu")
    parser.add_argument(
        "--threads",
        metavar="N",
        type=int,
        default=threads,
        help=f"for all on the CPU; default {threads}",
    )
    return parser


def anatomy_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    arguments = parser.parse_args()
    if bool(arguments.scan) != bool(arguments.labels):
        parser.error("give both --scan and --labels, or neither")
    return arguments


class AnatomyComparison(Comparison):
    def __init__(
        self,
        report: Report,
        arguments: argparse.Namespace,
        machine: Machine,
        peers: Mapping[str, Peer],
    ) -> None:
        super().__init__(report, arguments, machine, peers)
        if arguments.scan:
            self.scan = Anatomy(self.scan, self.library.read(arguments.labels))
        else:
            self.scan = synthetic_anatomy()
