format: 1
description: Every key of format 1
system: contactor
components:
  mechanics: {source: mechanics3, step: 100 us, solver: rk4, solver_step: 25 us}
  spare: {source: mechanics1, backend: native, ports: {pull: {name: force, gain: 2}}}
connections: [electromagnet.force -> spare.pull]
order: [controller, ecc, electromagnet, mechanics, spare]
algorithm: jacobi
step: 50 us
stop: 0.6 s
timeout: 60 s
set: {ecc.supply_voltage: 230 V}
inputs: table.csv
events:
  - {at: 10 ms, every: 1 s, for: 450 ms, set: {ecc.supply_on: true}}
  - {when: mechanics.contacts_closed, after: 50 ms, repeat: true, over: 20 ms, set: {ecc.supply_voltage: 220 V}}
record: {signals: [mechanics.anchor_position, electromagnet.current], every: 100 ms}
roles: {position: mechanics.bridge_position}
plots: {Spare: [spare.anchor_position]}
expect:
  closing_time: {min: 25 ms, max: 60 ms}
  electromagnet.current: {max: 7 A}
