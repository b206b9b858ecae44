/* One step of the bench: write the outputs, wait for the clock, read the inputs.

   What is written appears at the clock edge that is then waited for. After missed clocks, the
   following steps use the same sample without waiting, until the model has caught up. */
#ifndef DAQ_CYCLE_H
#define DAQ_CYCLE_H

#include <math.h>

#include "chil_clock.h"
#include "daq_duty.h"
#include "device.h" /* the maker's */

#define MOST_ATTEMPTS 100
/* Within this time no count difference can pass 31 bits, up to a timebase of 200 MHz. */
#define LONGEST_WINDOW (10 * (int64_t)NANOSECONDS)
/* The device's clock may run slower than the host's by one part in this many. */
#define CLOCK_TOLERANCE 5000

#define EACH_CHANNEL(group)                                                                        \
    for (Channel *channel = cycle->channels + (group)->first, *const first = channel; channel < first + (group)->count; channel++)

static inline double as_level(const Channel *channel, double value) {
    if (!isnan(channel->threshold)) value = value > channel->threshold;
    return channel->invert ? value == 0.0 : value;
}

static inline double clamped_volts(Cycle *cycle, Channel *channel) {
    double volts = channel->gain * as_level(channel, channel->value) + channel->offset;
    if (volts >= channel->min && volts <= channel->max) return volts;
    double limited = isnan(volts) ? channel->safe : volts < channel->min ? channel->min : channel->max;
    double middle = 0.5 * (channel->min + channel->max);
    if (!channel->clipped_steps++) channel->first_clipped_step = cycle->steps, channel->furthest = limited;
    if (fabs(volts - middle) > fabs(channel->furthest - middle)) channel->furthest = volts;
    cycle->clipped = true;
    return limited;
}

/* False if the device failed. A late call makes the step an overrun. */
static inline bool worked(Cycle *cycle, Outcome outcome) {
    cycle->overrun |= outcome == DEVICE_LATE;
    return outcome != DEVICE_FAILED;
}

static inline bool feed_watchdog_if_due(Cycle *cycle) {
    int64_t now = cycle->now();
    if (!cycle->has_watchdog || now - cycle->last_feeding < cycle->feeding_interval) return true;
    cycle->last_feeding = now;
    return DEVICE.feed_watchdog(&cycle->device) != DEVICE_FAILED;
}

/* The watchdog is fed first: once it has expired, the device ignores digital writes. */
static inline bool write_outputs(Cycle *cycle, int64_t *entered) {
    const ChannelGroup *analog = &cycle->groups[ANALOG_OUT], *digital = &cycle->groups[DIGITAL_OUT];
    double volts[MOST_CHANNELS];
    uint8_t levels[MOST_CHANNELS];
    uint64_t lines = 0;
    EACH_CHANNEL(analog) volts[channel - first] = clamped_volts(cycle, channel);
    EACH_CHANNEL(digital) lines = lines << 1 | (levels[channel - first] = as_level(channel, channel->value) != 0.0);
    bool lines_changed = (int64_t)lines != cycle->lines_written;
    cycle->lines_written = (int64_t)lines;
    *entered = clock_now();
    return feed_watchdog_if_due(cycle) && worked(cycle, DEVICE.write_outputs(&cycle->device, volts, levels, lines_changed));
}

static inline bool await_clock(Cycle *cycle) {
    if (!cycle->is_hardware_timed) {
        int64_t deadline = cycle->origin + (cycle->steps + 1) * cycle->step;
        cycle->overrun |= cycle->now() > deadline;
        cycle->wait_until(deadline, cycle->step);
        return true;
    }
    return worked(cycle, DEVICE.await_clock(&cycle->device));
}

/* These may be an edge newer than the counters without harm. */
static inline bool read_channels(Cycle *cycle) {
    const ChannelGroup *analog = &cycle->groups[ANALOG_IN], *digital = &cycle->groups[DIGITAL_IN];
    double volts[MOST_CHANNELS];
    uint8_t levels[MOST_CHANNELS];
    if (DEVICE.read_inputs(&cycle->device, volts, levels) == DEVICE_FAILED) return false;
    EACH_CHANNEL(analog) channel->value = as_level(channel, (volts[channel - first] - channel->offset) / channel->gain);
    EACH_CHANNEL(digital) channel->value = as_level(channel, levels[channel - first] != 0);
    return true;
}

