format: 1
scenario: close-hold-open
random:
  count: 2
  seed: 1
  vary:
    voltage: {min: 100 V, max: 250 V}
    electromagnet.coil_resistance: {sigma: 3 %}
