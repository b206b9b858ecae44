format: 1
description: The lowest voltage at which it closes and holds, over coil temperature.
test: operate
set: {within: 1 s}
grid:
  frequency: [50 Hz, 60 Hz, DC]
  temperature: [$min_ambient, 20 degC, $max_ambient, 120 degC]
search:
  voltage: {from: min, to: 20 % of min, resolution: 0.1 V}
