# The supply is judged by its level, a share of its nominal voltage, so these hold at any voltage
# within the ratings. The limits are wide: tighten a copy for your own product.
format: 1
description: What any sound firmware does. It closes, holds at low power, opens, and does not chatter.
requirements:
  - id: CLOSES
    text: Closes within 300 ms of a close command with a good supply
    after: command and ecc.supply_on and ecc.supply_level >= 0.85
    within: 300 ms
    expect: contacts
    for: 50 ms
    unless: not (command and ecc.supply_on and ecc.supply_level >= 0.85)
  - id: HOLD-POWER
    text: Holds at low power
    while: min(contacts and command and ecc.supply_level >= 0.85, 400 ms)
    expect: mean(power, 100 ms) <= 4.5 W
  - id: OPENS
    text: Opens within 100 ms of the open command, and stays open
    after: not command
    within: 100 ms
    expect: not contacts
    for: 50 ms
    unless: command
