format: 1
sources: behaviours.c
main: main
interrupts: {fast_handler: 100 us, slow_handler: 1 ms}
pins: {aux_closed: input, fault_led: output}
analog: {which: input}
nvm: 8
hang_time: 20 ms
watch: [fast_count, slow_count, own_count, fast_in_slow, slow_in_fast, only_written,
        state.mode, state.flag, state.level, "state.window[2] as third"]
