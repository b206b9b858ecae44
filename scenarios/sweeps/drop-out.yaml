format: 1
description: The lowest share of the lowest rated voltage at which it keeps holding.
test: dip
set: {voltage: min, duration: 1 s}
grid:
  frequency: [50 Hz, 60 Hz, DC]
search:
  level: {from: 100 %, to: 0 %, resolution: 0.1 %}
