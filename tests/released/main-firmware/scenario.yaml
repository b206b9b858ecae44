format: 1
components: {card: firmware.yaml}
stop: 10 ms
set: {card.card_powered: true, card.button: true, card.sensor: 1.65 V}
expect: {card.watchdog_resets: {max: 0}}
