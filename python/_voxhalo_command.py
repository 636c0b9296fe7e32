"""Becomes the compiled command. It lies outside the package so that NumPy is not imported."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the command would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "voxhalo", "voxhalo")
    os.execv(program, [program, *sys.argv[1:]])
