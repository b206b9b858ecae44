/* Loads the components and brings them to a consistent start. */
#ifndef INITIALIZATION_H
#define INITIALIZATION_H

#include "system.h"

#define FIXED_POINT_PASSES 200
#define FIXED_POINT_TOLERANCE 1e-12

static bool apply_starts(System *system, bool inputs) {
    const Plan *plan = &system->plan;
    for (const PlanStart *start = plan->starts; start < plan->starts + plan->starts_count; start++) {
        if (start->is_input != inputs) continue;
        Fmu *fmu = &system->components[start->component].fmu;
        unsigned reference = (unsigned)start->reference;
        int scratch;
        if (start->text != NONE ? !fmu_set_text(fmu, reference, plan->text + start->text)
                                : !fmu_set(fmu, start->type, &reference, 1, &start->value, &scratch))
            return false;
    }
    return true;
}

/* The first connected input that differs from its source, or NONE. */
static int64_t unsettled_input(System *system) {
    EACH_COMPONENT(system, component)
        for (size_t k = 0; k < component->link_count; k++) {
            const Link *link = &component->links[k];
            double offered = link->gain * *link->source + link->offset;
            if (fabs(offered - *link->target) > FIXED_POINT_TOLERANCE * fabs(offered))
                return link->target - system->shared->values;
        }
    return NONE;
}

/* Passes outputs on until nothing changes, which also solves a contracting algebraic loop. */
static bool propagate(System *system) {
    EACH_COMPONENT(system, component)
        if (!fetch_outputs(system->shared, component, false)) return false;
    int64_t slot = NONE;
    for (int64_t pass = 0; pass < system->plan.components_count + FIXED_POINT_PASSES; pass++) {
        EACH_COMPONENT(system, component) {
            sample_inputs(system, component);
            if (!send_inputs(component) || !fetch_outputs(system->shared, component, false))
                return false;
        }
        if ((slot = unsettled_input(system)) == NONE) return true;
    }
    return fail_at_slot(system->shared, NO_FIXED_POINT, slot, system->shared->values[slot]);
}

static bool system_initialize(System *system) {
    EACH_COMPONENT(system, component)
        if (!fmu_open(&component->fmu, &system->plan)) return false;
    if (!apply_starts(system, false)) return false;
    EACH_COMPONENT(system, component)
        if (!fmu_enter_initialization(&component->fmu)) return false;
    if (!apply_starts(system, true) || !propagate(system)) return false;
    EACH_COMPONENT(system, component)
        if (!fmu_exit_initialization(&component->fmu) ||
            !fetch_outputs(system->shared, component, true))
            return false;
    return true;
}

#endif
