/* Keeps the loop in step with a clock, and accounts for its time.

   Step k is released at origin + k * step. It overruns if it ends after the next release. A late
   loop catches up without skipping a step, so it never drifts. A component that has a clock of
   its own waits within its step, and reports the same things. */
#ifndef PACING_H
#define PACING_H

#include "system.h"

typedef struct {
    int64_t origin, started, lateness;
} Pacer;

static inline void tally_add(Tally *tally, int64_t duration, int64_t tick) {
    tally->total += duration;
    if (duration > tally->worst) tally->worst = duration, tally->worst_tick = tick;
}

static inline void histogram_add(Histogram *histogram, int64_t duration, int64_t tick) {
    if (duration < 0) duration = 0;
    int shift = 63 - __builtin_clzll((uint64_t)duration | 1u << BUCKET_BITS) - BUCKET_BITS;
    int64_t bucket = ((int64_t)shift << BUCKET_BITS) + (duration >> shift);
    histogram->buckets[bucket < BUCKET_COUNT ? bucket : BUCKET_COUNT - 1]++;
    tally_add(&histogram->tally, duration, tick);
}

static inline int64_t nanoseconds(double seconds) { return (int64_t)(seconds * NANOSECONDS + 0.5); }

static inline void pacer_begin_step(Pacer *pacer, const Plan *plan, int64_t tick) {
    if (plan->pacing->component != NONE) {
        pacer->started = clock_now();
        return;
    }
    if (tick == 0) pacer->origin = clock_now();
    int64_t release = pacer->origin + nanoseconds(plan_time(plan, tick));
    pacer->started = clock_wait_until(release, nanoseconds(plan_time(plan, 1)));
    pacer->lateness = pacer->started - release;
}

static inline void pacer_end_step(Pacer *pacer, System *system, int64_t tick) {
    const PlanPacing *pacing = system->plan.pacing;
    const double *values = system->shared->values;
    Timing *timing = &system->shared->timing;
    int64_t now = clock_now(), compute = now - pacer->started;
    bool overran = now > pacer->origin + nanoseconds(plan_time(&system->plan, tick + 1));
    if (pacing->component != NONE) {
        int64_t driver = nanoseconds(values[pacing->driver_time]);
        int64_t outside = driver + nanoseconds(values[pacing->wait_time]);
        compute -= outside;
        system->components[pacing->component].cost -= outside;
        pacer->lateness = nanoseconds(values[pacing->lateness]);
        overran = values[pacing->overrun] != 0.0;
        histogram_add(&timing->driver, driver, tick);
    }
    EACH_COMPONENT(system, component) {
        tally_add(&timing->components[component - system->components], component->cost, tick);
        component->cost = 0;
    }
    histogram_add(&timing->compute, compute, tick);
    histogram_add(&timing->lateness, pacer->lateness, tick);
    if (overran && !timing->overruns++) timing->first_overrun_tick = tick;
    timing->last_lateness = pacer->lateness;
    timing->steps++;
}

#endif
