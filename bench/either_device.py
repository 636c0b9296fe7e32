"""What the suites share that run on either device."""

import argparse

from anatomy import FULL, HALF
from comparison import add_threads, comparison_parser
from images import Shape
from machine import Cpu, Machine
from processes import describe_cpu, pin


def device_parser(description: str | None, threads: int) -> argparse.ArgumentParser:
    parser = comparison_parser(description)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="default cpu")
    add_threads(parser, threads)
    return parser


def open_device(arguments: argparse.Namespace) -> tuple[Machine, Shape, str]:
    """Returns the machine, the CT's shape on it, and a line that describes both."""
    ct = f"{'real' if arguments.scan else 'synthetic'} CT"
    if arguments.device == "cpu":
        pin(arguments.threads)
        return Cpu(arguments.threads), HALF, f"{describe_cpu()}; {arguments.threads} threads; {ct}"
    from machine_gpu import Gpu, describe_gpu

    return Gpu(), FULL, f"{describe_gpu()}; {describe_cpu()}; {ct}"
