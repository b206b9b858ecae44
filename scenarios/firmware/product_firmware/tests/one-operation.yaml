format: 1
description: Switch on, hold, and switch off, with the limits of the shipped scenario
scenario: close-hold-open
components: {controller: ../firmware.yaml}
