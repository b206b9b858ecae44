format: 1
description: Slow ramps, chatter, tilt, temperature, point on wave and rapid cycling.
rated: {min: 100 V, max: 250 V}
cases:
  - name: slow ramp
    basis: own
    test: ramp
    set: {duration: 10 s}
    grid:
      voltage: min
      frequency: [50 Hz, 60 Hz, DC]
      ecc.source_resistance: [0 Ohm, 2 Ohm]
    expect:
      pick_up_voltage: {max: 85 % of min}
      drop_out_voltage: {min: 20 % of max, max: 75 % of min}
      hysteresis: {min: 5 % of min}
  - name: chatter
    basis: own
    test: chatter
    grid:
      criterion: [ends-closed, ends-open]
      voltage: [min, max]
      on_time: [5 ms, 25 ms, 60 ms]
      off_time: [5 ms, 35 ms, 100 ms]
  - name: tilt
    source: ABB's catalogue allows 30 degrees
    basis: verified
    test: operate
    grid:
      voltage: [85 % of min, max]
      tilt: [-30 deg, 30 deg]
    expect:
      opening_time: {max: 55 ms}
      hold_force_margin: {min: 100 N}
  - name: temperature
    source: ABB's catalogue allows -40 °C to 70 °C ambient; 100 °C for a warm coil is our estimate
    basis: own
    test: operate
    grid:
      voltage: [85 % of min, 110 % of max]
      temperature: [-40 degC, 70 degC, 100 degC]
    expect:
      hold_force_margin: {min: 100 N}
  - name: closing at each point on the wave
    basis: own
    test: operate
    grid:
      voltage: [85 % of min, max]
      phase: [0 deg, 30 deg, 60 deg, 90 deg, 120 deg, 150 deg]
    expect:
      closing_time: {max: 60 ms}
  - name: a lost cycle at each point on the wave
    source: IEC 61000-4-11 has optional steps of 45 degrees
    basis: unverified
    test: dip
    set: {criterion: rides-through, level: 0 %, duration: 1 cycle}
    grid:
      voltage: [min, max]
      frequency: [50 Hz, 60 Hz]
      angle: [0 deg, 45 deg, 90 deg, 135 deg]
  - name: interruptions about as long as it rides through
    basis: own
    test: dip
    set: {criterion: recovers, level: 0 %}
    grid:
      voltage: [min, max]
      duration: {from: 24 ms, to: 48 ms, by: 2 ms}
  - name: rapid cycling
    basis: own
    test: cycle
    set: {on_time: 203 ms, off_time: 150 ms, count: 20}
    grid:
      voltage: [min, max]
  - name: long hold
    source: past the overflow of 16 bits that count milliseconds
    basis: own
    test: operate
    set: {hold: 70 s}
    grid:
      voltage: max
    expect:
      opening_time: {max: 55 ms}
