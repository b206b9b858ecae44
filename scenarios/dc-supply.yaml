format: 1
description: Close, hold and open on 110 V DC
system: contactor
stop: 0.8 s
set:
  ecc.supply_voltage: 110 V
  ecc.supply_frequency: 0 Hz
events:
  - {at: 100 ms, set: {ecc.supply_on: true}}
  - {at: 600 ms, set: {ecc.supply_on: false}}
expect:
  closing_time: {min: 25 ms, max: 60 ms}
  opening_time: {max: 55 ms}
  hold_force_margin: {min: 100 N}
  unintended_openings: {max: 0}
  reclosings: {max: 0}
