"""Units as instruments and tools spell them."""

import re

from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError

_WORDS = {
    "s": ("second", "seconds", "sec", "secs"),
    "V": ("volt", "volts"),
    "A": ("ampere", "amperes", "amp", "amps", "at", "a-turns", "ampere-turns"),
    "N": ("newton", "newtons"),
    "m": ("meter", "meters", "metre", "metres"),
    "H": ("henry", "henries"),
    "Wb": ("weber", "webers", "vs", "wb-turns"),
    "J": ("joule", "joules"),
    "W": ("watt", "watts"),
}
_PREFIXES = {"": 0, "k": 3, "c": -2, "m": -3, "u": -6, "µ": -6, "μ": -6, "n": -9, "p": -12}
# In lower case, since no contactor has megavolts. Those that then clash keep their case.
_KNOWN = {
    (prefix + word).lower(): (prefix, base)
    for base, words in _WORDS.items()
    for word in (base, *words)
    for prefix in _PREFIXES
    if prefix + word not in ("pA", "nm", "pat", "cat", "mat") and (prefix != "c" or base == "m")
}
# No two parts of a pattern can share a run of spaces, which would take quadratic time.
_HEADING = re.compile(r"(.*\S|)(\s*+)(?:\[([^\[\]]*+)\]|\(([^()]*+)\))")
# As in `t/ms`, `Time in ms` and `time_ms`.
_MARKED = {
    "/": re.compile(r"([^/]*[^/\s])\s*+/\s*+(.+)"),
    "in": re.compile(r"(.*\S)\s++in\s++(.+)", re.IGNORECASE),
    "_": re.compile(r"(.+)_(.+)"),
}


def spelled_unit(text: str) -> str | None:
    """As chil spells it: empty for no unit, and None if the text is no unit."""
    text = text.strip().strip("[]()").strip()
    if text in ("", "-", "1"):
        return ""
    if text != "h" and (found := _KNOWN.get(text.lower())):
        return "".join(found)
    try:
        units.parse(text)
    except BadInputError:
        return None
    return text


def split_brackets(heading: str) -> tuple[str, str]:
    found = _HEADING.fullmatch(heading)
    return (found[1], (found[3] or found[4] or "").strip()) if found else (heading, "")


def split_time(heading: str) -> tuple[str, str, str]:
    """The name, the unit as written, and the mark between them if the unit has no brackets."""
    for mark, pattern in _MARKED.items():
        if (found := pattern.fullmatch(heading)) and is_time_unit(found[2]):
            return found[1], found[2], mark
    return *split_brackets(heading), ""


def split_unit(heading: str, mark: str = "") -> tuple[str, str]:
    """`force [kN]` and `force (kN)` give a name and a unit. `x[1]` and `der(s)` are names.

    Names may hold a slash or an underscore, so these count only as the `mark` that the time has.
    """
    found = _MARKED[mark].fullmatch(heading) if mark else None
    if found and (unit := spelled_unit(found[2])):
        # `phase_a` and `force_min` are names.
        is_name = found[2].lower() not in _KNOWN or found[2] in ("a", "n", "at", "h")
        if mark != "_" or not is_name:
            return found[1], unit
    found, (name, inside) = _HEADING.fullmatch(heading), split_brackets(heading)
    if not found or not name or name.endswith("der") or (inside[:1].isdigit() and not found[2]):
        return heading, ""
    unit = spelled_unit(inside)
    return (heading, "") if unit is None else (name, unit)


def without_prefix(unit: str) -> tuple[str, int]:
    """The unit, and the power of ten that its values must be multiplied by."""
    first, slash, rest = unit.partition("/")
    prefix, base = _KNOWN.get(first.lower(), ("", first))
    return (base + slash + rest, _PREFIXES[prefix]) if prefix + base == first else (unit, 0)


def is_time_unit(text: str) -> bool:
    unit = text.strip().strip("[]()").lower()
    return unit in ("min", "h") or _KNOWN.get(unit, ("", ""))[1] == "s"
