"""The command `chil compare`."""

import sys
from pathlib import Path

import click

from .options import EXIT_STATUS, OUT, results_folder

_MOST_LISTED = 20


@click.command()
@click.argument("before")
@click.argument("after")
@OUT
def compare(before: str, after: str, out: Path | None) -> None:
    """Show what changed between the result folders of two campaigns."""
    with results_folder(out, "comparison") as folder:
        sys.exit(EXIT_STATUS[_compare_campaigns(before, after, folder)])


def _compare_campaigns(before: str, after: str, folder: Path) -> str:
    from ..results.display import formatted
    from ..testing.comparison import compare_campaigns
    from .printing import print_table, print_text, print_verdict

    found = compare_campaigns(before, after, out=folder)
    for kind in ("broken", "fixed", "changed"):
        for case in found[kind][:_MOST_LISTED]:
            print_text(
                f"{kind}: {case['number']}. {case['name']}: {case['reason'] or case['after']}"
            )
    rows = [
        (
            name,
            f"{s['changed']} of {s['cases']}",
            *(formatted(s[k], s["unit"]) for k in ("mean", "largest")),
            s["largest_in"],
        )
        for name, s in found["metrics"].items()
    ]
    if rows:
        print_table(("Metric", "Changed in", "Mean change", "Largest", "In"), rows, (1, 2, 3))
    counts = ", ".join(f"{count} {name}" for name, count in found["counts"].items() if count)
    line = f"{len(found['broken'])} broken, {len(found['fixed'])} fixed; cases: {counts}"
    print_verdict(found["verdict"], line, (), folder)
    return str(found["verdict"])
