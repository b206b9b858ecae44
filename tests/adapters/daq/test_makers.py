"""How a bench finds its maker, and what the core asks of a maker's driver."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest

from contactor_hil.adapters import daq
from contactor_hil.adapters.daq.runtime.bench import BenchError
from contactor_hil.adapters.daq.runtime.makers import maker_of
from contactor_hil.adapters.daq.runtime.safety import write_safe_values
from contactor_hil.orchestrator.controllers.bench_file import read_bench


@pytest.mark.parametrize(
    ("bench", "device", "maker"),
    [
        ("x-series", "acme-1", "acme"),
        ("x-series", "Acme-left-2", "acme"),
        ("virtual", "acme-1", "ni"),
        *(("x-series", name, "ni") for name in ("Dev1", "acme", "virtual-1", "runtime-1", "c-1")),
    ],
)
def test_the_devices_name_chooses_the_maker(monkeypatch, tmp_path, bench, device, maker):
    (tmp_path / "acme").mkdir()
    (tmp_path / "acme" / "__init__.py").touch()
    monkeypatch.setattr(daq, "__path__", [*daq.__path__, str(tmp_path)])
    assert maker_of(replace(read_bench(bench).bench, device=device)) == maker


class DriverWithStuckLines:
    volts = None

    @contextmanager
    def explained(self, doing):
        try:
            yield
        except OSError as error:
            raise BenchError(f"{doing}: {error}") from None

    def clear_watchdog(self, bench):
        pass

    def write_lines(self, bench, levels):
        raise OSError("stuck")

    def write_voltages(self, bench, volts):
        self.volts = volts


def test_the_safe_voltages_are_written_even_if_the_lines_fail(bench):
    driver = DriverWithStuckLines()
    wired = read_bench(str(bench("to_card: {i_mon: {channel: ao1, safe: 1 V}}"))).bench
    with pytest.raises(BenchError, match="writing the safe levels: stuck"):
        write_safe_values(driver, wired)
    assert driver.volts == [0.0, 1.0]


def test_importing_the_runtime_loads_no_driver():
    code = "import sys, contactor_hil.adapters.daq.runtime.control; print('nidaqmx' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
