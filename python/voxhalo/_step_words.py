"""What the words of a chain say about its images, which must be known before they are converted."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from ._native import Role, StepKind, StepWord

Words = str | tuple[str, ...]  # text, or its words

# A comment or a word of text. A backslash at the end of a line belongs to neither.
_TOKEN = re.compile(r"""#[^\r\n]*|(?P<word>(?:'[^']*'|"[^"]*"|\\(?![ \t]*[\r\n])|[^\s\\'"])+)""")
_QUOTED = re.compile(r"""(['"])(.*?)\1""")
_NUMBERS = re.compile(r"[^=]+=[-+.,\de]+")  # an option whose value is only numbers
_STEPS_THAT_PASS_LABELS_ON = {"as", "crop", "pad", "reorient", "resample"}


class Usage(NamedTuple):
    roles: Mapping[str, Role]  # of the images that are named, by their name without the @
    is_exact: bool  # whether a step needs the metadata and the unrounded values
    input_role: Role  # labels if the first step measures them, or tells one from another
    targets: frozenset[str]  # what `resample` takes as --like: each is a file or an @name
    resamples: bool
    takes_scores: bool  # whether the input goes only into `argmax`, perhaps through `resample`


def _unquoted(token: str) -> str:
    return _QUOTED.sub(r"\2", token)


def read_words(steps: Words) -> Iterator[tuple[StepWord, str]]:
    """Yields each word with the library's reader, which then describes that word."""
    if isinstance(steps, str):
        steps = tuple(_unquoted(token) for token in _TOKEN.findall(steps) if token)
    reader = StepWord()
    for text in steps:
        reader.read(text)
        yield reader, text


def replace_words(steps: Words, words: list[str]) -> Words:
    """Text keeps its comments and lines, so that the library's messages still fit it."""
    if not isinstance(steps, str):
        return tuple(words)
    remaining = iter(words)

    def replace(token: re.Match[str]) -> str:
        if not token["word"]:
            return token[0]
        word = next(remaining)
        return token[0] if word == _unquoted(token[0]) else shlex.quote(word)

    return _TOKEN.sub(replace, steps)


def with_files(steps: Words, files: Mapping[str, str]) -> Words:
    """Puts files in the place of the options' values that name them as @name."""
    words = []
    for word, text in read_words(steps):
        value = text[word.value_at :]
        if word.is_value and word.image_role and value.startswith("@"):
            text = text[: word.value_at] + files.get(value[1:], value)
        words.append(text)
    return replace_words(steps, words)


@lru_cache
def usage_of(steps: Words) -> Usage:
    kinds: list[StepKind | None] = []
    name, input_role = "", Role.values
    uses = defaultdict(list)
    is_exact = may_read_input = False
    step, targets = "", set()
    outline = []  # the names of the steps, with `resample --argmax` as two
    for word, text in read_words(steps):
        if word.is_step:
            step = text.lower()
            outline.append(step)
            # A preview shows the input, and a recipe's file may name it.
            may_read_input |= word.step_kind in (StepKind.recipe, StepKind.write) and step != "save"
        elif word.option_name == "argmax":
            outline.append("argmax")
        is_first = set(outline[:-1]) <= _STEPS_THAT_PASS_LABELS_ON
        if is_first and (step in ("select", "relabel", "mesh") or word.option_name == "per-label"):
            input_role = Role.labels
        is_exact |= word.rounds_stored_values or word.step_kind in (StepKind.write, StepKind.table)
        if word.is_step and word.step_kind is not StepKind.naming:
            kinds.append(word.step_kind)
            input_role = Role.labels if kinds == [StepKind.table] else input_role
        value = text[word.value_at :]
        if word.is_operand or (word.is_value and word.image_role):
            name = value.removeprefix("@")
            uses[name].append(word.image_role or Role.labels)
            if step == "resample":
                targets.add(value)
        elif (word.option_name, value.lower()) == ("kind", "images") and uses[name]:
            uses[name][-1] = Role.values  # `compare` then takes both images as values.
            input_role = Role.values if len(kinds) == 1 else input_role
    # The steps of a recipe are not seen here, and may need the voxels of any image.
    roles = {name: _strictest(found, StepKind.recipe in kinds) for name, found in uses.items()}
    may_read_input |= roles.get("input", Role.grid_only) is not Role.grid_only
    begins_with_argmax = outline[:1] == ["argmax"] or outline[:2] == ["resample", "argmax"]
    return Usage(
        roles,
        is_exact,
        input_role,
        frozenset(targets),
        resamples="resample" in outline,
        takes_scores=begins_with_argmax and not may_read_input,
    )


def usage_of_step(words: tuple[str, ...]) -> Usage:
    """For a step's function. Its numbers often change, and say nothing about its images."""
    return usage_of(tuple([w[: w.index("=") + 1] if _NUMBERS.fullmatch(w) else w for w in words]))


def _strictest(roles: list[Role], needs_voxels: bool) -> Role:
    if Role.labels in roles:
        return Role.labels
    return Role.grid_only if set(roles) == {Role.grid_only} and not needs_voxels else Role.values
