#!/usr/bin/env python3
"""Rewrites the generated part of the manual page from the descriptions in a built voxhalo."""

import argparse
import json
import subprocess
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parents[1] / "packaging/voxhalo.1.in"
START = '.\\" Generated from here: scripts/generate_manual.py build/voxhalo\n'
END = '.\\" Generated up to here.\n'

Entry = dict[str, Any]  # a command, step or option of `voxhalo help --json`


def escaped(text: str) -> str:
    """Text that roff prints as it is, so that options can be searched for and pasted."""
    text = text.translate({ord("\\"): r"\e", ord("-"): r"\-", ord("`"): r"\(ga", ord("^"): r"\(ha"})
    return r"\&" + text if text.startswith((".", "'")) else text


def paragraph(text: str) -> Iterator[str]:
    return map(escaped, textwrap.wrap(text, 60, break_on_hyphens=False, break_long_words=False))


def typed(word: str, rest: str | None) -> str:
    return rf"\fB{escaped(word)}\fR" + (f" {escaped(rest)}" if rest else "")


def examples(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        yield from (".IP", typed(line, None).replace("'", r"\(aq"))


def option_item(option: Entry) -> Iterator[str]:
    short = f"-{option['short_name']}, " if option.get("short_name") else ""
    yield from (".TP", typed(f"{short}--{option['name']}", option["placeholder"]))
    sentences = [option["summary"]]
    if option.get("choices"):
        sentences.append("One of " + ", ".join(option["choices"]))
    if option.get("required"):
        sentences.append("Required")
    if option["default"]:
        sentences.append(f"Default: {option['default']}")
    yield from paragraph(". ".join(sentences) + ".")


def command_section(command: Entry) -> Iterator[str]:
    yield f".SS {escaped(command['name'])}"
    yield from paragraph(f"{command['summary']}. {command['details']}")
    yield ".PP"
    yield from paragraph("Options: " + ", ".join(f"--{o['name']}" for o in command["options"]))
    yield from examples(command["examples"])


def step_section(step: Entry) -> Iterator[str]:
    yield f".SS {escaped(step['name'])} {step['operand'] or ''}".rstrip()
    yield from paragraph(f"{step['summary']}. {step['details']}")
    if "recipes" in step:
        yield from paragraph(f"Built in: {', '.join(r['name'] for r in step['recipes'])}.")
    for option in step["options"]:
        yield from option_item(option)
    yield from examples([f"voxhalo run in.nii.gz {step['example']} -o out.nii.gz"])


def sections(commands: list[Entry], steps: list[Entry]) -> Iterator[str]:
    yield ".SH SYNOPSIS"
    yield "\n.br\n".join(typed(f"voxhalo {c['name']}", c["usage"]) for c in commands)
    yield ".SH COMMANDS"
    for command in commands:
        yield from command_section(command)
    yield ".SH OPTIONS"
    yield from paragraph("They may stand anywhere after a command that takes them.")
    for option in {o["name"]: o for command in commands for o in command["options"]}.values():
        yield from option_item(option)
    yield ".SH STEPS"
    yield from paragraph("A step is a bare word and its own options. They apply left to right.")
    for step in steps:
        yield from step_section(step)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the built command, like build/voxhalo")
    parser.add_argument("--check", action="store_true", help="change nothing; fail if it is stale")
    arguments = parser.parse_args()

    described = json.loads(subprocess.check_output([arguments.program, "help", "--json"]))
    body = "\n".join(sections(described["commands"], described["steps"])) + "\n"
    old = PAGE.read_text(encoding="utf-8")
    new = old[: old.index(START)] + START + body + old[old.index(END) :]
    if not arguments.check:
        PAGE.write_text(new, encoding="utf-8")
    elif new != old:
        sys.exit(f"{PAGE} is stale; run scripts/{parser.prog} {arguments.program}")


if __name__ == "__main__":
    main()
