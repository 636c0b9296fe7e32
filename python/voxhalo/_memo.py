"""Keeps what calls work out from their arguments, since that can take longer than a small step."""

from typing import TypeVar

Value = TypeVar("Value")

_MOST_ENTRIES = 256


class Memo(dict[bytes | None, Value]):
    """Its keys come from `_native.key_of`. Nothing is kept under None."""

    def keep(self, key: bytes | None, value: Value) -> Value:
        if key is not None:
            if len(self) >= _MOST_ENTRIES:
                self.clear()  # Unlike dropping the oldest entry, this needs no lock.
            self[key] = value
        return value
