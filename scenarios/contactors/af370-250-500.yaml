# A stand-in, not ABB data. It is af370 scaled by k = 2.5: turns and voltages times k, resistances
# times k squared, and currents over k. The drops over diodes and transistors do not scale.
format: 1
product: AF370, 250-500 V coil (stand-in)
description: A stand-in for the 250-500 V coil, scaled from the 100-250 V one
contactor: af370
rated: {min: 250 V, max: 500 V}
limits:
  nominal_voltage: 400 V
  max_current: 3.2 A
  min_hold_current: 0.1 A
  max_hold_current: 0.16 A
  max_source_resistance: 12.5 Ohm
set:
  electromagnet.turns: 2250
  electromagnet.coil_resistance: 82.5 Ohm
  ecc.power_good_voltage: 50 V
  ecc.zener_voltage: 75 V
  ecc.on_resistance: 2.6875 Ohm
  ecc.shunt_resistance: 1.6875 Ohm
  ecc.freewheel_resistance: 1.3125 Ohm
  ecc.divider_upper: 2153.45 kOhm  # V_mon is as high as with the 100-250 V coil
variants:
  controller:
    controller.pick_up_voltage: 187.5 V
    controller.drop_out_voltage: 137.5 V
    controller.voltage_limit: 325 V
    controller.least_supply: 50 V
    controller.pull_in_current: 2 A
    controller.hold_current: 0.128 A
    controller.pull_in_gain: 250 V/A
    controller.hold_gain: 937.5 V/A
    controller.assumed_resistance: 84.375 Ohm
    controller.v_mon_gain: 0.0010669
    controller.i_mon_gain: 1.6875 V/A
