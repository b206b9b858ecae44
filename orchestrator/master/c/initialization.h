/* Loads the components and brings them to a consistent start. */
#ifndef INITIALIZATION_H
#define INITIALIZATION_H

#include "stepping.h"

#define FIXED_POINT_PASSES 200
#define FIXED_POINT_TOLERANCE 1e-12

static bool apply_starts(System *system, Stage stage) {
    const Plan *plan = &system->plan;
    for (const PlanStart *start = plan->starts; start < plan->starts + plan->starts_count; start++) {
        if (start->stage != stage) continue;
        const PlanVariable *variable = &plan->variables[start->slot];
        int64_t head = head_of(system, start->slot);
        Fmu *fmu = &owner_of(system, head)->fmu;
        if (stage == CONFIGURING && !fmu_configure(fmu, true)) return false;
        if (start->text == NONE ? !send_variable(system, head, &system->shared->values[head])
                                : !fmu_set_text(fmu, variable->type, (unsigned)variable->reference,
                                                plan->text + start->text, (size_t)start->text_size))
            return false;
        if (stage == CONFIGURING && !fmu_configure(fmu, false)) return false;
    }
    return true;
}

/* The first connected input that differs from its source, or NONE. */
static int64_t unsettled_input(System *system) {
    EACH_COMPONENT(system, component)
        for (size_t k = 0; k < component->link_count; k++) {
            const Link *link = &component->links[k];
            double value = offered(link);
            if (fabs(value - *link->target) > FIXED_POINT_TOLERANCE * fabs(value))
                return link->target - system->shared->values;
        }
    return NONE;
}

/* Passes outputs on until nothing changes, which also solves a contracting algebraic loop. */
static bool propagate(System *system) {
    EACH_COMPONENT(system, component)
        if (!fetch_outputs(system, component, false)) return false;
    int64_t slot = NONE;
    for (int64_t pass = 0; pass < system->plan.components_count + FIXED_POINT_PASSES; pass++) {
        EACH_COMPONENT(system, component) {
            sample_inputs(system, component);
            bool changed;
            if (!send_changes(system, component, &changed, NULL) ||
                !fetch_outputs(system, component, false))
                return false;
        }
        if ((slot = unsettled_input(system)) == NONE) return true;
    }
    return fail_at_slot(system->shared, NO_FIXED_POINT, slot, system->shared->values[slot]);
}

/* With events, initialisation ends in event mode. */
static bool begin_stepping(System *system, Component *component) {
    Fmu *fmu = &component->fmu;
    if (!fmu_exit_initialization(fmu)) return false;
    if (fmu->about->solver != OWN_SOLVER) {
        double *room;
        if (!ALLOCATE(system, room, exchange_room(fmu->about)) ||
            !exchange_open(&component->exchange, fmu, &system->plan, room))
            return false;
    }
    return (!has_events(component) || leave_event_mode(component)) &&
           fetch_outputs(system, component, true);
}

static bool system_initialize(System *system, const char *folder) {
    EACH_COMPONENT(system, component)
        if (!fmu_open(&component->fmu, &system->plan, folder)) return false;
    if (!apply_starts(system, CONFIGURING) || !apply_starts(system, BEFORE_INITIALIZING)) return false;
    EACH_COMPONENT(system, component)
        if (!fmu_enter_initialization(&component->fmu)) return false;
    if (!apply_starts(system, WHILE_INITIALIZING) || !propagate(system)) return false;
    EACH_COMPONENT(system, component)
        if (!begin_stepping(system, component)) return false;
    return true;
}

#endif
