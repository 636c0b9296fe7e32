"""python/voxhalo/_steps.py: a typed and documented function for each step."""

import json
import keyword
import re
import textwrap

from descriptions import Option, Step

HEAD = '''"""A function for each step. Written by scripts/generate."""

from typing import Literal

from typing_extensions import Unpack

from . import _keywords
from ._chains import apply_step
from ._inputs import ImageLike, Kind
from ._keywords import Amount, Bound, Integer, Integers, Lengths, Number, Points, Sides, VoxelType
from ._session import StepSettings
'''

# For each kind of option: its type, the function in _keywords.py that converts it to words, and
# what a Python caller has to know.
KINDS = {
    "number": ("Number", "values", ""),
    "numbers": ("_keywords.NumberList", "number_list", "One number, or a sequence of them."),
    "integer": ("Integer", "values", ""),
    "choice": ("", "values", ""),
    "axis_integers": ("Integers", "values", ""),
    "axis_lengths": ("Lengths", "values", ""),
    "voxel_point": ("Points", "points", "An index into the array, or a list of them."),
    "ras_point": ("Points", "points", "One point, or a list of them."),
    "lps_point": ("Points", "points", "One point, or a list of them."),
    "image": ("ImageLike", "argument", ""),
    "flag": ("bool", "flag", ""),
    "amount": ("Amount", "values", ""),
    "bound": ("Bound", "values", ""),
    "indices": ("Integers", "values", ""),
    "orientation": ("str", "values", ""),
    "text": ("str", "values", ""),
    "labels": ("_keywords.Labels", "labels", 'For example, [1, range(3, 6), "liver"].'),
    "label_map": ("_keywords.LabelMap", "label_map", 'For example, {(10, 11): 1, "liver": 2}.'),
    "sides": ("Sides", "axes", "0, 1 and 2 stand for i, j and k."),
}

# What the image that follows a step's name must be, for each role.
OPERANDS: dict[str | None, str] = {
    "labels": "A mask on the same grid, or on a part of it.",
    "values": "An image on the same grid, with one volume or as many as `image`.",
}


def identifier(name: str) -> str:
    return name.replace("-", "_") + "_" * keyword.iskeyword(name)


def in_python(text: str) -> str:
    text = re.sub(r"--([a-z-]+)", lambda found: f"`{identifier(found[1])}`", text)
    text = text.replace("in the file", "in memory").replace("IMAGE", "`other`")
    return re.sub(r"\b(\d+vox\b|\d+\.\d+%)", r'"\g<0>"', text)


def wrap(text: str, indent: int, hanging: int = 0) -> str:
    margin = " " * indent
    return textwrap.fill(
        text,
        100,
        initial_indent=margin,
        subsequent_indent=margin + " " * hanging,
        break_on_hyphens=False,
    )


def names_an_axis(option: Option) -> bool:
    return "i" in (option["choices"] or [])


def names_a_type(option: Option) -> bool:
    return "float32" in (option["choices"] or [])


def parameter(option: Option) -> str:
    choices = [*(option["choices"] or []), *([0, 1, 2] if names_an_axis(option) else [])]
    annotation = f"Literal{json.dumps(choices)}" if choices else KINDS[option["kind"]][0]
    declared = (
        f"{identifier(option['name'])}: {'VoxelType' if names_a_type(option) else annotation}"
    )
    if option["required"]:
        return declared
    if option["kind"] == "flag":
        return f"{declared} = False"
    if option["default"] is None:
        return f"{declared} | None = None"
    is_text = choices or annotation == "str"
    return f"{declared} = {json.dumps(option['default']) if is_text else option['default']}"


def has_function(step: Step) -> bool:
    """Steps of the other kinds belong in a chain, or have a function that is written by hand."""
    return step["kind"] in ("image", "check")


def positional_options(step: Step) -> list[Option]:
    """What is required, a window's size and an orientation may also be given by position."""
    leading = (("axis_integers", "size"), ("orientation", "to"))
    return [o for o in step["options"] if o["required"] or (o["kind"], o["name"]) in leading]


def positional_names(step: Step) -> list[str]:
    images = ["image", "other"] if step["operand"] else ["image"]
    return [*images, *(identifier(option["name"]) for option in positional_options(step))]


def signature(step: Step) -> list[str]:
    leading = positional_options(step)
    others = [parameter(option) for option in step["options"] if option not in leading]
    return [
        "image: Kind",
        *(["other: ImageLike"] if step["operand"] else []),
        *map(parameter, leading),
        *(["*", *others] if others else []),
        "**settings: Unpack[StepSettings]",
    ]


def argument_help(step: Step, option: Option) -> str:
    remark = KINDS["sides" if names_an_axis(option) else option["kind"]][2]
    # The details may call it by its letter.
    letters = set(re.findall(r"\b[A-Z]\b", step["details"])) - set(option["summary"].split())
    letter = f"{option['placeholder']}. " if option["placeholder"] in letters else ""
    return f"{identifier(option['name'])}: {letter}{in_python(option['summary'])}. {remark}"


def docstring(step: Step) -> str:
    arguments = [
        "image: An array or an image. The result is a new one of the same kind.",
        *([f"other: {OPERANDS[step['role']]}"] if step["operand"] else []),
        *(argument_help(step, option) for option in step["options"]),
        "**settings: `spacing`, `device`, `results` and the rest of `StepSettings`.",
    ]
    listed = "\n".join(wrap(argument, 8, 4) for argument in arguments)
    details = wrap(in_python(step["details"]), 4)
    return f'    """{step["summary"]}.\n\n{details}\n\n    Args:\n{listed}\n    """'


def body(step: Step) -> str:
    rows = ['(_keywords.operand, "other", other)'] if step["operand"] else []
    for option in step["options"]:
        converter = "axes" if names_an_axis(option) else KINDS[option["kind"]][1]
        if names_a_type(option):
            converter = "voxel_type"
        if option.get("role") == "grid_only":
            converter = "grid"
        rows.append(f'(_keywords.{converter}, "{option["name"]}", {identifier(option["name"])})')
    listed = "[\n" + "".join(f"        {row},\n" for row in rows) + "    ]" if rows else "[]"
    return (
        f"    options: _keywords.Options = {listed}\n"
        f'    return apply_step("{identifier(step["name"])}", '
        f'"{step["name"]}", image, options, settings)'
    )


def function(step: Step) -> str:
    parameters = "".join(f"    {line},\n" for line in signature(step))
    head = f"def {identifier(step['name'])}(\n{parameters}) -> Kind:"
    return f"{head}\n{docstring(step)}\n{body(step)}\n"


def module(all_steps: list[Step]) -> str:
    steps = list(filter(has_function, all_steps))
    names = sorted(identifier(step["name"]) for step in steps)
    exports = "__all__ = [\n" + "".join(f'    "{name}",\n' for name in names) + "]\n"
    return "\n\n".join([f"{HEAD}\n{exports}", *map(function, steps)])
