/* The cycle's data, which Python fills in and cycle.py mirrors. Every field is eight bytes wide. */
#ifndef DAQ_STATE_H
#define DAQ_STATE_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "daqmx.h"

#define MOST_CHANNELS 64
#define MOST_TASKS 8
#define DAQ_MESSAGE_SIZE 400

typedef enum { ANALOG_OUT, DIGITAL_OUT, ANALOG_IN, DIGITAL_IN, GROUP_COUNT } Group;
typedef enum { GATED, DIRECTION, PULSE } DutyMethod;

typedef struct {
    double value;        /* in the signal's own unit */
    double gain, offset; /* volts = gain * value + offset */
    double min, max, safe;
    double threshold;    /* NaN, or what turns a number into a logic level */
    int64_t invert;
    int64_t clipped_steps, first_clipped_step;
    double furthest;     /* the clipped voltage that lay furthest out */
} Channel;

typedef struct {
    DaqTask task;
    int64_t first, count, is_clocked; /* of the channels */
} ChannelGroup;

typedef struct {
    uint64_t time, measure, edges;
} Counts;

typedef struct {
#define DECLARE(name) Daq##name *name;
    DAQMX_STEP_FUNCTIONS(DECLARE)
#undef DECLARE
    /* The host's clock, or that of a virtual device that runs unpaced. In nanoseconds. */
    int64_t (*now)(void);
    int64_t (*wait_until)(int64_t deadline, int64_t step);

    DaqTask start_order[MOST_TASKS];
    DaqTask watchdog, time_counter, duty_counter, edge_counter;
    ChannelGroup groups[GROUP_COUNT];
    int64_t step, step_counts; /* in nanoseconds, and in counts of the timebase */
    int64_t feeding_interval, method, duty_is_inverted, level_channel, longest_period_counts;

    /* The results of a step. Times are in seconds. */
    double duty, lateness, driver_time, wait_time;
    int64_t duty_is_fresh, overrun, clipped;

    int64_t steps, missed_clocks, backlog, origin, last_feeding, last_sample;
    int64_t lines_written, unmeasured_edges, long_pulses, counts_without_edge;
    Counts counts;
    Channel channels[MOST_CHANNELS];
    char message[DAQ_MESSAGE_SIZE];
} Cycle;

__attribute__((cold)) static bool give_up(Cycle *cycle, const char *reason) {
    snprintf(cycle->message, DAQ_MESSAGE_SIZE, "%s", reason);
    return false;
}

__attribute__((cold)) static bool driver_failed(Cycle *cycle, int32_t status) {
    if (status == DAQ_ERROR_CANT_RESET_EXPIRED_WATCHDOG || status == DAQ_ERROR_WRITE_FAILED_BECAUSE_WATCHDOG_EXPIRED)
        return give_up(cycle, "the loop stalled until the device's watchdog expired, which cut the card's supply");
    if (status == DAQ_ERROR_OPERATION_TIMED_OUT || status == DAQ_ERROR_SAMPLES_NOT_YET_AVAILABLE)
        return give_up(cycle, "a sample was lost: the device gave none for a second");
    char text[2048] = "";
    cycle->GetExtendedErrorInfo(text, sizeof text);
    text[strcspn(text, "\r\n")] = '\0';
    snprintf(cycle->message, DAQ_MESSAGE_SIZE, "the driver failed with status %d: %.300s", (int)status, text);
    return false;
}

static inline bool accepted(Cycle *cycle, int32_t status) { return status >= 0 || driver_failed(cycle, status); }

#endif
