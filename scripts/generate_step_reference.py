#!/usr/bin/env python3
"""Rewrites the generated part of docs/steps.md from the step descriptors of a built voxhalo."""

import argparse
import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import TypedDict

PAGE = Path(__file__).resolve().parents[1] / "docs/steps.md"
MARKER = "<!-- The rest is generated: scripts/generate_step_reference.py build/voxhalo -->\n"


class Option(TypedDict):
    name: str
    kind: str
    placeholder: str | None
    summary: str
    default: str | None
    required: bool
    choices: list[str] | None


class Step(TypedDict):
    name: str
    operand: str | None
    summary: str
    details: str
    options: list[Option]
    example: str


def table(*rows: list[str]) -> str:
    heading, *body = rows
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
        for row in (heading, ["---"] * len(heading), *body)
    )


def typed(word: str, value: str | None) -> str:
    return f"`{word} {value}`" if value else f"`{word}`"


def option_row(option: Option) -> list[str]:
    meaning = option["summary"]
    if option["choices"]:
        meaning += ". One of " + ", ".join(f"`{choice}`" for choice in option["choices"])
    default = f"`{option['default']}`" if option["default"] else ""
    return [
        typed("--" + option["name"], option["placeholder"]),
        meaning,
        "required" if option["required"] else default,
    ]


def paragraph(text: str) -> str:
    # At the start of a line, an operator would turn into a quotation or a list.
    glued = re.sub(r" (?=[>*+-] )", "\0", text)
    return textwrap.fill(glued, 100, break_on_hyphens=False).replace("\0", " ")


def section(step: Step) -> list[str]:
    blocks = [f"### {step['name']}", paragraph(f"{step['summary']}. {step['details']}")]
    if step["options"]:
        blocks.append(table(["Option", "Meaning", "Default"], *map(option_row, step["options"])))
    return [*blocks, f"```sh\nvoxhalo run in.nii.gz {step['example']} -o out.nii.gz\n```"]


def reference(steps: list[Step]) -> str:
    index = [[f"[{typed(s['name'], s['operand'])}](#{s['name']})", s["summary"]] for s in steps]
    blocks = ["## Reference", table(["Step", "What it does"], *index)]
    for step in steps:
        blocks += section(step)
    return "\n" + "\n\n".join(blocks) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the built command, like build/voxhalo")
    parser.add_argument("--check", action="store_true", help="change nothing; fail if it is stale")
    arguments = parser.parse_args()

    steps = json.loads(subprocess.check_output([arguments.program, "help", "--json"]))["steps"]
    old = PAGE.read_text(encoding="utf-8")
    new = old[: old.index(MARKER)] + MARKER + reference(steps)
    if not arguments.check:
        PAGE.write_text(new, encoding="utf-8")
    elif new != old:
        sys.exit(f"{PAGE} is stale; run {parser.prog} {arguments.program}")


if __name__ == "__main__":
    main()
