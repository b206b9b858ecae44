format: 1
bench: virtual
watchdog: 200 ms
to_card:
  travel: {channel: ao2, signal: mechanics.anchor_position, unit: m, gain: 250}
