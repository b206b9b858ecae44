"""Finds what changed between two campaigns, case by case."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from contactor_hil.fmus.errors import BadInputError
from contactor_hil.fmus.writing import whole_file

from ..results.folders import REPORT, refuse_other_results, write_summary
from ..results.summary import FORMAT
from ..simulation.options import File
from .running import Record
from .stored import Campaign, load_campaign, replay_command


@dataclass
class _Shift:
    """How far one metric moved, over the cases that have it in both campaigns."""

    unit: str
    cases: int = 0
    changed: int = 0
    mean: float = 0.0
    largest: float = 0.0
    largest_in: str | None = None

    def add(self, before: float, after: float, name: str) -> None:
        self.cases += 1
        self.changed += not math.isclose(before, after, rel_tol=1e-6, abs_tol=1e-12)
        self.mean += (after - before - self.mean) / self.cases
        if abs(after - before) > abs(self.largest):
            self.largest, self.largest_in = after - before, name


def _key(record: Record) -> tuple[str, str, str]:
    """Return what identifies a case across campaigns. Samples must also have the same values."""
    sample = record["name"].rpartition("sample ")[2] if "sample " in record["name"] else ""
    return record["suite"], record["group"], repr(sorted(record["values"].items())) + sample


def compare_campaigns(before: File, after: File, *, out: File | None = None) -> dict[str, Any]:
    """Compare two folders of `chil test` or `chil sweep`, as `chil compare` does."""
    old, new = load_campaign(before), load_campaign(after)
    earlier = {_key(record): (record["verdict"], record["metrics"]) for record in old.cases()}
    changes: dict[str, list[dict[str, Any]]] = {"broken": [], "fixed": [], "changed": []}
    shifts: dict[tuple[str, str], _Shift] = {}
    units = {
        (g["suite"], g["name"]): {**new.summary["units"], **g["measures"]}
        for g in new.summary["groups"]
    }
    matched = added = 0
    for record in new.cases():
        if (found := earlier.pop(_key(record), None)) is None:
            added += 1
            continue
        matched += 1
        verdict, metrics = found
        if verdict != record["verdict"]:
            kind = (
                "broken"
                if verdict == "passed"
                else "fixed"
                if record["verdict"] == "passed"
                else "changed"
            )
            about = {key: record[key] for key in ("number", "suite", "name", "reason")}
            changes[kind].append(
                {
                    **about,
                    "before": verdict,
                    "after": record["verdict"],
                    "replay": replay_command(new.summary, record),
                }
            )
        for name, value in record["metrics"].items():
            if value is not None and metrics.get(name) is not None:
                title = f"threshold of {record['group']}" if name == "threshold" else name
                shift = shifts.setdefault(
                    (title, unit := units[record["suite"], record["group"]][name]), _Shift(unit)
                )
                shift.add(metrics[name], value, record["name"])
    if not matched:
        raise BadInputError(f"{before} and {after} have no case in common")
    comparison = {
        "format": FORMAT,
        "kind": "comparison of campaigns",
        "verdict": "failed"
        if changes["broken"]
        else "invalid"
        if new.summary["counts"]["not run"]
        else "passed",
        "before": _about(old),
        "after": _about(new),
        "counts": {"in both": matched, "only before": len(earlier), "only after": added},
        **changes,
        "metrics": {title: asdict(shift) for (title, _), shift in shifts.items() if shift.changed},
    }
    if out is not None:
        _write(comparison, Path(out), (old.folder, new.folder))
    return comparison


def _about(campaign: Campaign) -> dict[str, Any]:
    return {
        "folder": str(campaign.folder),
        **{key: campaign.summary[key] for key in ("name", "command", "counts")},
    }


def _write(comparison: dict[str, Any], folder: Path, compared: tuple[Path, ...]) -> None:
    from ..results.page import render_page

    if folder.resolve() in map(Path.resolve, compared):
        raise BadInputError(f"the comparison would overwrite the results in {folder}")
    refuse_other_results(folder, comparison["kind"])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with whole_file(folder / REPORT) as stream:
            stream.write(
                render_page("campaigns/comparison.html.jinja", "What changed", (), found=comparison)
            )
        write_summary(folder, comparison)
    except OSError as error:
        raise BadInputError(f"cannot write to {folder}: {error.strerror}") from None
