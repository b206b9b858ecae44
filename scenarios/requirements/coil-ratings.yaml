format: 1
description: What the coil must be spared, whatever the supply and the command do. Shipped suites use these.
requirements:
  - id: COIL-CURRENT
    # The catalogue's 410 W of pull-in drive 5.6 A through the coil.
    text: The current stays below one and a half times that of the catalogue's pull-in
    expect: current <= 8 A
  - id: COIL-HOLD
    text: Once closed on a good supply, it keeps to the catalogue's hold power
    while: min(contacts and command and supply_level >= 0.85, 500 ms)
    expect: mean(power, 100 ms) <= 4.5 W
  - id: COIL-RELEASE
    text: The drive ends within the opening time of the command's end, in any phase
    after: not command
    within: 55 ms
    expect: mean(power, 10 ms) <= 0.5 W
    for: 50 ms
    unless: command
  - id: COIL-IDLE
    text: Without a command it is open, and the coil is not driven
    while: min(not command, 200 ms)
    expect: not contacts and mean(power, 100 ms) <= 0.5 W
