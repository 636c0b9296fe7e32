"""The generated part of the manual page."""

import textwrap
from collections.abc import Iterable, Iterator

from descriptions import Command, Option, Step, example_command, groups

START = '.\\" Generated from here by scripts/generate.\n'
END = '.\\" Generated up to here.\n'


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


def option_item(option: Option) -> Iterator[str]:
    short = f"-{option['short_name']}, " if option.get("short_name") else ""
    yield from (".TP", typed(f"{short}--{option['name']}", option["placeholder"]))
    sentences = [option["summary"]]
    if choices := option.get("choices"):
        sentences.append("One of " + ", ".join(choices))
    if option.get("required"):
        sentences.append("Required")
    if option["default"]:
        sentences.append(f"Default: {option['default']}")
    yield from paragraph(". ".join(sentences) + ".")


def command_section(command: Command) -> Iterator[str]:
    yield f".SS {escaped(command['name'])}"
    yield from paragraph(f"{command['summary']}. {command['details']}")
    yield ".PP"
    yield from paragraph("Options: " + ", ".join(f"--{o['name']}" for o in command["options"]))
    yield from examples(command["examples"])


def step_section(step: Step) -> Iterator[str]:
    yield f".SS {escaped(step['name'])} {step['operand'] or ''}".rstrip()
    yield from paragraph(f"{step['summary']}. {step['details']}")
    if "recipes" in step:
        yield from paragraph(f"Built in: {', '.join(r['name'] for r in step['recipes'])}.")
    for option in step["options"]:
        yield from option_item(option)
    yield from examples([example_command(step)])


def sections(commands: list[Command], steps: list[Step]) -> Iterator[str]:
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
    for heading, members in groups(steps).items():
        yield f".SH STEPS: {heading.upper()}"
        for step in members:
            yield from step_section(step)


def updated(page: str, commands: list[Command], steps: list[Step]) -> str:
    body = "".join(f"{line}\n" for line in sections(commands, steps))
    return page[: page.index(START)] + START + body + page[page.index(END) :]
