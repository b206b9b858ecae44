"""Measures the default system's speed with each kind of firmware.

Run: python benchmarks/firmware.py
"""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from common import CYCLING, Row, print_table

import contactor_hil
from contactor_hil.orchestrator.files.shipped import EXAMPLE_FIRMWARE

ROUNDS = 9
SECONDS = 8.05
MAIN = """\
#include "chil_firmware.h"

static volatile bool is_due;

void timer_handler(void) { is_due = true; }

int main(void) {
    firmware_init();
    for (;;) {
        while (!is_due) WAIT;
        is_due = false;
        firmware_tick();
    }
}
"""
PROJECT = """\
format: 1
sources: [main.c, example.c]
defines: {WAIT: "%s"}
main: main
interrupts: {timer_handler: 100 us}
"""


def example_in_a_main_loop(file: Path, wait: str) -> Path:
    """Write a project whose main loop calls the example's tick, and waits with this statement."""
    file.with_name("example.c").write_bytes(EXAMPLE_FIRMWARE.read_bytes())
    file.with_name("main.c").write_text(MAIN)
    file.write_text(PROJECT % wait)
    return file


def speed(folder: Path) -> Iterator[Row]:
    scenario = folder / "cycling.yaml"
    scenario.write_text(CYCLING % "10 ms")
    sleeps = example_in_a_main_loop(folder / "sleeps.yaml", "chil_wait_for_interrupt()")
    spins = example_in_a_main_loop(folder / "spins.yaml", "continue")
    controllers: dict[str, tuple[str | Path, str]] = {
        "Reference controller": ("controller", ""),
        "`example_firmware`, by ticks": ("example_firmware", ""),
        "The same in a `main` that sleeps": (sleeps, "60 or more"),
        "The same in a `main` that spins": (spins, "10 or more"),
        "`product_firmware`, which sleeps": ("product_firmware", "60 or more"),
    }

    def factor(controller: str | Path) -> float:
        result = contactor_hil.run(scenario, use={"controller": controller}, stop=SECONDS)
        # Firmware that does nothing would be fast too.
        if not result.passed or result.metrics["hold_current"] is None:
            raise SystemExit(f"{controller} did not hold the contactor:\n{result}")
        return float(result.summary["timing"]["real_time_factor"])

    rounds = [[factor(controller) for controller, _ in controllers.values()] for _ in range(ROUNDS)]
    for index, (label, (_, target)) in enumerate(controllers.items()):
        text = f"{median(factors[index] for factors in rounds):.0f} times real time"
        if index:
            cost = median(factors[0] / factors[index] for factors in rounds)
            text += f", {cost:.2f} times the reference's time"
        yield label, text, target


if __name__ == "__main__":
    print_table(speed)
