"""The HTML report: one file that needs no network."""

from importlib import resources
from typing import Any

import jinja2
import numpy as np
from bokeh.embed import components
from bokeh.models import (
    ColumnDataSource,
    CrosshairTool,
    HoverTool,
    PlainText,
    Range1d,
)
from bokeh.models.annotations.geometry import Span
from bokeh.models.annotations.legends import Legend
from bokeh.plotting import figure
from bokeh.resources import Resources

from ..scenario.experiment import Experiment
from ..scenario.metrics import METRICS
from .display import TIMING_HEADINGS, formatted, metric_rows, pacing_line, timing_rows, verdict_line
from .envelope import Envelope

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
_MOST_LISTED_OPERATIONS = 200
_MOST_MARKED_OPERATIONS = 40


def render_report(summary: dict[str, Any], experiment: Experiment, envelope: Envelope) -> str:
    figures = _figures(summary, experiment, envelope)
    realtime = summary["realtime"]
    histograms = _timing_histograms(realtime) if realtime and realtime.get("compute") else []
    script, divisions = components(figures + histograms) if figures + histograms else ("", ())
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = resources.files(__package__).joinpath("report.html.jinja").read_text("utf-8")
    operations = summary["operations"]
    return environment.from_string(template).render(
        summary=summary,
        verdict_line=verdict_line(summary),
        rows=metric_rows(summary),
        operations=operations[:_MOST_LISTED_OPERATIONS],
        metrics={n: m.unit for n, m in METRICS.items() if any(n in o for o in operations)},
        formatted=formatted,
        unit_of=lambda owner, name: experiment.system.signals[f"{owner}.{name}"].variable.unit,
        plots=list(zip(experiment.plots, divisions[: len(figures)], strict=False)),
        pacing=realtime and pacing_line(realtime),
        timing=(TIMING_HEADINGS, timing_rows(realtime) if realtime else []),
        histograms=divisions[len(figures) :],
        bucket=experiment.time(envelope.rows_per_bucket) if envelope.rows_per_bucket > 1 else None,
        library=Resources(mode="inline", components=["bokeh"], log_level="warn").render_js(),
        script=script,
    )


def _timing_histograms(realtime: dict[str, Any]) -> list[Any]:
    plot: Any = figure(
        height=240,
        sizing_mode="stretch_width",
        x_axis_type="log",
        y_axis_type="log",
        x_axis_label="µs",
        y_axis_label="steps",
        tools="xpan,box_zoom,reset,save",
    )
    for name, colour in zip(("lateness", "compute", "driver"), _COLOURS, strict=False):
        if realtime[name]:
            low, high, counts = np.array(realtime[name]["histogram"]).T
            edges = {"left": 1e6 * np.maximum(low, 5e-10), "right": 1e6 * high}
            plot.quad(**edges, bottom=0.5, top=counts, color=colour, alpha=0.6, legend_label=name)
    plot.toolbar.logo = None
    return [plot]


def _figures(summary: dict[str, Any], experiment: Experiment, envelope: Envelope) -> list[Any]:
    points = envelope.points()
    if not len(points):
        return []
    source = ColumnDataSource({"time": np.ascontiguousarray(points[:, 0])})
    end = float(points[-1, 0]) or float(experiment.step)
    times = Range1d(start=0.0, end=end, bounds=(0.0, end))
    cursor = Span(dimension="height", line_color="#888888")
    figures, column = [], 0
    for signals in experiment.plots.values():
        plot: Any = figure(
            x_range=times,
            height=210,
            sizing_mode="stretch_width",
            tools="xpan,xbox_zoom,box_zoom,xwheel_zoom,reset,save",
            active_drag="xbox_zoom",
            min_border_left=75,
        )
        in_millimetres = all(signal.variable.unit == "m" for signal in signals)
        entries, tips = [], [("time", "@time{0.000000} s")]
        for signal, colour in zip(signals, _COLOURS * len(signals), strict=False):
            column += 1
            values = points[:, column] * (1e3 if in_millimetres else 1.0)
            fits_single = np.abs(values).max() < 1e30
            source.data[f"s{column}"] = values.astype(np.float32 if fits_single else np.float64)
            line = plot.line("time", f"s{column}", source=source, color=colour, line_width=1.3)
            entries.append((signal.name, [line]))
            tips.append((signal.name, f"@s{column}"))
        unit_names = dict.fromkeys(s.variable.unit for s in signals if s.variable.unit != "1")
        label = "mm" if in_millimetres else ", ".join(filter(None, unit_names))
        plot.yaxis.axis_label = PlainText(text=label)
        plot.yaxis.axis_label_text_font_style = "normal"
        plot.y_range.only_visible = True
        plot.toolbar.logo = None
        legend = Legend(
            items=entries, orientation="horizontal", click_policy="hide", location="left"
        )
        legend.update(border_line_color=None, padding=0, margin=2, spacing=16)
        plot.add_layout(legend, "above")
        hover = HoverTool(tooltips=tips, mode="vline", renderers=entries[0][1], visible=False)
        plot.add_tools(hover, CrosshairTool(overlay=cursor, visible=False))
        if len(summary["operations"]) <= _MOST_MARKED_OPERATIONS:
            for operation in summary["operations"]:
                time = operation["command_time"]
                plot.add_layout(
                    Span(location=time, dimension="height", line_dash="dashed", line_alpha=0.4)
                )
        figures.append(plot)
    return figures
