format: 1
description: One of each form.
requirements:
  - id: REQ-3
    expect: current <= 6 A
  - id: REQ-20
    while: contacts and ecc.supply_level >= 0.85
    expect: mean(power, 100 ms) <= 1 kW
  - id: REQ-12
    text: Opens within 55 ms of the open command, and stays open
    after: not command
    within: 55 ms
    expect: not contacts
    for: 100 ms
    unless: command
  - {id: REQ-30, while: ecc.supply_level > 2, expect: contacts, optional: true}
