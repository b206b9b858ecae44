"""The HTML report of a run."""

from typing import Any

import numpy as np
from bokeh.models import (
    ColumnDataSource,
    CrosshairTool,
    HoverTool,
    Range1d,
)
from bokeh.models.annotations.geometry import Span
from bokeh.models.annotations.legends import Legend

from ..checks.findings import Findings
from ..master.timing import Pacing
from ..product.metrics import METRIC_UNITS
from .display import (
    REQUIREMENT_HEADINGS,
    TIMING_HEADINGS,
    metric_rows,
    pacing_line,
    requirement_rows,
    timing_rows,
    verdict_line,
)
from .envelope import Envelope
from .page import COLOURS, chart, render_page
from .summary import Json

_MOST_LISTED_OPERATIONS = 200
_MOST_MARKED_OPERATIONS = 40
_MOST_LOG_LINES = 2000
_FAILURE_COLOUR = "#c01322"


def render_report(findings: Findings, provenance: Json, envelope: Envelope) -> str:
    experiment, pacing, operations = findings.experiment, findings.pacing, findings.operations
    figures = signal_figures(findings, envelope)
    histograms = [_timing_histogram(pacing)] if pacing and pacing.compute else []
    record = findings.firmware.record
    log = [line.partition(" ")[::2] for line in record.log.split("\n") if line] if record else []
    return render_page(
        "results/report.html.jinja",
        f"{findings.name}: {findings.verdict}",
        figures + histograms,
        findings=findings,
        description=experiment.scenario.description,
        step=float(experiment.step),
        run=provenance,
        verdict_line=verdict_line(findings),
        rows=metric_rows(findings),
        requirements=(REQUIREMENT_HEADINGS, requirement_rows(findings)),
        operations=operations[:_MOST_LISTED_OPERATIONS],
        metrics={n: u for n, u in METRIC_UNITS.items() if any(n in o.metrics for o in operations)},
        unit_of=lambda owner, name: experiment.system.signals[f"{owner}.{name}"].variable.unit,
        plots=list(zip(experiment.plots, figures, strict=False)),
        pacing=pacing and pacing_line(pacing, experiment),
        timing=(TIMING_HEADINGS, timing_rows(pacing) if pacing else []),
        histograms=histograms,
        log=log[-_MOST_LOG_LINES:],
        log_length=len(log),
        bucket=experiment.time(envelope.rows_per_bucket) if envelope.rows_per_bucket > 1 else None,
    )


def _timing_histogram(pacing: Pacing) -> Any:
    plot = chart("µs", "steps", x_axis_type="log", y_axis_type="log")
    spreads = {"lateness": pacing.lateness, "compute": pacing.compute, "driver": pacing.driver}
    for (name, spread), colour in zip(spreads.items(), COLOURS, strict=False):
        if spread:
            low, high, counts = np.array(spread.histogram).T
            edges = {"left": 1e6 * np.maximum(low, 5e-10), "right": 1e6 * high}
            plot.quad(**edges, bottom=0.5, top=counts, color=colour, alpha=0.6, legend_label=name)
    return plot


def signal_figures(findings: Findings, envelope: Envelope) -> list[Any]:
    experiment = findings.experiment
    points = envelope.points()
    if not len(points):
        return []
    source = ColumnDataSource({"time": np.ascontiguousarray(points[:, 0])})
    end = float(points[-1, 0]) or float(experiment.step)
    times = Range1d(start=0.0, end=end, bounds=(0.0, end))
    cursor = Span(dimension="height", line_color="#888888")
    failure_times = {r.time or 0 for r in findings.requirements if r.verdict == "failed"}
    figures, column = [], 0
    for signals in experiment.plots.values():
        in_millimetres = all(signal.variable.unit == "m" for signal in signals)
        unit_names = dict.fromkeys(s.variable.unit for s in signals if s.variable.unit != "1")
        plot = chart(
            "",
            "mm" if in_millimetres else ", ".join(filter(None, unit_names)),
            x_range=times,
            height=210,
            tools="xpan,xbox_zoom,box_zoom,xwheel_zoom,reset,save",
            active_drag="xbox_zoom",
            min_border_left=75,
        )
        entries, tips = [], [("time", "@time{0.000000} s")]
        for signal, colour in zip(signals, COLOURS * len(signals), strict=False):
            column += 1
            values = points[:, column] * (1e3 if in_millimetres else 1.0)
            fits_single = np.abs(values).max() < 1e30
            source.data[f"s{column}"] = values.astype(np.float32 if fits_single else np.float64)
            line = plot.line("time", f"s{column}", source=source, color=colour, line_width=1.3)
            entries.append((signal.name, [line]))
            tips.append((signal.name, f"@s{column}"))
        plot.y_range.only_visible = True
        legend = Legend(
            items=entries, orientation="horizontal", click_policy="hide", location="left"
        )
        legend.update(border_line_color=None, padding=0, margin=2, spacing=16)
        plot.add_layout(legend, "above")
        hover = HoverTool(tooltips=tips, mode="vline", renderers=entries[0][1], visible=False)
        plot.add_tools(hover, CrosshairTool(overlay=cursor, visible=False))
        if len(findings.operations) <= _MOST_MARKED_OPERATIONS:
            for operation in findings.operations:
                time = operation.command_time
                plot.add_layout(
                    Span(location=time, dimension="height", line_dash="dashed", line_alpha=0.4)
                )
        for time in failure_times:
            plot.add_layout(Span(location=time, dimension="height", line_color=_FAILURE_COLOUR))
        figures.append(plot)
    return figures
