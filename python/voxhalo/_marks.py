"""Which objects are masks or labels that a step has made.

A bare array has no place for such a mark, so results of every kind are known by their identity.
"""

import weakref
from typing import NamedTuple

from ._source import Content


class Mark(NamedTuple):
    content: Content
    # The labels only number the parts of one mask, so mask steps take them.
    holds_components: bool
    reference: object  # a weak one, which removes the mark when the result goes


_marks: dict[int, Mark] = {}


def mark(result: object, content: Content, holds_components: bool) -> None:
    identity, forget = id(result), _marks.pop
    reference = weakref.ref(result, lambda _: forget(identity, None))
    _marks[identity] = Mark(content, holds_components, reference)


def mark_of(given: object) -> Mark | None:
    return _marks.get(id(given))
