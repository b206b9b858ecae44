format: 1
description: The supply stays on, and a PLC line closes and opens the contactor
system: contactor
stop: 0.8 s
set:
  controller.plc_control: true
  ecc.supply_on: true
events:
  - {at: 100 ms, set: {controller.plc_on: true}}
  - {at: 600 ms, set: {controller.plc_on: false}}
expect:
  closing_time: {max: 40 ms}
  opening_time: {max: 30 ms}
  hold_force_margin: {min: $min_hold_force_margin}
  unintended_openings: {max: 0}
  reclosings: {max: 0}
