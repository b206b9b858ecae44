format: 1
scenario: dip
parameters: {when: 50 ms}
events:
  - {at: $when, set: {controller.i_mon.offset: 1 mV}}
