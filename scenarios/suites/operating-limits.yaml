# A level is `verified` if it was seen in the secondary source named, and `unverified` if not.
# Check a licensed copy of the standard before you rely on any. The criteria are this suite's own.
format: 1
description: Pick-up and drop-out limits after IEC 60947-4-1.
rated: {min: 100 V, max: 250 V}
requirements: coil-ratings
cases:
  - name: closes at the ends of the range
    source: IEC 60947-4-1, as cited in ABB's catalogue
    basis: verified
    test: operate
    grid:
      voltage: [85 % of min, 110 % of max]
      frequency: [50 Hz, 60 Hz, DC]
  - name: closes with a hot coil
    source: IEC 60947-4-1 asks for a hot coil at 40 °C ambient; 100 °C is our estimate
    basis: unverified
    test: operate
    set: {temperature: 100 degC}
    grid:
      voltage: [85 % of min, 110 % of max]
      frequency: [50 Hz, 60 Hz, DC]
  - name: holds at 75 %
    source: IEC 60947-4-1, with a cold coil
    basis: unverified
    test: dip
    set: {criterion: rides-through, level: 75 %, duration: 2 s, temperature: -5 degC}
    grid:
      voltage: min
      frequency: [50 Hz, 60 Hz, DC]
  - name: drops out at 20 % AC
    source: IEC 60947-4-1, with a cold coil
    basis: unverified
    test: dip
    set: {criterion: drops-out, level: 20 %, duration: 2 s, temperature: -5 degC}
    grid:
      voltage: max
      frequency: [50 Hz, 60 Hz]
  - name: drops out at 10 % DC
    source: IEC 60947-4-1, with a cold coil
    basis: unverified
    test: dip
    set: {criterion: drops-out, level: 10 %, duration: 2 s, temperature: -5 degC}
    grid:
      voltage: max
      frequency: DC
  - name: pick-up voltage
    source: between ABB's drop-out of 55 % and the standard's closing limit
    basis: own
    test: operate
    set: {within: 1 s}
    grid:
      frequency: [50 Hz, 60 Hz, DC]
    search:
      voltage: {from: min, to: 20 % of min, resolution: 0.25 % of min}
    expect:
      threshold: {min: 60 % of min, max: 85 % of min}
  - name: opening time
    basis: own
    test: operate
    grid:
      voltage: [min, max]
      frequency: [50 Hz, 60 Hz, DC]
    expect:
      opening_time: {max: 55 ms}
  - name: power
    source: ABB's catalogue gives 4.5 W in hold for the whole device; the bound on energy is ours
    basis: own
    test: operate
    grid:
      voltage: [min, max]
      frequency: [50 Hz, DC]
    expect:
      hold_power: {max: 4.5 W}
      pull_in_energy: {max: 60 J}
  - name: closing time
    source: ABB's catalogue gives 30 ms to 60 ms
    basis: verified
    test: operate
    grid:
      voltage: [min, 150 % of min, 80 % of max, max]
      frequency: [50 Hz, 60 Hz, DC]
    expect:
      closing_time: {max: 60 ms}
      hold_force_margin: {min: 100 N}
  - name: works all over the range
    source: arithmetic may overflow in a narrow band of voltages
    basis: own
    test: operate
    set: {hold: 0.5 s}
    grid:
      voltage: {from: 85 % of min, to: 110 % of max, count: 20}
      frequency: [50 Hz, DC]
    expect:
      opening_time: {max: 55 ms}
      pull_in_energy: {max: 60 J}
      hold_force_margin: {min: 100 N}
  - name: leaves the coil alone below its drop-out
    source: ABB's catalogue gives a drop-out of 55 %
    basis: own
    test: operate
    set: {criterion: stays-open, within: 1 s}
    grid:
      voltage: [30 % of min, 50 % of min]
      frequency: [50 Hz, 60 Hz, DC]
    requirements:
      - id: LOW-SUPPLY
        text: On a supply too low to close, it does not try
        expect: mean(power, 100 ms) <= 4.5 W
  - name: power with a cold and a hot coil
    source: ABB's catalogue gives 4.5 W in hold, from -40 °C to 70 °C ambient; 100 °C is our estimate
    basis: own
    test: operate
    grid:
      voltage: [min, 110 % of max]
      frequency: [50 Hz, DC]
      temperature: [-40 degC, 100 degC]
    expect:
      hold_power: {max: 4.5 W}
      hold_force_margin: {min: 100 N}
