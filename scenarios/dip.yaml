format: 1
description: Ride through the loss of a whole cycle of 230 V while holding
system: contactor
stop: 1 s
set:
  ecc.supply_voltage: 230 V
events:
  - {at: 100 ms, set: {ecc.supply_on: true}}
  - {when: mechanics.contacts_closed, after: 300 ms, set: {ecc.supply_level: 0}, for: 20 ms}
  - {at: 800 ms, set: {ecc.supply_on: false}}
expect:
  closing_time: {min: 25 ms, max: 60 ms}
  hold_force_margin: {min: 0 N}
  unintended_openings: {max: 0}
  opening_time: {max: 55 ms}
  reclosings: {max: 0}
