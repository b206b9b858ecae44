format: 1
sources: [timed.c]
defines: {PULL_IN_TICKS: 1000}
period: 100 us
