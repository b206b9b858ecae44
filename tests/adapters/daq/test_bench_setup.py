"""Bench files, `chil bench`, and the virtual driver's answers to wrong use."""

import ctypes.util
import re
from dataclasses import replace
from pathlib import Path

import nidaqmx
import pytest
from nidaqmx.constants import AcquisitionType
from nidaqmx.error_codes import DAQmxErrors, DAQmxWarnings

import contactor_hil
from contactor_hil import BadInputError, adapters, check_bench, run
from contactor_hil.adapters.daq.runtime.makers import driver_for
from contactor_hil.orchestrator.controllers.adapter import with_virtual_parts
from contactor_hil.orchestrator.controllers.bench_file import read_bench


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("timing: hard", r"bench.yaml:3: unknown timing 'hard'.*hardware"),
        ("watchdog: 1 min", "outside the range of 1 ms to 30 s"),
        ("to_card: {v_mon: Dev1/ao0}", "without the device's name"),
        ("to_card: {v_mon: ao1}", "i_mon and v_mon both use ao1"),
        ("to_card: {v_mon: port0/line9}", "needs an analog output"),
        ("to_card: {v_mon: {channel: ao0, safe: 5 V}}", "must lie within 0 V to 3.3 V"),
        ("to_card: {v_mon: {channel: ao0, max: 3 A}}", "wrong unit"),
        ("to_card: {vmon: ao2}", "Did you mean 'v_mon'"),
        ("to_card: {card_powered: ao2}", "only those have a watchdog"),
        ("to_card: {card_powered: {channel: port0/line0, safe: on}}", "safe when off"),
        ("from_card: {relase: port0/line5}", "Did you mean 'release'"),
        ("loopback_input: ai99", "has no analog input ai99"),
        ("to_card: {card_powered: null}", "`to_card` lacks card_powered"),
        ("to_card: {plc_on: port1/line0}", r"plc_on and duty \(as PFI0\) both use"),
        ("from_card: {release: ai0}", "needs `threshold`"),
        ("from_card: {duty: {channel: PFI0, method: pulse}}", "needs `level`"),
        (
            "to_card: {v_mon: ao7}",
            r"bench.yaml:3: Virtual1 .* has no analog output ao7. It has: ao0",
        ),
        ("to_card: {v_mon: {channel: ao0, max: 12 V}}", "gives only -10 V to 10 V"),
        ("from_card: {duty: {channel: PFI0, counters: [ctr0, ctr9]}}", "has no counter ctr9"),
        ("timing: hardware\nvirtual: {product: usb}", "no hardware-timed single point mode"),
    ],
)
def test_a_bad_bench_is_refused(bench, text, message):
    with pytest.raises(BadInputError, match=message):
        check_bench(bench(text))


def test_plc_control_must_match_the_card(bench):
    with pytest.raises(BadInputError, match="says that the card has plc_control false"):
        run("plc-control", bench=bench("to_card: {plc_control: null}"))
    assert run("plc-control", bench=bench("plc_control: true\nto_card: {plc_control: null}")).passed


@pytest.mark.parametrize(
    "arguments",
    [
        ("bench", "list"),
        ("bench", "check", "x-series"),
        ("run", "close-hold-open", "--bench", "x-series"),
    ],
)
def test_without_a_driver_nothing_falls_back(chil, arguments):
    if ctypes.util.find_library("nidaqmx"):
        pytest.skip("this machine has the driver, and perhaps a card")
    done = chil(*arguments)
    assert done.returncode == 2
    assert "driver is not installed" in done.stderr
    assert not any(Path().glob("results/*"))


def test_the_commands(chil):
    assert re.search(
        r"Virtual1 +Virtual PCIe X Series .* hardware +4 +32",
        chil("bench", "list", "virtual").stdout,
    )
    assert "software-timed" in chil("bench", "check", "virtual-usb", "--step", "1ms").stdout
    done = chil("bench", "test", "virtual-usb", "--duration", "50ms")
    assert done.returncode == 0
    assert "Shortest usable step: 1 ms (virtual bench)" in done.stdout


def test_a_new_projects_firmware_and_bench_work():
    contactor_hil.init()
    assert run("close-hold-open", use={"controller": "firmware.c"}).passed
    with Path("bench.yaml").open("a") as file:
        file.write("virtual: true\n")
    assert check_bench("bench.yaml")["duty_method"] == "gated"


def test_status_codes_are_the_drivers():
    text = "".join(file.read_text() for file in Path(adapters.__file__).parent.glob("daq/*/c/*.h"))
    found = re.findall(r"#define DAQ_(ERROR|WARNING)_(\w+) \(?(-?\d+)", text)
    kinds = {"ERROR": DAQmxErrors, "WARNING": DAQmxWarnings}
    assert len(found) > 30
    for kind, name, code in found:
        assert kinds[kind](int(code)).name.replace("_", "") == name.replace("_", "")


def analog(task, name="Virtual1/ao0"):
    task.ao_channels.add_ao_voltage_chan(name, min_val=0, max_val=3.3)
    return task


def clocked(task):
    task.timing.cfg_samp_clk_timing(1000, sample_mode=AcquisitionType.HW_TIMED_SINGLE_POINT)
    return task


def reserve_twice(task):
    with nidaqmx.Task() as other:
        analog(other).start()
        analog(task).start()


@pytest.mark.exercises_c
@pytest.mark.parametrize(
    ("misuse", "error"),
    [
        (lambda task: analog(task, "Dev9/ao0"), DAQmxErrors.INVALID_DEVICE_ID),
        (lambda task: analog(task, "Virtual1/ao4"), DAQmxErrors.PHYSICAL_CHAN_DOES_NOT_EXIST),
        (lambda task: analog(analog(task)), DAQmxErrors.CHAN_ALREADY_IN_TASK),
        (lambda task: task.start(), DAQmxErrors.CAN_NOT_PERFORM_OP_WHEN_NO_CHANS_IN_TASK),
        (lambda task: clocked(analog(task)).start(), DAQmxErrors.DEVICE_DOES_NOT_SUPPORT_HWTSP),
        (reserve_twice, DAQmxErrors.PAL_RESOURCE_RESERVED),
    ],
)
def test_the_virtual_driver_refuses_wrong_use(misuse, error):
    bench = with_virtual_parts(replace(read_bench("virtual-usb").bench, is_paced=False), None)
    with driver_for(bench), nidaqmx.Task() as task, pytest.raises(nidaqmx.DaqError) as refusal:
        misuse(task)
    assert refusal.value.error_code == error
