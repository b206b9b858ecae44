format: 1
description: Switch 250 V AC on, hold, and switch it off
system: contactor
stop: 0.8 s
events:
  - {at: 100 ms, set: {ecc.supply_on: true}}
  - {at: 600 ms, set: {ecc.supply_on: false}}
expect:
  closing_time: {min: 25 ms, max: 60 ms}
  opening_time: {max: 55 ms}
  bounce_duration: {max: 10 ms}
  hold_current: {min: 0.25 A, max: 0.4 A}
  hold_force_margin: {min: 100 N}
  unintended_openings: {max: 0}
  reclosings: {max: 0}
