"""Bounds for floats that are coarser than float32.

The library rounds a bound to float32, so that a voxel of 0.7 meets `--lower 0.7`. It never learns
that the voxels were float16, where 0.7 is another number. So this module rounds such bounds itself.
"""

import math
from collections.abc import Callable

from ._native import StepKind
from ._step_words import Words, read_words, replace_words

_BOUNDS = ("lower", "upper", "low", "high")
_STEPS_THAT_KEEP_VALUES = ("median", "nan", "clip", "mask", "crop", "pad", "reorient")


def _round_text(text: str, rounded: Callable[[float], float]) -> str:
    try:
        bound = rounded(float(text))
    except ValueError:
        return text  # The library will refuse it.
    return repr(bound) if math.isfinite(bound) else text


def with_rounded_bounds(steps: Words, rounded: Callable[[float], float]) -> Words:
    """Rounds the bounds of each step whose image still has the input's values."""
    coarse_names = {"input"}
    takes_coarse = gives_coarse = True  # of the step that is being read
    words = []
    for word, text in read_words(steps):
        if word.is_step:
            takes_coarse = gives_coarse
            if word.step_kind in (StepKind.image, StepKind.recipe):
                gives_coarse = takes_coarse and text.lower() in _STEPS_THAT_KEEP_VALUES
        elif word.option_name == "argmax":
            takes_coarse = gives_coarse = False
        elif word.is_value and word.option_name == "interpolation":
            gives_coarse = takes_coarse and text[word.value_at :].lower() in ("nearest", "labels")
        elif word.is_operand and word.step_kind is StepKind.naming:
            (coarse_names.add if takes_coarse else coarse_names.discard)(text.removeprefix("@"))
        elif word.is_operand and word.step_kind is StepKind.recall:
            gives_coarse = text.removeprefix("@") in coarse_names
        elif word.is_value and word.option_name in _BOUNDS and takes_coarse:
            text = text[: word.value_at] + _round_text(text[word.value_at :], rounded)
        words.append(text)
    return replace_words(steps, words)
