"""Which objects are masks or labels that a step has made.

A bare array has no place for such a mark, so results of every kind are known by their identity.
"""

import weakref
from typing import Any

from . import _native


class Mark(weakref.ref[Any]):
    """It is a weak reference to the result, so that it can be removed when the result goes."""

    __slots__ = ("content", "holds_components", "identity")
    content: _native.Content
    # The labels only number the parts of one mask, so mask steps take them.
    holds_components: bool
    identity: int


_marks: dict[int, Mark] = {}


def _forget(mark: Mark, marks: dict[int, Mark] = _marks) -> None:
    """A result may outlive this module's globals when Python exits."""
    marks.pop(mark.identity, None)


def mark(result: object, content: _native.Content, holds_components: bool) -> None:
    made = Mark(result, _forget)
    made.content, made.holds_components, made.identity = content, holds_components, id(result)
    _marks[made.identity] = made


def mark_of(given: object) -> Mark | None:
    return _marks.get(id(given))
