# The supply is judged by its level, a share of its nominal voltage, so these hold at any voltage
# within the ratings. The limits are wide: tighten a copy for your own product.
# `min(condition, 400 ms)` means "has held for 400 ms", and `max(...)` "has held at some time in it".
format: 1
description: What any sound firmware does. It closes, holds at low power, opens, and does not chatter.
requirements:
  - id: BASIC-CLOSES
    text: Closes within 300 ms of a close command with a good supply
    after: command and supply_on and supply_level >= 0.85
    within: 300 ms
    expect: contacts
    for: 50 ms
    unless: not (command and supply_on and supply_level >= 0.85)
  - id: BASIC-HOLD-POWER
    text: Holds at low power
    while: min(contacts and command and supply_on and supply_level >= 0.85, 400 ms)
    expect: mean(power, 100 ms) <= 4.5 W
  - id: BASIC-STAYS-CLOSED
    text: Stays closed while the command and the supply are good
    while: >-
      min(command and supply_on and supply_level >= 0.85, 300 ms)
      and max(min(contacts, 100 ms), 10 ms)
    expect: contacts
  - id: BASIC-RIDES-THROUGH
    text: Stays closed through a dip of up to 20 ms in hold
    while: >-
      min(command and supply_on, 500 ms) and max(min(contacts, 300 ms), 10 ms)
      and max(supply_level < 0.85, 100 ms) and mean(supply_level < 0.85, 500 ms) <= 0.04
    expect: contacts
  - id: BASIC-DROPS-OUT
    text: Opens within 500 ms of losing its supply
    after: supply_level <= 0.1 or not supply_on
    within: 500 ms
    expect: not contacts
    for: 100 ms
    unless: supply_level > 0.1 and supply_on
  - id: BASIC-OPENS
    text: Opens within 100 ms of the open command
    after: not command
    within: 100 ms
    expect: not contacts
    for: 50 ms
    unless: command
  - id: BASIC-STAYS-OPEN
    text: Never closes, and leaves the coil off, without a command and a supply
    while: min(not command, 250 ms) or min(supply_level <= 0.1 or not supply_on, 600 ms)
    expect: not contacts and power <= 0.5 W
  - id: BASIC-NO-CHATTER
    text: Does not close again once the command and the supply have been steady for 500 ms
    while: >-
      min(command and supply_on, 500 ms)
      and max(supply_level, 500 ms) - min(supply_level, 500 ms) <= 0.001
    expect: not contacts or min(contacts, 1 ms)
