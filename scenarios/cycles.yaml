format: 1
description: Ten cycles, each starting at another point on the supply's wave
system: contactor
stop: 8 s
events:
  - {at: 100 ms, every: 801 ms, set: {ecc.supply_on: true}, for: 500 ms}
record: {every: 500 us}
expect:
  closing_time: {min: $min_closing_time, max: $max_closing_time}
  opening_time: {max: $max_opening_time}
  hold_force_margin: {min: $min_hold_force_margin}
  unintended_openings: {max: 0}
  reclosings: {max: 0}
