"""Steps FMUs in a C loop, in a worker process that may crash without losing a step.

An experiment comes in, and rows of samples go out. It knows no product: what measures or drives one
plugs in through `hooks`. It imports only `scenario` and `files`.
"""
