format: 1
rated: {min: 100 V, max: 250 V}
cases:
  - name: one lost cycle
    basis: own
    test: dip
    set: {criterion: rides-through, level: 0 %, duration: 1 cycle}
    grid: {voltage: [min, 110 % of max]}
