"""Synthetic captures: a run, as a noisy 8-bit oscilloscope with its own trigger would save it."""

import numpy as np

from contactor_hil import run

CIRCUIT = {"electromagnet": "electromagnet_circuit"}
MAP = {"electromagnet.current": "CH1 * 2 A/V", "mechanics.bridge_position": "CH2 * 4 mm/V - 2 mm"}
TRUTH = {
    "electromagnet.coil_resistance": 14.1,
    "mechanics.core_restitution": 0.41,
    "mechanics.release_stiffness": 400.0,
    "mechanics.connection_stiffness": 5500.0,
    "electromagnet.pole_area": 1.27e-3,
}


def save_capture(
    name, settings=(), trigger=0.11737, seed=0, scenario="close-hold-open", use=CIRCUIT
):
    signals = run(scenario, use=use, set=dict(settings), step="25 us").signals
    time = np.arange(0.03, signals["time"][-1] - 0.02, 20e-6)
    current, position = (np.interp(time, signals["time"], signals[signal]) for signal in MAP)
    volts = np.column_stack([current / 2, (position + 2e-3) / 4e-3])
    lsb = 4.5 / 256
    volts = lsb * np.round(volts / lsb + np.random.default_rng(seed).normal(0, 1, volts.shape))
    header = "x-axis,1,2\nsecond,Volt,Volt"
    np.savetxt(
        name, np.column_stack([time - trigger, volts]), "%.6E", ",", header=header, comments=""
    )
    return name


def save_current(name, result, start, end, change=lambda time, current: current):
    """A window of a finished run's current alone, in the run's own time."""
    time, lsb = np.arange(start, end, 1e-4), 4.5 / 256
    current = np.interp(time, result.signals["time"], result.signals["electromagnet.current"])
    counts = change(time, current) / 2 / lsb + np.random.default_rng(0).normal(0, 1, time.shape)
    rows = np.column_stack([time, lsb * np.round(counts)])
    np.savetxt(name, rows, "%.6g", ",", header="Time (s),CH1 (V)", comments="")
    return name


def fit_text(starts, captures="[a.csv]", more=""):
    parameters = "".join(f"  {name}: {{start: {value}}}\n" for name, value in starts.items())
    formulas = "".join(f"  {signal}: {formula}\n" for signal, formula in MAP.items())
    return (
        "format: 1\nscenario: close-hold-open\nuse: {electromagnet: electromagnet_circuit}\n"
        f"map:\n{formulas}captures: {captures}\nparameters:\n{parameters}{more}"
    )
