"""Takes a run's streams while it lasts, and writes its result files when it ends."""

import itertools
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, TextIO

from contactor_hil.fmus.errors import BadInputError

from ..master.failures import InvalidRunError
from ..master.run import Rows, Stream
from ..scenario.experiment import Experiment
from .envelope import Envelope
from .result import REPORT, SIGNALS, SUMMARY, Result
from .signal_files import CsvRecorder, MemoryRecorder, signals_when_asked

MOST_BYTES_IN_MEMORY = 2 << 30
# No number takes less room in a CSV file than a digit and a comma.
_LEAST_BYTES_PER_VALUE = 2


class Recording:
    """Without a folder the signals stay in memory. No file is touched before `open`."""

    def __init__(self, experiment: Experiment, folder: Path | None, report: bool) -> None:
        self._experiment, self._folder = experiment, folder
        self._names = [signal.name for signal in experiment.recorded]
        self._recorder: CsvRecorder | MemoryRecorder = MemoryRecorder(self._names)
        self._is_due = False
        self._check_room()
        every = experiment.record_every
        self.streams = [Stream(experiment.recorded, every, self._consume)]
        self.envelope = None
        if report:
            plotted = [signal for signals in experiment.plots.values() for signal in signals]
            self.envelope = Envelope(1 + len(plotted))
            self.streams.append(Stream(plotted, 1, self.envelope.consume))

    def _check_room(self) -> None:
        experiment, folder = self._experiment, self._folder
        values = ((experiment.stop or 0) // experiment.record_every + 1) * (1 + len(self._names))
        advice = "Record fewer signals or less often (`record`)"
        if folder is None and 8 * values > MOST_BYTES_IN_MEMORY:
            raise BadInputError(
                f"{values:.3g} values are more than a run keeps in memory. {advice}, or give `out`."
            )
        if folder is not None:
            existing = next(path for path in (folder, *folder.parents) if path.exists())
            if _LEAST_BYTES_PER_VALUE * values > shutil.disk_usage(existing).free:
                raise BadInputError(f"{values:.3g} values do not fit on the disk. {advice}.")

    def open(self) -> None:
        folder = self._folder
        if folder is None:
            return
        refuse_other_results(folder, "run")
        if any((folder / SIGNALS).resolve() == f.resolve() for f in self._experiment.draft.files):
            raise BadInputError(f"the results would overwrite the input table {folder / SIGNALS}")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # The summary goes first and comes last, so it never vouches for another run's files.
            for name in (SUMMARY, REPORT, SIGNALS):
                (folder / name).unlink(missing_ok=True)
            self._recorder = CsvRecorder(folder / SIGNALS, self._names)
        except OSError as error:
            raise BadInputError(f"cannot write to {folder}: {error.strerror}") from None
        except InvalidRunError as error:
            raise BadInputError(str(error)) from None

    def open_when_needed(self) -> None:
        """What the folder holds stays until there is something to put in its place."""
        self._is_due = True

    def open_if_due(self) -> None:
        if self._is_due:
            self.open()
            self._is_due = False

    def _consume(self, rows: Rows) -> None:
        self.open_if_due()
        self._recorder.consume(rows)

    def close(self) -> None:
        self._recorder.close()

    def conclude(self, summary: dict[str, Any], report_if_passed: bool) -> Result:
        folder = self._folder
        if isinstance(self._recorder, MemoryRecorder) or folder is None:
            assert isinstance(self._recorder, MemoryRecorder)
            return Result(summary, None, self._recorder.signals)
        try:
            write_summary(folder, summary)
            if self.envelope and (report_if_passed or summary["verdict"] != "passed"):
                from .report import render_report

                with whole_file(folder / REPORT) as stream:
                    stream.write(render_report(summary, self._experiment, self.envelope))
        except OSError as error:
            reason = summary["reason"] or f"cannot write to {folder}: {error.strerror}"
            if not (folder / SUMMARY).exists():
                summary.update(verdict="invalid", reason=reason)
            summary["notes"].append(f"Not all result files were written: {error.strerror}.")
        return Result(summary, folder, signals_when_asked(folder / SIGNALS))


@contextmanager
def whole_file(file: Path) -> Iterator[TextIO]:
    """The file appears only once all of it has been written."""
    draft = file.with_name(f".{file.name}.partial")
    try:
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            yield stream
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def refuse_other_results(folder: Path, kind: str) -> None:
    """A command replaces results of its own kind. Of any other it would leave a misleading half."""
    with suppress(OSError, ValueError, RecursionError, KeyError, TypeError, AttributeError):
        summary = json.loads((folder / SUMMARY).read_bytes())
        if (
            summary["format"]
            and summary["verdict"]
            and (found := summary.get("kind", "run")) != kind
        ):
            raise BadInputError(
                f"{folder} holds the results of a {found}, which would be overwritten; "
                "choose another --out"
            )


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    with whole_file(folder / SUMMARY) as stream:
        stream.write(json.dumps(summary, indent=2, allow_nan=False) + "\n")


def new_folder(parent: Path, name: str) -> Path:
    """Creates a folder that no other run has, even one that starts in the same second."""
    stem = f"{re.sub(r'[^0-9A-Za-z_.-]+', '_', name)[:100]}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in itertools.count(1):
        folder = parent / (stem if number == 1 else f"{stem}-{number}")
        try:
            parent.mkdir(parents=True, exist_ok=True)
            if not folder.exists():
                folder.mkdir()
                return folder
        except OSError as error:
            if not folder.exists():
                raise BadInputError(
                    f"cannot create {folder}: {error.strerror}; use --out"
                ) from None
    raise AssertionError
