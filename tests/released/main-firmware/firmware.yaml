format: 1
sources: main.c
main: main
interrupts: {timer_handler: 1 ms}
pins: {button: input, lamp: output}
analog: {sensor: input}
nvm: 4
nvm_file: start.bin
nvm_byte_time: 200 us
block_time: 50 ns
hang_time: 10 ms
seed: 0
watch: [ticks, "main.c:stored.boots as boots", reading]
