# The example firmware for the contactor af370-24-60.
format: 1
sources: example_firmware.c
defines: {COIL_24_60: 1}
