"""The parts of scripts/generate, and the check that their files are up to date."""

import argparse
import subprocess
import sys
from pathlib import Path

import cube_cases
import manual
import median_networks
import name_record
import python_steps
import step_reference
from descriptions import describe

ROOT = Path(__file__).resolve().parents[2]
HASHES = "tests/unit/hashes.txt"
NAMES = "packaging/names.txt"

Files = dict[str, str]  # the text for each path in the repository


def read(path: str) -> str:
    return (ROOT / path).read_text(encoding="utf-8")


def write(path: str, text: str) -> None:
    (ROOT / path).write_text(text, encoding="utf-8")


def refuse_lost_lines(path: str, new: str, harm: str) -> None:
    """A record may only gain lines, since each of its lines is a promise to users."""
    kept = set(new.splitlines())
    if lost := [line for line in read(path).splitlines() if line not in kept]:
        sys.exit(
            "\n".join(f"  {line}" for line in lost)
            + f"\nThese lines of {path} are no longer true, so {harm}. The file is unchanged. "
            "If you mean that, tell users in CHANGELOG.md, delete the lines, and run "
            "scripts/generate again."
        )


def source_files() -> Files:
    return {
        "src/kernels/median_networks.h": median_networks.header(),
        "src/steps/mesh/cube_cases.h": cube_cases.header(),
    }


def step_files(program: Path) -> Files:
    commands, steps = describe(program)
    names = name_record.record(steps)
    refuse_lost_lines(NAMES, names, "users' programs would stop working")
    reference, page = "docs/steps.md", "packaging/voxhalo.1.in"
    return {
        reference: step_reference.updated(read(reference), steps),
        page: manual.updated(read(page), commands, steps),
        "python/voxhalo/_steps.py": python_steps.module(steps),
        NAMES: names,
    }


def hash_files(program: Path) -> Files:
    """The program writes the file itself, so its work is undone until it has been checked."""
    old = read(HASHES)
    try:
        status = subprocess.call([program.resolve(), "--record"], cwd=ROOT)
        new = read(HASHES) if status == 0 else None
    finally:
        write(HASHES, old)
    if new is None:
        sys.exit(f"{program} failed, for the reason above. {HASHES} is unchanged.")
    refuse_lost_lines(HASHES, new, "users' results would change")
    return {HASHES: new}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("sources", help="write the files that the library is compiled from")
    for action, program, summary in (
        ("hashes", "test_hashes", "add the hashes of new test cases"),
        ("steps", "voxhalo", "write the files that describe the steps"),
        ("check", "voxhalo", "fail if `sources` or `steps` would change a file"),
    ):
        command = actions.add_parser(action, help=summary)
        command.add_argument("program", type=Path, help=f"the built {program}")
    arguments = parser.parse_args()

    files: Files = {}
    if arguments.action in ("sources", "check"):
        files |= source_files()
    if arguments.action in ("steps", "check"):
        files |= step_files(arguments.program)
    if arguments.action == "hashes":
        files |= hash_files(arguments.program)

    stale = [path for path, text in files.items() if read(path) != text]
    if stale and arguments.action == "check":
        sys.exit(f"These files are out of date: {', '.join(stale)}. Run scripts/generate.")
    for path in stale:
        write(path, files[path])
        print(f"Updated {path}")


if __name__ == "__main__":
    main()
