"""Tells whether an unfinished campaign had the same inputs, so that it can be resumed."""

from pathlib import Path

from contactor_hil.fmus import cache
from contactor_hil.fmus.sources import folder_digest

from .cases import Cases


def fingerprint(cases: Cases) -> str:
    """Return a digest of all that decides the results. Files count by content, not by path."""
    choices = [
        (
            g.suite,
            g.name,
            g.scenario.is_realtime,
            [(k.target, c.text.value) for k, c in g.fixed],
            {name: text.value for name, text in g.scenario.options.items()},
            {name: part.source.name for name, part in g.scenario.components.items()},
        )
        for g in cases.groups
    ]
    command = repr((choices, [suite.rated for suite in cases.suites]))
    files = (file.read_bytes() for suite in cases.suites for file in suite.files)
    fmus = sorted(fmu.folder.name for fmu in cases.groups[0].built.values())
    return cache.digest(folder_digest(Path(__file__).parent.parent), command, *files, *fmus)