/* Waits for a whole sample that is newer than the last. `woke` is on the cycle's own clock. */
static inline bool take_sample(Cycle *cycle, CounterSample *sample, int64_t *woke, int64_t *waited) {
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        int64_t before = clock_now();
        if (!await_clock(cycle)) return false;
        *waited += clock_now() - before;
        *woke = cycle->now();
        Outcome read = DEVICE.read_counters(&cycle->device, sample);
        if (read == DEVICE_FAILED) return false;
        /* A clock edge between two reads tears the sample: its parts are then of different instants. */
        bool is_torn = read == DEVICE_LATE || (!cycle->is_hardware_timed && cycle->now() - *woke > cycle->step);
        if (!is_torn && sample->counts.time != cycle->counts.time) return read_channels(cycle);
        if (!is_torn && !cycle->is_hardware_timed) return give_up(cycle, "the counter of the timebase does not count");
        cycle->overrun = true;
    }
    return give_up(cycle, "samples were lost: the driver cannot read the counters within one step. Use a longer step");
}

/* Starts the device. The first sample only opens the first window. */
__attribute__((cold)) static bool begin(Cycle *cycle) {
    CounterSample sample = {{0, 0, 0}, 0, 0};
    int64_t woke = 0, waited = 0;
    if (DEVICE.start(&cycle->device) == DEVICE_FAILED) return false;
    cycle->last_feeding = cycle->now() - cycle->feeding_interval;
    cycle->origin = cycle->now();
    cycle->lines_written = -1;
    cycle->counts.time = UINT64_MAX;
    if (!take_sample(cycle, &sample, &woke, &waited)) return false;
    cycle->counts = sample.counts;
    cycle->origin = cycle->last_sample = woke;
    cycle->overrun = false;
    return true;
}

/* The host cannot see the device's edges, so the earliest wake-up so far stands for "on time". */
static inline void follow_clock(Cycle *cycle, const CounterSample *sample, int64_t woke) {
    int64_t clocks = (woke - cycle->origin) / cycle->step - cycle->steps;
    if (cycle->is_hardware_timed) {
        clocks = ((uint32_t)(sample->counts.time - cycle->counts.time) + cycle->step_counts / 2) / cycle->step_counts;
        int64_t implied = woke - (cycle->steps + clocks) * cycle->step;
        int64_t drifted = cycle->origin + clocks * cycle->step / CLOCK_TOLERANCE;
        cycle->origin = implied < drifted ? implied : drifted;
    }
    cycle->backlog = clocks > 1 ? clocks - 1 : 0;
    cycle->missed_clocks += cycle->backlog;
    cycle->overrun |= cycle->backlog > 0;
}

static inline bool exchange(Cycle *cycle, int64_t *woke) {
    CounterSample sample = {{0, 0, 0}, 0, 0};
    int64_t entered, waited = 0;
    if (!write_outputs(cycle, &entered) || !take_sample(cycle, &sample, woke, &waited)) return false;
    cycle->driver_time = (double)(clock_now() - entered - waited) / NANOSECONDS;
    cycle->wait_time += (double)waited / NANOSECONDS;
    if (*woke - cycle->last_sample > LONGEST_WINDOW)
        return give_up(cycle, "samples were lost: the loop stalled for so long that the counters may have wrapped");
    cycle->last_sample = *woke;
    follow_clock(cycle, &sample, *woke);
    /* The run may end while it catches up, and must still learn of an expiry. */
    return (!cycle->backlog || feed_watchdog_if_due(cycle)) && measure_duty(cycle, &sample);
}

/* False leaves the reason in the device's `message`. */
static inline bool cycle_step(Cycle *cycle) {
    int64_t now = 0;
    cycle->driver_time = cycle->wait_time = 0.0;
    cycle->clipped = cycle->overrun = false;
    if (cycle->steps == 0) {
        int64_t before = clock_now();
        if (!begin(cycle)) return false;
        cycle->wait_time = (double)(clock_now() - before) / NANOSECONDS;
    }
    if (cycle->backlog) {
        cycle->backlog--;
        cycle->duty_is_fresh = false;
        cycle->overrun = true;
        now = cycle->now();
    } else if (!exchange(cycle, &now)) {
        return false;
    }
    cycle->lateness = (double)(now - cycle->origin - ++cycle->steps * cycle->step) / NANOSECONDS;
    return true;
}

#endif
