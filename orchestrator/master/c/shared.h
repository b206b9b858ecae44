/* The memory that the worker shares with its supervisor. layout.py mirrors it.

   Whatever the supervisor needs after a crash is here: the samples, the operation under way, and
   which call the loop was in. Pages that a run does not touch cost nothing. */
#ifndef SHARED_H
#define SHARED_H

#include <stdatomic.h>
#include <stdint.h>

#define MOST_SLOTS (9 << 17)
#define MOST_EVENTS 10000
#define MOST_CHANGES 2048
#define MOST_BOUNDED 2000
#define MOST_COMPONENTS 1000
#define MOST_THREADS 32
#define RING_SIZE (1 << 19)
#define STREAM_COUNT 2
#define LOG_LINES 32
#define LINE_SIZE 1024

typedef enum {
    RUNNING,
    BAD_PLAN,
    OUT_OF_MEMORY,
    LOAD_FAILED,
    CALL_FAILED,
    ENDED_BY_FMU,
    NOT_FINITE,
    NO_FIXED_POINT,
    SOLVER_FAILED,
} Failure;

typedef enum {
    CALL_NONE,
    CALL_LOAD,
    CALL_INSTANTIATE,
    CALL_SET_UP,
    CALL_ENTER_INITIALIZATION,
    CALL_EXIT_INITIALIZATION,
    CALL_SET,
    CALL_STEP,
    CALL_GET,
    CALL_TERMINATE,
    CALL_FREE,
    CALL_CONFIGURE,
    CALL_EVENT,
    CALL_INTEGRATE,
} Call;

/* Rows of doubles from one writer to one reader. Both counts only grow. */
typedef struct {
    _Atomic int64_t written;
    int64_t apart_from_written[7];
    _Atomic int64_t read;
    int64_t apart_from_read[7];
    double data[RING_SIZE];
} Ring;

/* What happened between one edge of the command and the next. NaN is "did not happen". */
typedef struct {
    double kind, command_time;
    double closing_time, opening_time, bounce_count, bounce_duration, impact_speed;
    double peak_current, pull_in_energy;
    double hold_duration, hold_charge, hold_energy, hold_force, hold_force_margin;
    double unintended_openings, reclosings;
    double lateness; /* the worst of a paced loop, from the command until the contacts moved */
} Operation;

typedef struct {
    double lowest, lowest_time, highest, highest_time;
} Extremes;

typedef struct {
    int64_t component, status;
    char text[LINE_SIZE];
} LogLine;

/* Durations in nanoseconds. Each octave has 2^BUCKET_BITS buckets, so one is 3% wide at most. */
#define BUCKET_BITS 5
#define BUCKET_COUNT (40 << BUCKET_BITS)

typedef struct {
    int64_t total, worst, worst_tick;
} Tally;

typedef struct {
    Tally tally;
    int64_t buckets[BUCKET_COUNT];
} Histogram;

typedef struct {
    int64_t steps, overruns, first_overrun_tick, last_lateness;
    Histogram lateness, compute, driver;
    Tally components[MOST_COMPONENTS];
} Timing;

typedef struct {
    int64_t tick, slot, ramp;
    double value;
} Change;

/* Changes whose ticks count from `start`. The loop chooses that: now, or with a period the next
   tick that is a whole number of periods from `first`. It is NONE if there was no room. */
typedef struct {
    double first, period;
    int64_t start, count, received; /* the last is the tick at which the loop took it */
    Change changes[MOST_CHANGES];
} Schedule;

typedef enum { REQUEST_SCHEDULE, REQUEST_WATCH, REQUEST_WAIT } RequestKind;

/* One request at a time to a loop that keeps running. It is done when both numbers agree. */
typedef struct {
    _Atomic int64_t posted, answered;
    int64_t kind, slot, comparison;
    double threshold, upper;
    /* A wait ends at this tick. The answer is the tick and the value at which it did end. */
    int64_t tick;
    double value;
} Mailbox;

/* The call that a thread is in. */
typedef struct {
    volatile int64_t component, call;
} Site;

typedef struct {
    _Atomic int64_t interrupt;
    volatile int64_t tick;
    Site site;
    int64_t stepping; /* the failure came on the way to the next tick */
    int64_t failure, failed_slot, failed_status;
    double failed_value;
    char message[LINE_SIZE];
    int64_t crash_offsets[8]; /* into the firmware's library, innermost first */
    Mailbox changes, waits;
    Site thread_sites[MOST_THREADS][8]; /* only the first of each, to keep them in separate cache lines */
    _Atomic int64_t log_count;
    LogLine log[LOG_LINES];
    Operation operation;
    Schedule schedule;
    Timing timing;
    Extremes extremes[MOST_BOUNDED];
    int64_t firings[MOST_EVENTS];
    Ring streams[STREAM_COUNT];
    Ring operations;
    double values[MOST_SLOTS];
} Shared;

#endif
