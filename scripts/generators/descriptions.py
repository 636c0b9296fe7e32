"""The commands and steps, as `voxhalo help --json` describes them."""

import json
import subprocess
from pathlib import Path
from typing import TypedDict


class Option(TypedDict):
    name: str
    short_name: str | None  # only for a command's option
    kind: str  # this and the next two only for a step's option
    required: bool
    choices: list[str] | None
    role: str | None  # only for an image
    placeholder: str | None
    summary: str
    default: str | None


class Recipe(TypedDict):
    name: str


class Step(TypedDict):
    name: str
    kind: str
    group: str
    operand: str | None
    role: str | None  # only if the operand is an image
    summary: str
    details: str
    options: list[Option]
    example: str
    recipes: list[Recipe]  # only for the step that runs them


class Command(TypedDict):
    name: str
    usage: str
    summary: str
    details: str
    options: list[Option]
    examples: list[str]


def describe(program: Path) -> tuple[list[Command], list[Step]]:
    described = json.loads(subprocess.check_output([program.resolve(), "help", "--json"]))
    return described["commands"], described["steps"]


def groups(steps: list[Step]) -> dict[str, list[Step]]:
    """The steps under each heading of the help."""
    grouped: dict[str, list[Step]] = {}
    for step in steps:
        grouped.setdefault(step["group"], []).append(step)
    return grouped


def example_command(step: Step) -> str:
    output = "" if step["kind"] == "write" else " -o out.nii.gz"
    return f"voxhalo run in.nii.gz {step['example']}{output}"
