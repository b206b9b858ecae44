from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contactor_hil import run, run_suites
from contactor_hil.orchestrator.results import envelope

TIME_RANGE = """() => Bokeh.index.roots.filter(view => view.model.x_range).map(
    view => [view.model.x_range.start, view.model.x_range.end])"""


@pytest.fixture
def opened(browser):
    """Opens a report in Chromium, and fails on any script error or request for another file."""
    page, trouble = browser.new_page(viewport={"width": 1280, "height": 2400}, offline=True), []
    page.on("pageerror", trouble.append)
    page.on("request", lambda r: r.url.endswith("/report.html") or trouble.append(r.url))

    def open_report(folder):
        page.goto(Path(folder, "report.html").absolute().as_uri())
        page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
        return page

    yield open_report
    page.close()
    assert trouble == []


def test_plots_zoom_together_whatever_is_recorded(opened, scenario):
    file = scenario("""
        events: [{at: 0.1, for: 0.5, set: {ecc.supply_on: true}}]
        record: {signals: [], every: 0.1}
        expect: {closing_time: {max: 20 ms}}
        stop: 0.8
    """)
    run(file, out="out")
    page = opened("out")
    assert page.inner_text(".verdict") == "FAILED: 1 of 1 checks failed"
    titles = page.locator("h3").all_inner_texts()
    assert titles == ["Supply", "Duty", "Current", "Force", "Inductance", "Positions", "Contacts"]
    peak = "Math.max(...Bokeh.index.roots[2].model.renderers[0].data_source.data.s5)"
    assert page.evaluate(peak) == pytest.approx(5.4, rel=0.03)

    box = page.locator(".bk-Figure").nth(2).bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"] + 100, steps=5)
    page.mouse.up()
    page.wait_for_function("Bokeh.index.roots[0].model.x_range.end < 0.3")
    ranges = page.evaluate(TIME_RANGE)
    assert ranges == [ranges[0]] * 7
    assert 0.05 < ranges[0][0] < ranges[0][1]


def test_text_from_files_and_fmus_stays_text(opened, scenario, foreign_fmu):
    file = scenario(f"""
        description: "<script>document.title = 1</script>"
        components: {{f: {foreign_fmu}}}
        set: {{f.trouble: warn, f.label: "<img src=x>"}}
        stop: 10 ms
    """)
    run(file, out="out")
    page = opened("out")
    page.locator(".bk-Figure").last.hover()
    assert page.title() == "scenario: passed"
    assert "<b>running hot</b>" in page.inner_text("ul")
    assert "<script>document.title" in page.inner_text("body")
    assert page.locator("img").count() == 0


@given(st.lists(st.integers(1, 300), min_size=1, max_size=20))
def test_thinning_keeps_each_buckets_peaks_however_rows_arrive(sizes):
    rows = np.random.default_rng(0).normal(size=(sum(sizes), 2))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(envelope, "MOST_POINTS", 50)
        thinned = envelope.Envelope(2)
        for block in np.split(rows, np.cumsum(sizes)[:-1]):
            thinned.consume(block)
    points, size = thinned.points(), thinned.rows_per_bucket
    assert len(points) <= 50
    buckets = np.split(rows, range(size, len(rows), size))
    for bucket, kept in zip(buckets, np.split(points, len(buckets)), strict=True):
        assert np.array_equal([bucket.min(0), bucket.max(0)], [kept.min(0), kept.max(0)])


def test_a_campaigns_report_has_its_maps_curves_and_worst_case(opened, write):
    file = write(
        "suite.yaml",
        """
        format: 1
        cases:
          - {name: "=<img src=x>", test: dip, grid: {duration: [10 ms, 50 ms], voltage: [100, 230]}}
          - name: curve
            test: dip
            grid: {level: [0, 0.1]}
            search: {duration: {from: 1 ms, to: 100 ms, resolution: 20 ms}}
          - {name: spread, test: operate, random: {count: 12, vary: {voltage: {min: 90, max: 200}}}}
        """,
    )
    run_suites(file, out="out", workers=1)
    page = opened("out")
    assert page.inner_text(".verdict") == "FAILED: 16 passed, 2 failed"
    assert page.locator(".map td").all_inner_texts() == ["✓", "✓", "✗", "✗"]
    assert page.locator("img").count() == 0 and "=<img src=x>" in page.inner_text("#cases")
    assert "'=<img" in Path("out/cases.csv").read_text()
    labels = page.evaluate("Bokeh.documents[0].roots().map(plot => plot.below[0].axis_label.text)")
    assert {"threshold of duration (ms)", "voltage (V)", "closing_time (ms)"} <= set(labels)
    assert page.locator("details[open] .bk-Figure").count() == 7
