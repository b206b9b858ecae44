format: 1
scenario: close-hold-open
captures: [capture.csv]
map: {electromagnet.current: CH1 * 2 A/V}
parameters:
  electromagnet.coil_resistance: {min: 10 Ohm, max: 18 Ohm}
