/* One step of the bench: write the outputs, wait for the clock, read the inputs.

   What is written appears at the clock edge that is then waited for. After missed clocks, the
   following steps use the same sample without waiting, until the model has caught up. */
#ifndef DAQ_CYCLE_H
#define DAQ_CYCLE_H

#include <math.h>

#include "chil_clock.h"
#include "daq_duty.h"

#define DAQ_TIMEOUT 1.0
#define MOST_ATTEMPTS 100
/* Within this time no count difference can pass 31 bits, up to a timebase of 200 MHz. */
#define LONGEST_WINDOW (10 * (int64_t)NANOSECONDS)
/* The device's clock may run slower than the host's by one part in this many. */
#define CLOCK_TOLERANCE 5000

#define EACH_CHANNEL(group)                                                                        \
    for (Channel *channel = cycle->channels + (group)->first, *const first = channel; channel < first + (group)->count; channel++)

static inline bool is_hardware_timed(const Cycle *cycle) { return cycle->groups[ANALOG_OUT].is_clocked; }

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

static inline bool written(Cycle *cycle, int32_t status) {
    cycle->overrun |= status == DAQ_WARNING_WRITE_NOT_COMPLETE_BEFORE_SAMP_CLK;
    return accepted(cycle, status);
}

static inline bool feed_watchdog_if_due(Cycle *cycle) {
    int64_t now = cycle->now();
    if (!cycle->watchdog || now - cycle->last_feeding < cycle->feeding_interval) return true;
    cycle->last_feeding = now;
    return accepted(cycle, cycle->ControlWatchdogTask(cycle->watchdog, DAQ_RESET_TIMER));
}

/* The watchdog is fed first: once it has expired, the device ignores digital writes. */
static inline bool write_outputs(Cycle *cycle, int64_t *entered) {
    const ChannelGroup *analog = &cycle->groups[ANALOG_OUT], *digital = &cycle->groups[DIGITAL_OUT];
    double volts[MOST_CHANNELS];
    uint8_t levels[MOST_CHANNELS];
    uint64_t lines = 0;
    int32_t count;
    EACH_CHANNEL(analog) volts[channel - first] = clamped_volts(cycle, channel);
    EACH_CHANNEL(digital) lines = lines << 1 | (levels[channel - first] = as_level(channel, channel->value) != 0.0);
    bool lines_are_due = digital->is_clocked || (int64_t)lines != cycle->lines_written;
    cycle->lines_written = (int64_t)lines;
    *entered = clock_now();
    return feed_watchdog_if_due(cycle) &&
           written(cycle, cycle->WriteAnalogF64(analog->task, 1, false, DAQ_TIMEOUT, DAQ_GROUP_BY_CHANNEL, volts, &count, NULL)) &&
           (!lines_are_due || written(cycle, cycle->WriteDigitalLines(digital->task, 1, false, DAQ_TIMEOUT,
                                                                      DAQ_GROUP_BY_CHANNEL, levels, &count, NULL)));
}

static inline bool await_clock(Cycle *cycle) {
    if (!is_hardware_timed(cycle)) {
        int64_t deadline = cycle->origin + (cycle->steps + 1) * cycle->step;
        cycle->overrun |= cycle->now() > deadline;
        cycle->wait_until(deadline, cycle->step);
        return true;
    }
    uint32_t is_late = false;
    int32_t status = cycle->WaitForNextSampleClock(cycle->groups[ANALOG_OUT].task, DAQ_TIMEOUT, &is_late);
    bool is_very_late = status == DAQ_ERROR_WAIT_FOR_NEXT_SAMP_CLK_DETECTED_3_OR_MORE_SAMP_CLKS;
    cycle->overrun |= is_late || is_very_late || status == DAQ_WARNING_WAIT_FOR_NEXT_SAMP_CLK_DETECTED_MISSED_SAMP_CLK;
    return is_very_late || accepted(cycle, status);
}

