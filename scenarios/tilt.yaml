format: 1
description: Close and open tilted by 30 degrees, first one way and then the other
system: contactor
stop: 1.8 s
set:
  mechanics.mounting_angle: 30 deg
events:
  - {at: 100 ms, every: 1 s, set: {ecc.supply_on: true}, for: 500 ms}
  - {at: 850 ms, set: {mechanics.mounting_angle: -30 deg}, over: 200 ms}
expect:
  closing_time: {min: 25 ms, max: 60 ms}
  opening_time: {max: 55 ms}
  hold_force_margin: {min: 100 N}
  unintended_openings: {max: 0}
  reclosings: {max: 0}
