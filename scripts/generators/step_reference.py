"""The generated part of docs/steps.md."""

import re
import textwrap

from descriptions import Option, Step, example_command, groups

MARKER = "<!-- The rest is written by scripts/generate. -->\n"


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
    return [*blocks, f"```sh\n{example_command(step)}\n```"]


def link(step: Step) -> str:
    return f"[{typed(step['name'], step['operand'])}](#{step['name']})"


def updated(page: str, steps: list[Step]) -> str:
    index = [[heading, ", ".join(map(link, members))] for heading, members in groups(steps).items()]
    blocks = ["## Reference", table(["Purpose", "Steps"], *index)]
    for heading, members in groups(steps).items():
        blocks.append(f"## {heading}")
        for step in members:
            blocks += section(step)
    return page[: page.index(MARKER)] + MARKER + "\n" + "\n\n".join(blocks) + "\n"
