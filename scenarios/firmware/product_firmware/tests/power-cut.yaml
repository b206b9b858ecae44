format: 1
description: The card loses its power while it stores the third operation
system: contactor
components: {controller: ../firmware.yaml}
parameters: {delay: 0.2 ms}
stop: 1.1 s
set: {ecc.supply_on: true, controller.plc_control: true}
events:
  - {at: 20 ms, every: 350 ms, for: 200 ms, set: {controller.plc_on: true}}
  # A card whose capacitor has dried out stops as soon as its supply does.
  - when: controller.nvm_busy and controller.operations == 3
    after: $delay
    set: {ecc.supply_level: 0, ecc.hold_up_time: 0 s}
    for: 50 ms
requirements:
  - id: COUNT-SURVIVES
    text: A torn write costs at most the operation that was being stored
    after: max(controller.nvm_busy, 0.2 ms) and not ecc.card_powered
    within: 60 ms
    expect: 2 <= controller.operations <= 3
    for: 20 ms
