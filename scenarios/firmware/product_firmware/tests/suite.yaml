# Tests of what the shipped suites cannot know: this firmware's counter, interrupts and fault output.
# Each case says how to break the firmware, to see it fail.
format: 1
description: The stored counter, the watchdog, the interrupts and the fault output.
cases:
  # Set COPIES to 1 in counter.c.
  - name: power cut in a write
    basis: own
    scenario: power-cut.yaml
    grid:
      delay: {from: 0 ms, to: 0.4 ms, by: 0.1 ms}
  # Wait in a loop for longer than WATCHDOG_MS. An expiry fails any run, even without this limit.
  - name: the watchdog is fed
    basis: own
    scenario: one-operation.yaml
    expect:
      controller.watchdog_resets: {max: 0}
  # Leave the interrupts on in take_sums, in control.c. Seed 0 still passes, but others do not.
  - name: interrupts land anywhere
    basis: own
    scenario: one-operation.yaml
    grid:
      controller.seed: {from: 0, to: 7, by: 1}
    requirements:
      - id: NO-SAMPLE-LOST
        text: The main loop gets every sample that the control interrupt makes
        expect: min(controller.samples_made - controller.samples_taken, 20 ms) <= 0
  # Set LOWEST_HOLD_AMPS to 0 in sequence.c.
  - name: the coil breaks
    basis: own
    scenario: open-coil.yaml
