"""Cases that share their start give what full runs give."""

import sys
from collections import Counter

import pytest

from contactor_hil import run, sweep
from contactor_hil.orchestrator.master import branching
from contactor_hil.orchestrator.master.layout import Shared
from contactor_hil.orchestrator.master.process import Worker

pytestmark = [
    pytest.mark.exercises_c,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux shares a start"),
]

LATE = """
    parameters: {length: 20 ms, level: 0 %, wait: 150 ms, noise: 0 V, last: 1.3 s}
    stop: 1.4
    events:
      - {at: 0.01, for: 0.2, set: {ecc.supply_on: true}}
      - {at: 0.5, set: {ecc.supply_on: true, controller.i_mon.delay: 1 ms}}
      - {when: holding and ecc.supply_on and touch_count > 12, after: $wait, for: $length,
         set: {ecc.supply_level: $level, controller.v_mon.noise: $noise}}
      - {at: $last, set: {ecc.supply_on: false}}
    measures: {all_of_it: {mean: current, while: current >= 0 A}}
    requirements:
      - {id: COOL, while: holding, expect: 'mean(power, 100 ms) < 6 W'}
    expect: {unintended_openings: {max: 0}, electromagnet.current: {max: 5.2 A}}
"""


@pytest.fixture
def requests(monkeypatch):
    """Counts what workers are asked to do."""
    counts, send = Counter(), Worker.send

    def counting(worker, function, *arguments):
        counts[function] += 1
        send(worker, function, *arguments)

    monkeypatch.setattr(Worker, "send", counting)
    return counts


@pytest.fixture
def swept(write):
    def records(grid, **options):
        file = write("s.yaml", f"format: 1\nscenario: scenario.yaml\ngrid: {grid}")
        cases = sweep(file, out="out", workers=1, report=False, **options).cases()
        return [{key: value for key, value in case.items() if key != "seconds"} for case in cases]

    return records


@pytest.mark.parametrize(
    ("controller", "grid", "branches"),
    [
        ("controller", "{level: [0 %, 50 %], length: [5 ms, 90 ms], noise: [0 V, 9 mV]}", 7),
        ("product_firmware", "{length: [5 ms, 30 ms, 90 ms, 400 ms]}", 3),
        # The start that is kept must give way to a shorter one.
        ("example_firmware", "{wait: [200 ms, 300 ms, 250 ms, 100 ms, 5 s, 150 ms]}", 4),
        ("controller", "{last: [1.3 s, 2 s, 1 s, 0.2 s, 0.9 s, 0.8 s]}", 3),
        ("controller", "{voltage: [110 V, 230 V], length: [5 ms, 50 ms, 90 ms]}", 4),
    ],
)
def test_branches_give_what_full_runs_give(
    scenario, swept, requests, monkeypatch, controller, grid, branches
):
    scenario(LATE)
    shared = swept(grid, use={"controller": controller})
    assert requests["branch"] == branches
    assert len({str(case["metrics"]) for case in shared}) > 2
    monkeypatch.setattr(branching, "LEAST_SHARED_TICKS", 10**9)
    run("scenario.yaml", stop=0.01)
    requests.clear()
    assert shared == swept(grid, use={"controller": controller})
    assert requests["branch"] == 0


@pytest.mark.not_under_asan
@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        ("*(volatile int *)0 = 1;", "firmware.c:7"),
        ("exit(0);", "exit"),
        ("for (volatile int spin = 1; spin;) continue;", "firmware.c:7"),
    ],
)
def test_a_branch_that_dies_is_invalid_alone(scenario, firmware, swept, requests, mishap, words):
    source = firmware(
        f"if (chil_pin_read(CHIL_PIN_PLC_ON))\n\n{mishap}", before="#include <stdlib.h>"
    )
    scenario("""
        parameters: {plc: false, level: 1}
        stop: 0.7
        timeout: 0.3 s
        set: {ecc.supply_on: true}
        events: [{at: 0.6, set: {controller.plc_on: $plc, ecc.supply_level: $level}}]
        expect: {electromagnet.current: {max: 1 A}}
    """)
    cases = swept("{level: [1, 0.9], plc: [false, 0, true]}", use={"controller": source})
    assert requests["branch"] == 4
    assert [case["verdict"] for case in cases] == ["passed", "passed", "invalid"] * 2
    alone = run("scenario.yaml", set={"plc": True}, use={"controller": source})
    assert words in alone.summary["reason"]
    assert cases[2]["reason"] == alone.summary["reason"]


def test_a_watchdogs_expiry_stays_in_its_own_case(scenario, firmware, swept, requests):
    source = firmware("""static int ticks;
        if (!ticks++) chil_watchdog_start(5000);
        if (!chil_pin_read(CHIL_PIN_PLC_ON)) chil_watchdog_feed();""")
    scenario("""
        parameters: {when: 1 s}
        stop: 0.7
        set: {ecc.supply_on: true}
        events: [{at: $when, set: {controller.plc_on: true}}]
        expect: {electromagnet.current: {max: 1 A}}
    """)
    cases = swept("{when: [0.6, 0.61, 2]}", use={"controller": source})
    assert [case["verdict"] for case in cases] == ["failed", "failed", "passed"]
    assert requests["branch"] == 2


FILE_AS_MEMORY = """
#include <stdio.h>
static void put(int value) { FILE *f = fopen("ee.bin", "wb"); fputc(value, f); fclose(f); }
static int get(void) { FILE *f = fopen("ee.bin", "rb"); int v = fgetc(f); fclose(f); return v; }
"""
SHARED_MAPPING = """
#include <sys/mman.h>
static int *cell;
static void put(int value) {
    if (!cell) cell = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *cell = value;
}
static int get(void) { return *cell; }
"""


@pytest.mark.parametrize("memory", [FILE_AS_MEMORY, SHARED_MAPPING], ids=["file", "mapping"])
def test_state_outside_the_process_reaches_no_other_case(
    scenario, firmware, swept, requests, memory
):
    tick = """static int ticks;
        if (ticks % 100 == 0 && (!ticks || chil_pin_read(CHIL_PIN_PLC_ON))) put(ticks > 0);
        if (ticks++ % 100 == 0) chil_probe(1, get());"""
    scenario("""
        parameters: {when: 1 s}
        stop: 0.7
        set: {ecc.supply_on: true}
        events: [{at: $when, set: {controller.plc_on: true}}]
        measures: {stored: {max: controller.probe1}}
        expect: {stored: {min: 1}}
    """)
    cases = swept("{when: [0.6, 0.61, 0.62, 2]}", use={"controller": firmware(tick, memory)})
    assert [case["verdict"] for case in cases] == ["passed"] * 3 + ["failed"]
    assert requests["branch"] == 0


def test_a_trunk_is_saved_with_every_part_of_the_shared_memory():
    """All up to `applied` is saved as one piece. A later field needs a line in `_saved`."""
    names = [name for name, *_ in Shared._fields_]
    assert names[names.index("applied") + 1 :] == ["annex", "streams", "observers", "values"]
