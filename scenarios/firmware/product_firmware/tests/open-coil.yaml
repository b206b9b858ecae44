format: 1
description: The coil's wire breaks in hold
system: contactor
components: {controller: ../firmware.yaml}
stop: 0.9 s
set: {ecc.supply_on: true, controller.plc_control: true}
events:
  - {at: 20 ms, for: 700 ms, set: {controller.plc_on: true}}
  - {at: 300 ms, set: {electromagnet.coil_open: true}}
requirements:
  - id: FAULT-SHOWN
    text: It shows the fault, and stops the drive
    after: electromagnet.coil_open
    within: 300 ms
    expect: controller.fault_led and controller.fault == NO_CURRENT and controller.duty == 0
    for: 100 ms
  - id: FAULT-CLEARED
    text: The end of the command clears the fault
    after: not controller.plc_on
    within: 20 ms
    expect: not controller.fault_led
