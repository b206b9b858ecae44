format: 1
description: A virtual USB-6001, which reads the duty through a filter; use a step of 1 ms
bench: usb-6001
device: Virtual1
virtual: {product: usb-6001, driver_latency: 125 us}
to_card:
  plc_control: port0/line3
