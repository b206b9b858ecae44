format: 1
product: ABB AF370
description: Published values of the mechanics and the coil circuit; its magnet is a stand-in
components:
  mechanics: mechanics2
set:
  mechanics.anchor_mass: 0.484 kg
  mechanics.bridge_mass: 0.224 kg
  mechanics.contact_mass: 0.174 kg
  mechanics.roof_position: 12 mm
  mechanics.contact_offset: 3.8 mm
  mechanics.release_stiffness: 375 N/m
  mechanics.release_precompression: 38 mm
  mechanics.connection_stiffness: 5800 N/m
  mechanics.connection_precompression: 23.2 mm
  mechanics.contact_stiffness: 2e6 N/m
  mechanics.contact_damping: 600 N.s/m
  electromagnet.coil_resistance: 13.2 Ohm
  electromagnet.turns: 900  # the stand-in's
  ecc.power_limit: 1500 W
  ecc.zener_voltage: 30 V
  ecc.shunt_resistance: 0.27 Ohm
variants:
  mechanics2:
    mechanics.core_restitution: 0.458
    mechanics.roof_restitution: 0.458
    mechanics.contact_restitution: 0.5
  mechanics3:
    mechanics.core_stiffness: 5e7 N/m
    mechanics.core_damping: 3000 N.s/m
    mechanics.roof_stiffness: 3.4e5 N/m
    mechanics.roof_damping: 600 N.s/m
  mechanics4:
    mechanics.roof_position: 12.5 mm
    mechanics.core_stiffness: 5e7 N/m
    mechanics.core_damping: 3000 N.s/m
    mechanics.roof_stiffness: 2e6 N/m
    mechanics.roof_damping: 600 N.s/m
    mechanics.link_play: 0.5 mm
    mechanics.link_stiffness: 1.3e6 N/m
    mechanics.link_damping: 600 N.s/m
# For field tables of your own:
# magnet: {file: sweep.csv, turns: 900}
