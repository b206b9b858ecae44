format: 1
description: Found by chil explore with seed 0
stop: 700 ms
set:
  controller.hold_current: '0.6'
  ecc.supply_voltage: 100 V
  ecc.supply_frequency: 50 Hz
events:
  - {at: 100 ms, set: {ecc.supply_on: true}}
requirements:
  - id: BASIC-HOLD-POWER
    text: Holds at low power
    while: min(contacts and command and supply_on and supply_level >= 0.85, 400 ms)
    expect: mean(power, 100 ms) <= 4.5 W
