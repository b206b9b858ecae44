format: 1
description: Close and open at the rated tilt, first one way and then the other
system: contactor
stop: 1.8 s
set:
  mechanics.mounting_angle: $max_tilt
events:
  - {at: 100 ms, every: 1 s, set: {ecc.supply_on: true}, for: 500 ms}
  - {at: 850 ms, set: {mechanics.mounting_angle: -$max_tilt}, over: 200 ms}
expect:
  closing_time: {min: $min_closing_time, max: $max_closing_time}
  opening_time: {max: $max_opening_time}
  hold_force_margin: {min: $min_hold_force_margin}
  unintended_openings: {max: 0}
  reclosings: {max: 0}
