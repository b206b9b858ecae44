# The supply is judged by its level, a share of its nominal voltage, so these hold at any voltage
# within the ratings. Each `$name` is one of the contactor file's `limits`. The times are wide.
# `min(condition, 400 ms)` means "has held for 400 ms", and `max(...)` "has held at some time in it".
format: 1
description: What any sound firmware does. It closes, holds at low power, opens, and does not chatter.
requirements:
  - id: BASIC-CLOSES
    text: Closes within five times its closing time, on a good supply
    after: command and supply_on and supply_level >= 0.85
    within: 500 % of $max_closing_time
    expect: contacts
    for: 50 ms
    unless: not (command and supply_on and supply_level >= 0.85)
  - id: BASIC-HOLD-POWER
    text: Holds at low power
    while: min(contacts and command and supply_on and supply_level >= 0.85, $time_to_hold)
    expect: mean(power, 100 ms) <= $max_hold_power
  - id: BASIC-STAYS-CLOSED
    text: Stays closed while the command and the supply are good
    while: >-
      min(command and supply_on and supply_level >= 0.85, 300 ms)
      and max(min(contacts, 100 ms), 10 ms)
    expect: contacts
  - id: BASIC-RIDES-THROUGH
    text: Stays closed through a dip in hold that it is rated for
    while: >-
      min(command and supply_on, 500 ms) and max(min(contacts, 300 ms), 10 ms)
      and max(supply_level < 0.85, 100 ms) and mean(supply_level < 0.85, 500 ms) <= $dip_withstand / 500 ms
    expect: contacts
  - id: BASIC-DROPS-OUT
    text: Opens within 500 ms of losing its supply
    after: supply_level <= 0.1 or not supply_on
    within: 500 ms
    expect: not contacts
    for: 100 ms
    unless: supply_level > 0.1 and supply_on
  - id: BASIC-OPENS
    text: Opens soon after the open command
    after: not command
    within: 180 % of $max_opening_time
    expect: not contacts
    for: 50 ms
    unless: command
  - id: BASIC-STAYS-OPEN
    text: Never closes, and leaves the coil off, without a command and a supply
    while: min(not command, 250 ms) or min(supply_level <= 0.1 or not supply_on, 600 ms)
    expect: not contacts and power <= $max_idle_power
  - id: BASIC-NO-CHATTER
    text: Does not close again once the command and the supply have been steady for 500 ms
    while: >-
      min(command and supply_on, 500 ms)
      and max(supply_level, 500 ms) - min(supply_level, 500 ms) <= 0.001
    expect: not contacts or min(contacts, 1 ms)
