"""Runs voxhalo_faulty, the command with the injector of tests/unit/faults linked in."""

import csv
import gzip
import io
import os
import re
import shutil
import subprocess

MEMORY, FILES = 0, 1
UNREPEATABLE = re.compile(r"_ms$|^output_stamp$")
# A background job inherits these signals as ignored. `env` is much quicker than a preexec_fn.
HEED_SIGNALS = ["env", "--default-signal=INT,HUP"]
# The long loops over faults try one in so many, unless they are asked to try all.
STRIDE = 1 if os.environ.get("VOXHALO_TEST_EXHAUSTIVE") else 5


def content(path):
    """What is the same on every run."""
    data = path.read_bytes()
    if path.suffix == ".csv":
        rows = csv.DictReader(io.StringIO(data.decode()), strict=True)
        return [{k: v for k, v in row.items() if not UNREPEATABLE.search(k)} for row in rows]
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def files_in(folder):
    return {
        str(path.relative_to(folder)): path.is_dir() or content(path) for path in folder.rglob("*")
    }


class Trial:
    """One command line, which writes only into the folder `out` as it is now."""

    def __init__(self, command, line):
        self.line, self.folder = command.line(*line.split()), command.folder
        self.out, self.kept = self.folder / "out", self.folder / "kept"
        shutil.copytree(self.out, self.kept)
        self.before = files_in(self.out)
        self.right = self.run()
        assert self.right.returncode == 0, self.right.stderr

    def run(self, kind=MEMORY, at=2**40, lasts=False, number=0):
        done = subprocess.run(
            [*HEED_SIGNALS, *self.line] if number else self.line,
            cwd=self.folder,
            env={**os.environ, "VOXHALO_FAULT": f"{kind} {at} {lasts:d} {number:d}"},
            capture_output=True,
            text=True,
            timeout=300,
        )
        told = re.search(r"fault: (\w+), blocks held: (\d+)\n$", done.stderr)
        done.call, done.held = (told[1], int(told[2])) if told else ("unknown", None)
        done.files = files_in(self.out)
        done.when = f"call {at} ({done.call}), exit {done.returncode}: {done.stderr}"
        if done.files != self.before or "--resume" in self.line:
            shutil.rmtree(self.out)
            shutil.copytree(self.kept, self.out)
        return done

    def each(self, kind, step=1, **how):
        """A run for each call of that kind, or for one in `step`."""
        at = 0
        while (done := self.run(kind, at, **how)).call != "none":
            yield done
            assert at < 10000, done.when
            at += step
        assert at > 0 and done.returncode == 0, done.when
