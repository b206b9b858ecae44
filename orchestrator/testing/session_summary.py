"""Judges the requirements over a whole pytest session, as a campaign does over its cases."""

import json
from typing import Any

import pytest

# The property of a test's report that holds its results.
REQUIREMENTS = "chil_requirements"


class SessionSummary:
    """A pytest plugin that fails the session if no test has passed one of the requirements."""

    def __init__(self, is_asked_for: bool) -> None:
        self._is_asked_for = is_asked_for
        self._reported: list[tuple[str, str, bool]] = []
        self._entries: list[dict[str, Any]] = []
        self._gaps: list[str] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for name, text in report.user_properties if report.when != "teardown" else ():
            if name == REQUIREMENTS and isinstance(text, str):
                self._reported.append((text, report.nodeid, report.when == "call"))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(session.config, "workerinput") or session.config.option.collectonly:
            return
        if self._reported:
            from ..checks.coverage import Coverage, gaps

            coverage = Coverage()
            for text, test, has_run in self._reported:
                coverage.add(json.loads(text), test, has_run)
            self._entries = coverage.entries()
            self._gaps = list(gaps(self._entries, "test"))
        if self._is_asked_for and not self._entries:
            self._gaps = ["No test has used the fixture `contactor`, so no requirement was judged"]
        if self._gaps and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self._entries or self._gaps:
            terminalreporter.section("requirements")
        for entry in self._entries:
            counts = ", ".join(f"{n} {verdict}" for verdict, n in entry["counts"].items() if n)
            terminalreporter.line(f"{entry['id']}: {entry['verdict']} (tests: {counts})")
        for gap in self._gaps:
            terminalreporter.line(f"{gap}.", red=True)
