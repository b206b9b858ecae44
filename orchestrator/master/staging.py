"""Gives a run its own copy of other tools' FMUs, so that what they write reaches no other run."""

import shutil
import sys
from pathlib import Path

from contactor_hil.fmus import cache, companions
from contactor_hil.fmus.errors import BadInputError

from ..scenario.components import Component
from .plan import Location


class Stage:
    """The copies of one run. Components with the same FMU share one."""

    def __init__(self, components: list[Component]) -> None:
        foreign = [c for c in components if c.source.is_archive and not c.fmu.is_ours]
        if sys.platform != "linux":
            companions.refuse_clashing_libraries((c.name, c.library) for c in foreign)
        self._locations: dict[Path, Location] = {}
        try:
            self._folder = cache.scratch_folder() if foreign else None
            for component in foreign:
                if component.library not in self._locations:
                    self._locations[component.library] = self._copy(component)
        except OSError as error:
            raise BadInputError(f"cannot copy an FMU within the cache: {error}") from None

    def _copy(self, component: Component) -> Location:
        assert self._folder is not None
        source, library = component.fmu.folder, component.library
        copy = Path(self._folder.name, str(len(self._locations)))
        shutil.copytree(
            source, copy, ignore=lambda at, _: {"sources"} if Path(at) == source else ()
        )
        if not library.is_relative_to(source):
            return Location(library, copy / "resources")
        library = copy / library.relative_to(source)
        first = companions.separated(library, source.name) if sys.platform == "linux" else []
        return Location(library, copy / "resources", first)

    def locate(self, component: Component) -> Location:
        in_place = Location(component.library, component.fmu.folder / "resources")
        return self._locations.get(component.library, in_place)

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()
