"""packaging/names.txt: the names of steps, options and choices that users' programs rely on."""

from collections.abc import Iterator

from descriptions import Step
from python_steps import has_function, identifier, positional_names

HEADING = """\
# The words of each step, and the arguments that its Python function takes by position.
# scripts/generate adds new lines, and refuses to go on if one of these is no longer true.
"""


def lines_of(step: Step) -> Iterator[str]:
    yield step["name"]
    for option in step["options"]:
        words = f"{step['name']} --{option['name']}"
        yield words
        yield from (f"{words} {choice}" for choice in option["choices"] or [])
    if has_function(step):
        for position, name in enumerate(positional_names(step), 1):
            yield f"voxhalo.{identifier(step['name'])} argument {position}: {name}"


def record(steps: list[Step]) -> str:
    return HEADING + "".join(f"{line}\n" for step in steps for line in lines_of(step))
