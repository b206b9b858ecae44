"""Takes a run's streams while it lasts, and writes its result files when it ends."""

import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from contactor_hil.fmus.errors import BadInputError
from contactor_hil.fmus.writing import whole_file

from ..checks.findings import Findings
from ..master.failures import InvalidRunError
from ..master.streams import Rows, Stream
from ..scenario.experiment import Experiment
from .code_coverage import CodeCoverage, remove_coverage
from .envelope import Envelope
from .explaining import report_signals
from .folders import FIRMWARE_LOG, NVM, REPORT, SIGNALS, SUMMARY, claimed, write_summary
from .outcome import Outcome
from .signal_files import CsvRecorder, MemoryRecorder, signals_when_asked
from .summary import Json, summary_of

MOST_BYTES_IN_MEMORY = 2 << 30
# No number takes less room in a CSV file than a digit and a comma.
_LEAST_BYTES_PER_VALUE = 2


class Recording:
    """Stores a run's signals in a folder, or else in memory. No result is touched before `open`."""

    def __init__(self, experiment: Experiment, folder: Path | None, report: bool) -> None:
        self._experiment, self._folder = experiment, folder
        self._names = [signal.name for signal in experiment.recorded]
        self._recorder: CsvRecorder | MemoryRecorder = MemoryRecorder(self._names)
        self._is_due, self._claim = False, ExitStack()
        self._check_room()
        every = experiment.record_every
        self.streams = [Stream(experiment.recorded, every, self._consume)]
        self._envelope = None
        if report:
            plotted = report_signals(experiment)
            self._envelope = Envelope(1 + len(plotted))
            self.streams.append(Stream(plotted, 1, self._envelope.consume))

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

    def claim(self) -> None:
        """Keep other commands out of the folder, until `release`."""
        if self._folder is not None:
            self._claim.enter_context(claimed(self._folder, "run"))

    def release(self) -> None:
        self._claim.close()

    def open(self) -> None:
        folder = self._folder
        if folder is None:
            return
        if any(
            (folder / SIGNALS).resolve() == f.resolve() for f in self._experiment.scenario.files
        ):
            raise BadInputError(f"the results would overwrite the input table {folder / SIGNALS}")
        try:
            remove_coverage(folder / SUMMARY)
            # The summary goes first and comes last, so it never vouches for another run's files.
            for name in (SUMMARY, REPORT, SIGNALS, FIRMWARE_LOG, NVM):
                (folder / name).unlink(missing_ok=True)
            self._recorder = CsvRecorder(folder / SIGNALS, self._names)
        except OSError as error:
            raise BadInputError(f"cannot write to {folder}: {error.strerror}") from None
        except InvalidRunError as error:
            raise BadInputError(str(error)) from None

    def open_when_needed(self) -> None:
        """Put off `open` until there is something to write, so older results stay until then."""
        self._is_due = True

    def open_if_due(self) -> None:
        if self._is_due:
            self.open()
            self._is_due = False

    def _consume(self, rows: Rows) -> None:
        self.open_if_due()
        self._recorder.consume(rows)

    def so_far(self, name: str) -> Rows:
        """The rows of time and one recorded signal that have arrived."""
        if name not in self._names:
            raise BadInputError(
                f"{name} is not recorded, so it has no history. Name it under `record` in the "
                f"scenario, or mark the test with contactor(record={{'signals': [{name!r}]}})"
            )
        return self._recorder.so_far(1 + self._names.index(name))

    def close(self) -> None:
        self._recorder.close()

    def conclude(self, findings: Findings, provenance: Json, report_if_passed: bool) -> Outcome:
        folder, envelope = self._folder, self._envelope
        if isinstance(self._recorder, MemoryRecorder) or folder is None:
            assert isinstance(self._recorder, MemoryRecorder)
            return Outcome(findings, provenance, None, self._recorder.signals, envelope)
        try:
            if record := findings.firmware.record:
                for name, content in ((FIRMWARE_LOG, record.log.encode()), (NVM, record.nvm)):
                    if content:
                        (folder / name).write_bytes(content)
            if reached := findings.firmware.reached:
                CodeCoverage(self._experiment.built, [reached]).write(folder)
            write_summary(folder, summary_of(findings, provenance))
            if envelope and (report_if_passed or findings.verdict != "passed"):
                from .report import render_report

                with whole_file(folder / REPORT) as stream:
                    stream.write(render_report(findings, provenance, envelope))
        except OSError as error:
            note = f"Not all result files were written: {error.strerror}."
            findings = replace(findings, notes=[*findings.notes, note])
            if not (findings.reason or (folder / SUMMARY).exists()):
                findings = replace(findings, reason=f"cannot write to {folder}: {error.strerror}")
        return Outcome(findings, provenance, folder, signals_when_asked(folder / SIGNALS), envelope)