/* A clock edge between two reads tears the sample: its parts are then of different instants. */
static inline bool was_read(Cycle *cycle, int32_t status, bool *is_torn) {
    *is_torn |= status == DAQ_WARNING_READ_NOT_COMPLETE_BEFORE_SAMP_CLK;
    return accepted(cycle, status);
}

static inline bool read_counter(Cycle *cycle, DaqTask task, uint64_t *count, bool *is_torn) {
    uint32_t value = 0;
    bool ok = was_read(cycle, cycle->ReadCounterScalarU32(task, DAQ_TIMEOUT, &value, NULL), is_torn);
    *count = value;
    return ok;
}

static inline bool read_counters(Cycle *cycle, CounterSample *sample, bool *is_torn) {
    if (!read_counter(cycle, cycle->time_counter, &sample->counts.time, is_torn)) return false;
    if (cycle->method != PULSE) return read_counter(cycle, cycle->duty_counter, &sample->counts.measure, is_torn);
    int32_t status = cycle->ReadCtrTicksScalar(cycle->duty_counter, DAQ_TIMEOUT, &sample->high, &sample->low, NULL);
    return was_read(cycle, status, is_torn) && read_counter(cycle, cycle->edge_counter, &sample->counts.edges, is_torn);
}

/* These may be an edge newer than the counters without harm. */
static inline bool read_channels(Cycle *cycle) {
    const ChannelGroup *analog = &cycle->groups[ANALOG_IN], *digital = &cycle->groups[DIGITAL_IN];
    double volts[MOST_CHANNELS];
    uint8_t levels[MOST_CHANNELS];
    int32_t count, width;
    if (analog->count && !accepted(cycle, cycle->ReadAnalogF64(analog->task, 1, DAQ_TIMEOUT, DAQ_GROUP_BY_CHANNEL, volts,
                                                               (uint32_t)analog->count, &count, NULL)))
        return false;
    if (digital->count && !accepted(cycle, cycle->ReadDigitalLines(digital->task, 1, DAQ_TIMEOUT, DAQ_GROUP_BY_CHANNEL, levels,
                                                                   (uint32_t)digital->count, &count, &width, NULL)))
        return false;
    EACH_CHANNEL(analog) channel->value = as_level(channel, (volts[channel - first] - channel->offset) / channel->gain);
    EACH_CHANNEL(digital) channel->value = as_level(channel, levels[channel - first] != 0);
    return true;
}

/* Waits for a whole sample that is newer than the last. `woke` is on the cycle's own clock. */
static inline bool take_sample(Cycle *cycle, CounterSample *sample, int64_t *woke, int64_t *waited) {
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        bool is_torn = false;
        int64_t before = clock_now();
        if (!await_clock(cycle)) return false;
        *waited += clock_now() - before;
        *woke = cycle->now();
        if (!read_counters(cycle, sample, &is_torn)) return false;
        is_torn |= !is_hardware_timed(cycle) && cycle->now() - *woke > cycle->step;
        if (!is_torn && sample->counts.time != cycle->counts.time) return read_channels(cycle);
        if (!is_torn && !is_hardware_timed(cycle)) return give_up(cycle, "the counter of the timebase does not count");
        cycle->overrun = true;
    }
    return give_up(cycle, "samples were lost: the driver cannot read the counters within one step. Use a longer step");
}

/* Starts the tasks, the one with the clock last. The first sample only opens the first window. */
__attribute__((cold)) static bool begin(Cycle *cycle) {
    CounterSample sample = {{0, 0, 0}, 0, 0};
    int64_t woke = 0, waited = 0;
    for (int k = 0; k < MOST_TASKS && cycle->start_order[k]; k++)
        if (!accepted(cycle, cycle->StartTask(cycle->start_order[k]))) return false;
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
    if (is_hardware_timed(cycle)) {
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

/* False leaves the reason in `message`. */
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
