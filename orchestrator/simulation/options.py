"""What a user chooses for a run, beside its scenario."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Self

from ..files.quantities import Value
from ..scenario.benches import use_bench
from ..scenario.draft import Draft
from ..scenario.reading import apply_overrides, read_draft

File = str | PathLike[str]


@dataclass(frozen=True)
class Options:
    """The options that the commands share. Each value is text, as on a command line."""

    set: Mapping[str, str] = field(default_factory=dict)
    use: Mapping[str, str] = field(default_factory=dict)
    step: str | None = None
    stop: str | None = None
    realtime: bool = False
    bench: str | None = None
    contactor: str | None = None

    @classmethod
    def given(
        cls,
        set: Mapping[str, Value] | None = None,
        use: Mapping[str, File] | None = None,
        step: float | str | None = None,
        stop: float | str | None = None,
        realtime: bool = False,
        bench: File | None = None,
        contactor: File | None = None,
    ) -> Self:
        """From the arguments of a public function, which may be numbers and paths."""
        return cls(
            set={name: str(value) for name, value in (set or {}).items()},
            use={name: fspath(source) for name, source in (use or {}).items()},
            step=None if step is None else str(step),
            stop=None if stop is None else str(stop),
            realtime=realtime,
            bench=None if bench is None else fspath(bench),
            contactor=None if contactor is None else fspath(contactor),
        )

    def read(self, scenario: File) -> Draft:
        """Reads a scenario, and applies these options to it."""
        draft = read_draft(fspath(scenario), self.contactor)
        times = {"step": self.step, "stop": self.stop}
        apply_overrides(
            draft, self.use, self.set, {n: t for n, t in times.items() if t is not None}
        )
        draft.is_realtime = self.realtime
        if self.bench is not None:
            use_bench(draft, self.bench)
        return draft

    def words(self) -> list[str]:
        """These options as a command line has them."""
        words: list[str] = []
        for option, pairs in (("--use", self.use), ("--set", self.set)):
            words += (word for name, value in pairs.items() for word in (option, f"{name}={value}"))
        for option in ("contactor", "step", "stop", "bench"):
            words += (f"--{option}", value) if (value := getattr(self, option)) else ()
        return words + ["--realtime"] * self.realtime
