"""Adds up how each requirement fared over many runs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

VERDICTS = ("passed", "failed", "unexercised", "undecided")
Json = dict[str, Any]


class Coverage:
    """A requirement must pass in at least one run, and fail in none."""

    def __init__(self) -> None:
        self._totals: dict[str, Json] = {}

    def expect(self, id: str, text: str, optional: bool) -> Json:
        """Makes a requirement count, even if no run reports on it."""
        empty = dict.fromkeys(("margin", "relative_margin", "time", "response_time", "worst"))
        about = {
            "id": id,
            "text": text,
            "optional": optional,
            "triggers": 0,
            "unit": "",
            "note": "",
        }
        return self._totals.setdefault(id, {**about, **empty, "counts": Counter()})

    def add(self, results: Iterable[Mapping[str, Any]], run: int | str, is_valid: bool) -> None:
        """Takes one run's results as summary.json has them. An invalid run proves nothing."""
        for result in results:
            total = self.expect(result["id"], result.get("text", ""), result.get("optional", False))
            verdict = (
                "undecided" if result["verdict"] == "passed" and not is_valid else result["verdict"]
            )
            if total["worst"] is None or _rank(verdict, result) < _rank(_verdict(total), total):
                worst = {
                    key: result[key]
                    for key in ("margin", "relative_margin", "unit", "time", "note")
                }
                total.update(worst, worst=run)
            total["counts"][verdict] += 1
            total["triggers"] += result["triggers"]
            if result["response_time"] is not None:
                total["response_time"] = max(total["response_time"] or 0.0, result["response_time"])

    def entries(self) -> list[Json]:
        """Each requirement with its verdict, its counts, and the margin of its `worst` run."""
        return [
            {
                **total,
                "verdict": _verdict(total),
                "counts": {v: total["counts"][v] for v in VERDICTS},
            }
            for total in self._totals.values()
        ]


def _verdict(total: Json) -> str:
    return next((v for v in ("failed", "passed", "undecided") if total["counts"][v]), "unexercised")


def _rank(verdict: str, result: Mapping[str, Any]) -> tuple[int, float]:
    margin = result["relative_margin"]
    order = ("failed", "passed", "undecided", "unexercised").index(verdict)
    return order, margin if margin is not None else float("-inf" if verdict == "failed" else "inf")


def gaps(entries: Iterable[Json], runs: str, optional: bool = False) -> Iterator[str]:
    """A sentence for each requirement that no run has decided. `runs` is what one is called."""
    for entry in entries:
        if entry["verdict"] not in ("passed", "failed") and entry["optional"] == optional:
            why = f": {entry['note']}" if entry["note"] else ""
            yield f"{entry['id']} is {entry['verdict']}, as no {runs} has passed it{why}"
