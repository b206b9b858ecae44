"""Splits a column's heading into a name and a unit. The unit stays as it was written."""

import re
from collections.abc import Sequence

from contactor_hil.fmus import units

# No two parts of a pattern can share a run of spaces, which would take quadratic time.
_HEADING = re.compile(r"(.*\S|)(\s*+)(?:\[([^\[\]]*+)\]|\(([^()]*+)\))")
# As in `t/ms`, `Time in ms` and `time_ms`.
_MARKED = {
    "/": re.compile(r"([^/]*[^/\s])\s*+/\s*+(.+)"),
    "in": re.compile(r"(?:(.*\S)\s++|)in\s++(.+)", re.IGNORECASE),
    "_": re.compile(r"(.+)_(.+)"),
}
# A unit with a factor or a remark that cannot be applied, such as `x10 mA` or `mVpp`.
_ALTERED_UNIT = re.compile(r"(?:[x*]?[\d.,]++\s*+)?[kmuµM]?(?:[VAN]|OHM)(?:pp|pk|p-p)?")
_TIME = "time|zeit|temps|tiempo|tempo|tid|čas|czas|時間|时间"
_TIME_NAME = re.compile(
    rf"(?:{_TIME})(?:[ _.-]?(?:ch ?)?\d+)?|ch ?\d+[ _]time"
    r"|(?:date|elapsed|rel\.?|relative)[ _/]?time"
    r"|time ?stamps?|x-axis|x_value|seconds?|tout",
    re.IGNORECASE,
)


def says_time(name: str, unit: str) -> bool:
    """Whether a heading means a time axis, wherever it stands."""
    return bool(
        _TIME_NAME.fullmatch(name) or (re.fullmatch(r"t_?\d*", name) and units.is_time(unit))
    )


def time_columns(columns: Sequence[tuple[str, str]], first: int = 0) -> list[int]:
    """Returns the indices of those names and units that stand for a time. They count from `first`.

    A weaker sign counts only in the first column, and only if no name says time.
    """
    found = [k for k, column in enumerate(columns, start=first) if says_time(*column)]
    if found or first or not columns:
        return found
    name, unit = columns[0]
    if name.lower() in ("t", "x"):
        return [0] * (not unit or units.is_time(unit))
    if ("t", "") in columns and units.is_time(unit):
        return [columns.index(("t", ""))]
    if name == "min" and ("max", "") in columns:
        return []
    # Without a name that says time, a capital H is the henry, and a name with a dot a variable's.
    return [0] * (units.is_time(unit or name) and (unit or name) != "H" and "." not in name[:-1])


def split_brackets(heading: str) -> tuple[str, str]:
    """Returns the text before a closing pair of brackets, and the text inside them."""
    found = _HEADING.fullmatch(heading)
    return (
        (found[1], (found[3] or found[4] or "").strip().removeprefix("in "))
        if found
        else (heading, "")
    )


def split_time(heading: str) -> tuple[str, str, str]:
    """Returns the name, the unit, and the mark between them if the unit has no brackets."""
    for mark, pattern in _MARKED.items():
        if (found := pattern.fullmatch(heading)) and units.is_time(found[2]):
            return found[1] or "", found[2], mark
    return *split_brackets(heading), ""


def split_unit(heading: str, mark: str = "") -> tuple[str, str]:
    """Splits `force [kN]` or `force (kN)` into name and unit. `x[1]` and `der(s)` are only names.

    Names may hold a slash or an underscore, so these count only as the `mark` that the time has.
    """
    found = _MARKED[mark].fullmatch(heading) if mark else None
    if found and units.spelled(found[2]):
        # `phase_a` and `force_min` are names.
        is_name = not units.is_common(found[2]) or found[2] in ("a", "n", "at", "h")
        if mark != "_" or not is_name:
            return found[1] or "", found[2]
    found, (name, inside) = _HEADING.fullmatch(heading), split_brackets(heading)
    if not found or not name or name.endswith("der") or (inside[:1].isdigit() and not found[2]):
        return heading, ""
    if (unit := units.spelled(inside)) is None:
        return (name, inside) if _ALTERED_UNIT.fullmatch(inside) else (heading, "")
    return name, inside if unit else ""


def distinct_units(*written: str) -> list[str]:
    """Returns the first spelling of each unit among these."""
    spellings = {units.spelled(t) or t: t for t in written[::-1] if units.spelled(t) != ""}
    return list(spellings.values())[::-1]


def split_any(heading: str, mark: str = "") -> tuple[str, str]:
    """Splits as `split_unit` does, and a time's heading in any of its ways."""
    name, unit, _ = split_time(heading)
    return (name, unit) if unit and says_time(name, unit) else split_unit(heading, mark)


def mark_of(headings: Sequence[str]) -> str:
    """Returns the mark that stands between the time's name and its unit, if any does."""
    found = map(split_time, headings)
    return next((m for name, unit, m in found if m and time_columns([(name, unit)])), "")
