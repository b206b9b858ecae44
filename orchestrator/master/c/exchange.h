/* Steps a Model Exchange FMU, with its time, state and step events. */
#ifndef EXCHANGE_H
#define EXCHANGE_H

#include "cosimulation.h"
#include "cvode.h"

#define BISECTIONS 24
#define VECTORS_OF_STATES 5

typedef struct {
    double *states, *before, *rates, *sum, *trial;
    double *indicators, *found;
    bool needs_restart;
    Cvode cvode;
} Exchange;

static bool uses_cvode(const Fmu *fmu) { return fmu->about->solver == CVODE && fmu->about->state_count; }

static size_t exchange_room(const PlanComponent *about) {
    return (size_t)(VECTORS_OF_STATES * about->state_count + 2 * about->indicator_count);
}

static bool exchange_open(Exchange *x, Fmu *fmu, const Plan *plan, double *room) {
    double **vectors[VECTORS_OF_STATES] = {&x->states, &x->before, &x->rates, &x->sum, &x->trial};
    for (int k = 0; k < VECTORS_OF_STATES; k++, room += fmu->about->state_count) *vectors[k] = room;
    x->indicators = room;
    x->found = room + fmu->about->indicator_count;
    return !uses_cvode(fmu) ||
           cvode_open(&x->cvode, fmu, plan->text + plan->settings->sundials, x->states, x->trial);
}

static bool return_to_continuous_mode(Exchange *x, Fmu *fmu) {
    x->needs_restart = true;
    return iterate_event(fmu) &&
           CALL_EITHER(CALL_EVENT, EnterContinuousTimeMode, fmu->instance) &&
           get_states(fmu, x->states) && get_indicators(fmu, x->indicators);
}

static bool find_crossing(Exchange *x, Fmu *fmu, bool *crossed) {
    *crossed = false;
    if (!get_indicators(fmu, x->found)) return false;
    for (int64_t k = 0; k < fmu->about->indicator_count; k++)
        *crossed |= (x->found[k] > 0.0) != (x->indicators[k] > 0.0);
    return true;
}

/* Leaves the FMU where one step from `before` ends. */
static bool explicit_step(Exchange *x, Fmu *fmu, double time, double length) {
    static const double nodes[] = {0.0, 0.5, 0.5, 1.0}, weights[] = {1 / 6., 1 / 3., 1 / 3., 1 / 6.};
    int64_t count = fmu->about->state_count;
    int stages = !count ? 0 : fmu->about->solver == EULER ? 1 : 4;
    for (int stage = 0; stage < stages; stage++) {
        double by = nodes[stage] * length;
        for (int64_t k = 0; k < count; k++) x->trial[k] = x->before[k] + (stage ? by * x->rates[k] : 0.0);
        if (!set_point(fmu, time + by, x->trial) || !get_rates(fmu, x->rates)) return false;
        for (int64_t k = 0; k < count; k++)
            x->sum[k] = (stage ? x->sum[k] : 0.0) + (stages > 1 ? weights[stage] : 1.0) * x->rates[k];
    }
    for (int64_t k = 0; k < count; k++) x->states[k] = x->before[k] + length * x->sum[k];
    return set_point(fmu, time + length, x->states);
}

/* One step towards `end`, or to just past the first crossing within that step. */
static bool fixed_step(Exchange *x, Fmu *fmu, double *time, double end, bool *has_event) {
    double steps = fmax(ceil((end - *time) / fmu->about->solver_step - 1e-6), 1.0);
    double early = 0.0, late = (end - *time) / steps;
    memcpy(x->before, x->states, (size_t)fmu->about->state_count * sizeof(double));
    if (!explicit_step(x, fmu, *time, late) || !find_crossing(x, fmu, has_event)) return false;
    for (int k = 0; *has_event && k <= BISECTIONS; k++) {
        double middle = k < BISECTIONS ? 0.5 * (early + late) : late;
        bool crossed;
        if (!explicit_step(x, fmu, *time, middle) || !find_crossing(x, fmu, &crossed)) return false;
        *(crossed ? &late : &early) = middle;
    }
    *time += late;
    return true;
}

/* `inputs_changed` says that a continuous input has jumped to its value for this step. */
static bool exchange_step(Exchange *x, Fmu *fmu, double time, double step, bool inputs_changed) {
    double end = time + step, slack = time_slack(end, step);
    bool has_event = false;
    if (inputs_changed && !find_crossing(x, fmu, &has_event)) return false;
    x->needs_restart |= inputs_changed;
    for (int events = 0; events < MOST_EVENTS_PER_STEP;) {
        if (has_event || fmu->next_event <= time + slack) {
            /* An FMU compares the time with that of its event exactly. */
            if (fabs(fmu->next_event - time) <= slack && !set_point(fmu, fmu->next_event, x->states))
                return false;
            if (!enter_event_mode(fmu) || !return_to_continuous_mode(x, fmu)) return false;
            has_event = false;
            events++;
            continue;
        }
        if (end - time <= slack) return true;
        double target = fmin(end, fmu->next_event);
        if (uses_cvode(fmu)) {
            if ((x->needs_restart && !cvode_restart(&x->cvode, time)) ||
                !cvode_step(&x->cvode, &time, target, &has_event))
                return false;
            /* CVode does not report an indicator that leaves zero, but the FMU must hear of it. */
            if (!has_event && !find_crossing(x, fmu, &has_event)) return false;
            x->needs_restart = false;
        } else if (!fixed_step(x, fmu, &time, target, &has_event)) {
            return false;
        }
        if (!complete_step(fmu, &has_event)) return false;
    }
    return too_many_events(fmu);
}

#endif
