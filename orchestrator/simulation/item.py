"""The value of an enumeration, as a program reads it from a run."""

from collections.abc import Mapping
from typing import Self

from contactor_hil.fmus.errors import BadInputError, unknown


class Item(int):
    """A whole number that also equals its name.

    A comparison with any other text raises, so that `!=` cannot hold because of a misspelling.
    """

    _items: Mapping[str, int]

    def __new__(cls, value: int, items: Mapping[str, int]) -> Self:
        item = super().__new__(cls, value)
        item._items = items
        return item

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, str):
            return int(self) == other
        if other not in self._items:
            raise BadInputError(unknown("item", other, self._items))
        return int(self) == self._items[other]

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(int(self))

    def __repr__(self) -> str:
        return next((name for name, value in self._items.items() if value == self), str(self))

    def __str__(self) -> str:
        return str(int(self))

    def __reduce__(self) -> tuple[type[int], tuple[int]]:
        return int, (int(self),)
