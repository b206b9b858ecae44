format: 1
description: No controller; timed events drive duty and release
system: contactor
components:
  controller: null
stop: 0.8 s
events:
  - {at: 100 ms, set: {ecc.supply_on: true, ecc.release: true, ecc.duty: 35 %}}
  - {at: 200 ms, set: {ecc.duty: 3 %}}
  - {at: 600 ms, set: {ecc.supply_on: false, ecc.release: false, ecc.duty: 0}}
expect:
  closing_time: {max: 60 ms}
  opening_time: {max: 30 ms}
  hold_current: {min: 0.25 A, max: 0.4 A}
  unintended_openings: {max: 0}
  reclosings: {max: 0}
