format: 1
description: Control by a PLC line, clean and bouncing. A bench needs the card in that mode.
rated: {min: 100 V, max: 250 V}
set: {plc_control: true}
cases:
  - name: closes and opens
    basis: own
    test: operate
    grid:
      voltage: [min, max]
      controller.plc_on.bounce: [0 ms, 2 ms, 5 ms]
    expect:
      opening_time: {max: 55 ms}
  - name: chatter
    basis: own
    test: chatter
    grid:
      criterion: [ends-closed, ends-open]
      on_time: [1 ms, 25 ms]
      off_time: [1 ms, 100 ms]
