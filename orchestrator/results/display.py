"""Numbers and rows as people read them, for the terminal and the report alike."""

from typing import Any, NamedTuple

from ..product.metrics import METRICS

# A check that passes by less than this share of its limit is flagged.
_NEAR = 0.05


class Row(NamedTuple):
    name: str
    value: str
    limits: str
    margin: str
    # passed, near limit, failed, or empty where nothing is expected
    status: str
    note: str


def formatted(value: float | None, unit: str) -> str:
    if value is None:
        return "-"
    if unit in ("s", "m") and 0 < abs(value) < 1e-3:
        value, unit = 1e6 * value, "u" + unit
    elif unit in ("s", "m") and abs(value) < 1:
        value, unit = 1e3 * value, "m" + unit
    number = f"{value:.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    return number if unit in ("", "1") else f"{number} {unit}"


def metric_rows(summary: dict[str, Any]) -> list[Row]:
    checks = summary["checks"]
    rows: list[Row] = []
    for name, value in summary["metrics"].items():
        if own := [check for check in checks if check["name"] == name]:
            rows += (_check_row(check, len(summary["operations"]) > 2) for check in own)
        elif summary["operations"]:
            rows.append(Row(name, formatted(value, summary["units"][name]), "", "", "", ""))
    return rows + [_check_row(c, True) for c in checks if c["name"] not in summary["metrics"]]


def limits_of(check: dict[str, Any]) -> str:
    low, high = (formatted(check[side], check["unit"]) for side in ("min", "max"))
    if low == high:
        return "" if low == "-" else low
    return f"<= {high}" if low == "-" else f">= {low}" if high == "-" else f"{low} to {high}"


def relative_margin(check: dict[str, Any]) -> float | None:
    """None for flags and counts, which are at their limit when all is well."""
    if check["margin"] is None or check["unit"] in ("", "1"):
        return None
    return float(check["margin"] / max(abs(check["value"]), 1e-100))


def check_line(check: dict[str, Any]) -> str:
    """Signal, time, value and limit, in one sentence."""
    if check["value"] is None and not limits_of(check):
        return str(check["note"])
    value = (
        "has no value"
        if check["value"] is None
        else f"is {formatted(check['value'], check['unit'])}"
    )
    when = "after the command at" if check["name"] in METRICS else "at"
    time = "" if check["time"] is None else f" {when} {check['time']:.9g} s"
    limits = f", and must be {limits_of(check)}" if limits_of(check) else ""
    return f"{check['name']} {value}{time}{limits}" + (
        f" ({check['note']})" if check["note"] else ""
    )


def _check_row(check: dict[str, Any], show_time: bool) -> Row:
    unit, margin, limits = check["unit"], check["margin"], limits_of(check)
    status = "passed" if check["passed"] else "failed"
    if check["passed"] and (share := relative_margin(check)) is not None and share < _NEAR:
        status = "near limit"
    notes = [check["note"]]
    if show_time and check["time"] is not None and status != "passed":
        notes.append(f"at {check['time']:.9g} s")
    value = formatted(check["value"], unit)
    note = "; ".join(filter(None, notes))
    return Row(check["name"], value, limits, formatted(margin, unit), status, note)


TIMING_HEADINGS = ("Time per step", "Mean", "p50", "p90", "p99", "p99.9", "Worst")


def timing_rows(realtime: dict[str, Any]) -> list[tuple[str, ...]]:
    compute = "compute, without driver and waits" if realtime.get("driver") else "compute"
    parts = {f"  {name}": cost for name, cost in realtime.get("components", {}).items()}
    measures = {compute: realtime.get("compute"), **parts, "driver": realtime.get("driver")}
    keys = [heading.lower() for heading in TIMING_HEADINGS[1:]]
    return [
        (name, *(formatted(found[key], "s") if key in found else "" for key in keys))
        for name, found in {"lateness": realtime["lateness"], **measures}.items()
        if found
    ]


def pacing_line(realtime: dict[str, Any]) -> str:
    clocks = {"host": "the host's clock", "bench": "the bench", "virtual": "virtual time"}
    line = (
        f"Paced by {clocks[realtime['clock']]}: {realtime['overruns']} of {realtime['steps']} "
        f"steps overran, and the budget is {realtime['overruns_allowed']}."
    )
    if granted := realtime["granted"]:
        memory = "locked memory" if granted["locked_memory"] else "no locked memory"
        core = "no core of its own" if granted["core"] is None else f"core {granted['core']}"
        line += f" Granted: {granted['priority']} priority, {memory}, {core}."
    return line


def verdict_line(summary: dict[str, Any]) -> str:
    mark = " (virtual bench)" if summary["bench"] and summary["bench"]["virtual"] else ""
    return _outcome(summary) + mark


def _outcome(summary: dict[str, Any]) -> str:
    total = len(summary["checks"])
    failed = sum(not check["passed"] for check in summary["checks"])
    if summary["verdict"] == "invalid":
        return str(summary["reason"])
    if not total:
        return "the scenario expects nothing, so nothing was checked"
    return f"{failed} of {total} checks failed" if failed else f"{total} of {total} checks met"
