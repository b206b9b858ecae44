# A level is `verified` if it was seen in the secondary source named, and `unverified` if not.
# Check a licensed copy of the standard before you rely on any. The criteria are this suite's own.
format: 1
description: Voltage sags after SEMI F47. The reference controller fails 50 % at 100 V.
set: {criterion: rides-through}
cases:
  - name: 50 % for 200 ms
    source: SEMI F47-0706, required, in Astrodyne TDI's application note
    basis: verified
    test: dip
    set: {level: 50 %, duration: 200 ms}
    grid:
      voltage: [min, max]
      frequency: [50 Hz, 60 Hz]
  - name: 70 % for 500 ms
    source: SEMI F47-0706, required, in Astrodyne TDI's application note
    basis: verified
    test: dip
    set: {level: 70 %, duration: 500 ms}
    grid:
      voltage: [min, max]
      frequency: [50 Hz, 60 Hz]
  - name: 80 % for 1 s
    source: SEMI F47-0706, required, in Astrodyne TDI's application note
    basis: verified
    test: dip
    set: {level: 80 %, duration: 1 s}
    grid:
      voltage: [min, max]
      frequency: [50 Hz, 60 Hz]
  - name: 0 % for one cycle
    source: SEMI F47-0706, recommended, at legalclarity.org after a PG&E bulletin
    basis: verified
    test: dip
    set: {level: 0 %, duration: 1 cycle}
    grid:
      voltage: [min, max]
      frequency: [50 Hz, 60 Hz]
  - name: 80 % for 10 s
    source: SEMI F47-0706, recommended
    basis: unverified
    test: dip
    set: {level: 80 %, duration: 10 s}
    grid:
      voltage: [min, max]
      frequency: [50 Hz, 60 Hz]
