format: 1
description: Ten cycles, each starting at another point on the supply's wave
system: contactor
stop: 8 s
events:
  - {at: 100 ms, every: 801 ms, set: {ecc.supply_on: true}, for: 500 ms}
record: {every: 500 us}
expect:
  closing_time: {min: 25 ms, max: 60 ms}
  opening_time: {max: 55 ms}
  hold_force_margin: {min: 100 N}
  unintended_openings: {max: 0}
  reclosings: {max: 0}
