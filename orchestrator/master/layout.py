"""The memory layouts of plan.h and shared.h. The C side refuses sizes that differ from its own."""

import ctypes
from ctypes import c_char, c_double, c_int64
from enum import IntEnum

NONE = -1
RING_SIZE = 1 << 19
MOST_CHANGES = 2048
LOG_LINES = 32
BUCKET_BITS = 5
_LINE_SIZE = 1024

# The record of each section of a plan, for `struct`, in order.
PLAN_RECORDS = {
    "settings": "ddqq",
    "components": "15qdd",
    "variables": "7qddd",
    "connections": "qqddqq",
    "starts": "qqqq",
    "events": "qqddqqqqqqq",
    "actions": "qd",
    "profiles": "qqqqq",
    "numbers": "d",
    "streams": "qqq",
    "columns": "q",
    "roles": "qdd",
    "bounded": "q",
    "inputs": "qq",
    "faults": "qd",
    "pacing": "qqqqq",
    "text": "c",
}
OPERATION_KINDS = ("idle", "close", "open")
OPERATION_FIELDS = (
    *("kind", "command_time", "closing_time", "opening_time", "bounce_count", "bounce_duration"),
    *("impact_speed", "peak_current", "pull_in_energy", "hold_duration", "hold_charge"),
    *("hold_energy", "hold_force", "hold_force_margin", "unintended_openings", "reclosings"),
    "lateness",
)
# {} is the FMI version.
CALLS = (
    *("", "loading its library", "fmi{}Instantiate", "fmi2SetupExperiment"),
    *("fmi{}EnterInitializationMode", "fmi{}ExitInitializationMode", "fmi{}Set", "fmi{}DoStep"),
    *("fmi{}Get", "fmi{}Terminate", "fmi{}FreeInstance", "configuration mode", "event mode"),
    "evaluating its equations",
)
LOADING = 1


class Failure(IntEnum):
    RUNNING = 0
    BAD_PLAN = 1
    OUT_OF_MEMORY = 2
    LOAD_FAILED = 3
    CALL_FAILED = 4
    ENDED_BY_FMU = 5
    NOT_FINITE = 6
    NO_FIXED_POINT = 7
    SOLVER_FAILED = 8


class Ring(ctypes.Structure):
    _fields_ = (
        ("written", c_int64),
        ("apart_from_written", c_int64 * 7),
        ("read", c_int64),
        ("apart_from_read", c_int64 * 7),
        ("data", c_double * RING_SIZE),
    )


class LogLine(ctypes.Structure):
    _fields_ = (("component", c_int64), ("status", c_int64), ("text", c_char * _LINE_SIZE))


class Tally(ctypes.Structure):
    _fields_ = (("total", c_int64), ("worst", c_int64), ("worst_tick", c_int64))


class Histogram(ctypes.Structure):
    _fields_ = (("tally", Tally), ("buckets", c_int64 * (40 << BUCKET_BITS)))


class Timing(ctypes.Structure):
    _fields_ = (
        *((name, c_int64) for name in ("steps", "overruns", "first_overrun_tick", "last_lateness")),
        *((name, Histogram) for name in ("lateness", "compute", "driver")),
        ("components", Tally * 1000),
    )


class Change(ctypes.Structure):
    _fields_ = (("tick", c_int64), ("slot", c_int64), ("ramp", c_int64), ("value", c_double))


class Schedule(ctypes.Structure):
    _fields_ = (
        *(("first", c_double), ("period", c_double), ("start", c_int64), ("count", c_int64)),
        ("received", c_int64),
        ("changes", Change * MOST_CHANGES),
    )


class Request(IntEnum):
    SCHEDULE = 0
    WATCH = 1
    WAIT = 2


class Mailbox(ctypes.Structure):
    _fields_ = (
        *((name, c_int64) for name in ("posted", "answered", "kind", "slot", "comparison")),
        *(("threshold", c_double), ("upper", c_double), ("tick", c_int64), ("value", c_double)),
    )


class Shared(ctypes.Structure):
    _fields_ = (
        ("interrupt", c_int64),
        ("tick", c_int64),
        ("component", c_int64),
        ("call", c_int64),
        ("stepping", c_int64),
        ("failure", c_int64),
        ("failed_slot", c_int64),
        ("failed_status", c_int64),
        ("failed_value", c_double),
        ("message", c_char * _LINE_SIZE),
        ("crash_offsets", c_int64 * 8),
        ("changes", Mailbox),
        ("waits", Mailbox),
        ("thread_sites", c_int64 * 16 * 32),
        ("log_count", c_int64),
        ("log", LogLine * LOG_LINES),
        ("operation", c_double * len(OPERATION_FIELDS)),
        ("schedule", Schedule),
        ("timing", Timing),
        ("extremes", c_double * 4 * 2000),
        ("firings", c_int64 * 10_000),
        ("streams", Ring * 2),
        ("operations", Ring),
        ("values", c_double * (9 << 17)),
    )
