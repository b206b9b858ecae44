format: 1
description: A coil on a plain DC voltage, and one moving body; set electromagnet.source_voltage to pull
components:
  electromagnet: electromagnet
  mechanics: mechanics_plunger
connections:
  - mechanics.anchor_position -> electromagnet.anchor_position
  - mechanics.anchor_velocity -> electromagnet.anchor_velocity
  - electromagnet.force -> mechanics.force
step: 10 us
roles:
  command: electromagnet.source_voltage
  contacts: mechanics.seated
  position: mechanics.anchor_position
  current: electromagnet.current
  force: electromagnet.force
  load: mechanics.spring_load
  impact_time: mechanics.core_impact_time
  impact_speed: mechanics.core_impact_speed
plots:
  Voltage: [electromagnet.source_voltage]
  Current: [electromagnet.current]
  Force: [electromagnet.force, mechanics.spring_load]
  Position: [mechanics.anchor_position]
