/* The half of the device protocol for each step. The set-up half is in runtime/device.py.

   A maker's c/device.h defines `static const DeviceFunctions DEVICE`, and is compiled into the
   adapter. Its functions only move numbers: scaling, clamping, duty and lateness are the cycle's. */
#ifndef DAQ_DEVICE_H
#define DAQ_DEVICE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define DAQ_MESSAGE_SIZE 400

typedef enum { ANALOG_OUT, DIGITAL_OUT, ANALOG_IN, DIGITAL_IN, GROUP_COUNT } Group;

typedef struct {
    void *state;                    /* the maker's own, from `Setup.state` */
    char message[DAQ_MESSAGE_SIZE]; /* why the run cannot go on */
} Device;

/* DEVICE_LATE means that the call worked, but that a clock edge came before it was done. */
typedef enum { DEVICE_DONE, DEVICE_LATE, DEVICE_FAILED } Outcome;

/* Free-running counters, which wrap at 32 bits. `time` counts the timebase. `measure` counts it
   while the PWM is high (the duty method gated), or up while high and down while low (direction).
   `edges` counts the PWM's rising edges (pulse). */
typedef struct {
    uint64_t time, measure, edges;
} Counts;

typedef struct {
    Counts counts;
    uint32_t high, low; /* of the latest pulse, for the method pulse; both zero if there is no new one */
} CounterSample;

/* The arrays have one element for each channel of their group, in the bench's order. */
typedef struct {
    /* Starts the counters, the watchdog and the clock, before the first step. */
    Outcome (*start)(Device *);
    /* Is called only if the bench has a watchdog, and fails if that has expired. */
    Outcome (*feed_watchdog)(Device *);
    /* With hardware timing, the values appear at the next clock edge. */
    Outcome (*write_outputs)(Device *, const double *volts, const uint8_t *levels, bool levels_changed);
    /* Is called only with hardware timing, and returns at the next clock edge, even if it is late. */
    Outcome (*await_clock)(Device *);
    /* After DEVICE_LATE the cycle drops what these two have read. With the method filter there are no counters. */
    Outcome (*read_counters)(Device *, CounterSample *);
    Outcome (*read_inputs)(Device *, double *volts, uint8_t *levels);
} DeviceFunctions;

__attribute__((cold)) static inline Outcome device_fails(Device *device, const char *reason) {
    snprintf(device->message, DAQ_MESSAGE_SIZE, "%s", reason);
    return DEVICE_FAILED;
}

#endif
