"""Parts of a built-in model that are off by default, and how a subclass keeps clear of them."""

from collections.abc import Iterable
from typing import NamedTuple


class Effect(NamedTuple):
    """An effect that rests while its parameter `switch` is zero."""

    # The class variable by which the model's equations know whether it has the effect.
    flag: str
    switch: str
    # Its states and outputs.
    variables: tuple[str, ...]
    # The methods that carry it out.
    methods: tuple[str, ...] = ("outputs", "derivatives", "step")

    def is_redeclared_in(self, declared: Iterable[str]) -> bool:
        """Whether a subclass has variables of its own by these names, and so its own equations."""
        return not {self.switch, *self.variables}.isdisjoint(declared)

    def is_overridden_in(self, subclass: type, generic_step: object) -> bool:
        """Whether a subclass replaces one of the methods, and never calls the inherited one."""
        own = {name: vars(subclass).get(name) for name in self.methods}
        return any(
            method is not generic_step and name not in method.__code__.co_names
            for name, method in own.items()
            if method and hasattr(method, "__code__")
        )
