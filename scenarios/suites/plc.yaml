format: 1
description: Control by a PLC line, clean and bouncing, on a good and a bad supply. A bench needs the card in that mode.
set: {plc_control: true}
requirements: coil-ratings
cases:
  - name: closes and opens
    basis: own
    test: operate
    grid:
      voltage: [min, max]
      # In a system without this signal, it stands for the role `plc_command`.
      controller.plc_on.bounce: [0 ms, 2 ms, 5 ms]
    expect:
      # A bounce may start an opening, which then runs its course.
      closing_time: {max: 333 % of $max_closing_time}
      opening_time: {max: $max_opening_time}
  - name: chatter
    basis: own
    test: chatter
    grid:
      criterion: [ends-closed, ends-open]
      on_time: [1 ms, 25 ms]
      off_time: [1 ms, 100 ms]
  - name: at the ends of the range
    basis: own
    test: operate
    set: {hold: 0.5 s}
    grid:
      voltage: [85 % of min, 110 % of max]
      frequency: [50 Hz, 60 Hz, DC]
    expect:
      closing_time: {max: $max_closing_time}
      opening_time: {max: $max_opening_time}
      pull_in_energy: {max: $max_pull_in_energy}
  - name: a command that ends in each phase
    basis: own
    test: chatter
    set: {criterion: ends-open, count: 2, off_time: 300 ms}
    grid:
      on_time: [10 ms, 20 ms, 35 ms, 50 ms, 75 ms, 100 ms, 125 ms, 200 ms]
  - name: a command that returns in each phase
    basis: own
    test: chatter
    set: {criterion: ends-closed, count: 2}
    grid:
      on_time: [50 ms, 300 ms]
      off_time: [3 ms, 10 ms, 20 ms, 40 ms, 60 ms, 80 ms, 100 ms, 150 ms]
  - name: repeated commands
    basis: own
    test: cycle
    set: {on_time: 303 ms, off_time: 300 ms, count: 10}
    grid:
      voltage: [min, max]
    expect:
      closing_time: {max: $max_closing_time}
      opening_time: {max: $max_opening_time}
  - name: a command on too low a supply
    basis: own
    test: operate
    set: {criterion: stays-open, within: 1 s}
    grid:
      voltage: [50 % of $min_pick_up of min, 83 % of $min_pick_up of min, 98.5 % of $min_pick_up of min]
      frequency: [50 Hz, DC]
    requirements:
      - id: LOW-SUPPLY
        text: On a supply too low to close, it does not try
        expect: mean(power, 100 ms) <= $max_hold_power
  - name: a slow ramp under a standing command
    basis: own
    test: ramp
    set: {duration: 5 s, voltage: min}
    grid:
      frequency: [50 Hz, DC]
    expect:
      pick_up_voltage: {min: $min_pick_up of min, max: 85 % of min}
      drop_out_voltage: {min: $min_drop_out of min, max: 75 % of min}
      hysteresis: {min: 5 % of min}
  - name: a lost cycle
    basis: own
    test: dip
    set: {criterion: rides-through, level: 0 %, duration: $dip_withstand}
    grid:
      voltage: [min, max]
  - name: a lost supply
    basis: own
    test: dip
    set: {criterion: drops-out, duration: 1 s, voltage: min}
    grid:
      level: [0 %, 30 %]
  - name: dips around the command
    basis: own
    test: disturb
    set: {criterion: ends-closed, voltage: min}
    grid:
      edge: [closing, opening]
      delay: [-50 ms, -5 ms, 10 ms, 40 ms, 75 ms]
      level: [0 %, 30 %]
      duration: [15 ms, 120 ms]
