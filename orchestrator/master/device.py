"""The supervisor's side of a bench: it sees to it that the outputs end up safe."""

from typing import Any

from contactor_hil.adapters.daq.runtime.bench import Bench, BenchError
from contactor_hil.fmus.errors import BadInputError, Problems

from .failures import manner_of_death
from .process import Worker, loop_library

ERRAND_SECONDS = 60.0
_RELEASE_SECONDS = 5.0


def errand(function: str, *arguments: object) -> Any:
    """Calls `module:function` of the DAQ runtime in a worker of its own."""
    worker = Worker(loop_library())
    try:
        worker.send("errand", function, *arguments)
        if (returned := worker.reply(ERRAND_SECONDS)) is None:
            raise BadInputError(f"the driver gave no answer for {ERRAND_SECONDS:g} s")
        if not returned:
            raise BadInputError(f"the driver {manner_of_death(worker.stop())}")
        return accepted(worker.answer)
    finally:
        worker.stop()


def accepted(answer: Any) -> Any:
    if isinstance(answer, BenchError):
        problems = Problems()
        for reason in answer.args:
            with problems.collect():
                raise BadInputError(reason)
        problems.raise_any()
    return answer


def released(bench: Bench, worker: Worker | None) -> dict[str, Any]:
    """What to add to the bench's report. `worker` is None if it can take no request."""
    report = {}
    if worker is not None:
        worker.send("detach")
        if worker.reply(_RELEASE_SECONDS) and worker.answer:
            report = worker.answer
            if not report["safety_fault"]:
                return {**report, "made_safe_by": "worker"}
        worker.stop()
    try:
        errand("control:rescue", bench)
    except BadInputError as error:
        return {**report, "made_safe_by": None, "safety_fault": "; ".join(error.problems)}
    return {**report, "made_safe_by": "supervisor", "safety_fault": None}
