format: 1
description: The lowest voltage at which it closes and holds, over coil temperature.
rated: {min: 100 V, max: 250 V}
test: operate
set: {within: 1 s}
grid:
  frequency: [50 Hz, 60 Hz, DC]
  temperature: [-40 degC, 20 degC, 70 degC, 120 degC]
search:
  voltage: {from: min, to: 20 % of min, resolution: 0.1 V}
