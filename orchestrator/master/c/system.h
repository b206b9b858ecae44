/* The components, and how values move between them and the master's buffer. */
#ifndef SYSTEM_H
#define SYSTEM_H

#include <math.h>
#include <string.h>

#include "fmu.h"

/* An FMU may report success while it diverges. Modelica's "infinity", 1e60, is still allowed. */
#define RUNAWAY 1e100

/* The variables of one type that go through one FMI call. */
typedef struct {
    size_t count;
    unsigned *references;
    int32_t *slots;
    double *values;
} Batch;

typedef struct {
    const double *source;
    double *target, *staged;
    double gain, offset;
} Link;

typedef struct {
    Link *links;
    size_t link_count;
    int32_t *changed;
    size_t changed_count;
    /* In each batch of inputs the connected ones come first, and stay. */
    Batch inputs[TYPE_COUNT], outputs[TYPE_COUNT];
    size_t connected[TYPE_COUNT];
    int *scratch;
    int64_t period, step_start;
    double step;
    Fmu fmu;
} Component;

typedef struct Block {
    struct Block *next;
    double data[];
} Block;

typedef struct {
    Plan plan;
    Shared *shared;
    Component *components;
    bool *is_changed, *is_polled;
    Block *blocks;
} System;

/* Zeroed memory that lasts as long as the system. */
static void *allocate(System *system, size_t count, size_t size) {
    Block *block = calloc(1, sizeof(Block) + count * size);
    if (!block) {
        fail(system->shared, OUT_OF_MEMORY);
        return NULL;
    }
    block->next = system->blocks;
    system->blocks = block;
    return block->data;
}

#define ALLOCATE(system, pointer, count) ((pointer) = allocate(system, count, sizeof *(pointer)))
#define EACH_COMPONENT(system, component)                                                          \
    for (Component *component = (system)->components,                                              \
                   *end = component + (system)->plan.components_count;                             \
         component < end; component++)

static bool batch_allocate(System *system, Batch *batch, size_t room) {
    return ALLOCATE(system, batch->references, room) && ALLOCATE(system, batch->slots, room) &&
           ALLOCATE(system, batch->values, room);
}

static inline double *batch_add(System *system, Batch batches[TYPE_COUNT], int64_t slot) {
    const PlanVariable *variable = &system->plan.variables[slot];
    Batch *batch = &batches[variable->type];
    batch->references[batch->count] = (unsigned)variable->reference;
    batch->slots[batch->count] = (int32_t)slot;
    batch->values[batch->count] = system->shared->values[slot];
    return &batch->values[batch->count++];
}

static inline Component *owner_of(System *system, int64_t slot) {
    return &system->components[system->plan.variables[slot].component];
}

static void system_poll(System *system, int64_t slot) {
    if (!system->is_polled[slot]) batch_add(system, owner_of(system, slot)->outputs, slot);
    system->is_polled[slot] = true;
}

/* The component gets the value when its next step begins. */
static inline void system_write(System *system, int64_t slot, double value) {
    if (system->shared->values[slot] == value) return;
    system->shared->values[slot] = value;
    if (system->is_changed[slot]) return;
    system->is_changed[slot] = true;
    Component *component = owner_of(system, slot);
    component->changed[component->changed_count++] = (int32_t)slot;
}

static bool system_lay_out(System *system) {
    const Plan *plan = &system->plan;
    size_t *sizes;
    if (!ALLOCATE(system, sizes, plan->components_count) ||
        !ALLOCATE(system, system->is_changed, plan->variables_count) ||
        !ALLOCATE(system, system->is_polled, plan->variables_count) ||
        !ALLOCATE(system, system->components, plan->components_count))
        return false;
    for (int64_t slot = 0; slot < plan->variables_count; slot++)
        sizes[plan->variables[slot].component]++;
    EACH_COMPONENT(system, component) {
        int64_t index = component - system->components;
        size_t room = sizes[index];
        component->fmu.shared = system->shared;
        component->fmu.index = index;
        component->period = plan->components[index].period;
        component->step = plan_time(plan, component->period);
        if (!ALLOCATE(system, component->links, room) || !ALLOCATE(system, component->changed, room) ||
            !ALLOCATE(system, component->scratch, room))
            return false;
        for (Type type = REAL; type < TYPE_COUNT; type++)
            if (!batch_allocate(system, &component->inputs[type], room) ||
                !batch_allocate(system, &component->outputs[type], room))
                return false;
    }
    double *values = system->shared->values;
    for (int64_t slot = 0; slot < plan->variables_count; slot++) {
        values[slot] = plan->variables[slot].start;
        if (plan->variables[slot].polled) system_poll(system, slot);
    }
    for (int64_t k = 0; k < plan->connections_count; k++) {
        const PlanConnection *wire = &plan->connections[k];
        Component *component = owner_of(system, wire->target);
        double *staged = batch_add(system, component->inputs, wire->target);
        component->links[component->link_count++] =
            (Link){&values[wire->source], &values[wire->target], staged, wire->gain, wire->offset};
        component->connected[plan->variables[wire->target].type]++;
    }
    return true;
}

/* Takes the values that the component will hold over its next step. */
static inline void sample_inputs(System *system, Component *component) {
    for (const Link *link = component->links, *end = link + component->link_count; link < end; link++)
        *link->staged = *link->target = link->gain * *link->source + link->offset;
    while (UNLIKELY(component->changed_count)) {
        int32_t slot = component->changed[--component->changed_count];
        system->is_changed[slot] = false;
        batch_add(system, component->inputs, slot);
    }
}

static inline bool send_batch(Component *component, Type type) {
    Batch *batch = &component->inputs[type];
    size_t count = batch->count;
    if (!count) return true;
    batch->count = component->connected[type];
    return fmu_set(&component->fmu, type, batch->references, count, batch->values, component->scratch);
}

static inline bool send_inputs(Component *component) {
    return send_batch(component, REAL) && send_batch(component, INTEGER) &&
           send_batch(component, BOOLEAN);
}

static bool fail_at_slot(Shared *shared, Failure failure, int64_t slot, double value) {
    shared->failed_slot = slot;
    shared->failed_value = value;
    return fail(shared, failure);
}

/* A value that is not finite never enters the buffer. It ends the run, if `strict`. */
static inline bool fetch_batch(Shared *shared, Component *component, Type type, bool strict) {
    Batch *batch = &component->outputs[type];
    size_t count = batch->count;
    if (!count) return true;
    if (!fmu_get(&component->fmu, type, batch->references, count, batch->values, component->scratch))
        return false;
    for (size_t k = 0; k < count; k++) {
        double value = batch->values[k];
        if (type != REAL || !UNLIKELY(!(fabs(value) <= RUNAWAY)))
            shared->values[batch->slots[k]] = value;
        else if (strict)
            return fail_at_slot(shared, NOT_FINITE, batch->slots[k], value);
    }
    return true;
}

static inline bool fetch_outputs(Shared *shared, Component *component, bool strict) {
    return fetch_batch(shared, component, REAL, strict) &&
           fetch_batch(shared, component, INTEGER, strict) &&
           fetch_batch(shared, component, BOOLEAN, strict);
}

/* A slow component samples its inputs when its step begins, and steps when the step ends. So its
   outputs never run ahead of the others. */
static inline bool system_step(System *system, int64_t tick, double time) {
    bool jacobi = system->plan.settings->jacobi;
    if (jacobi)
        EACH_COMPONENT(system, component)
            if (component->step_start == tick) sample_inputs(system, component);
    EACH_COMPONENT(system, component) {
        int64_t start = component->step_start;
        if (!jacobi && start == tick) sample_inputs(system, component);
        if (start + component->period != tick + 1) continue;
        component->step_start = tick + 1;
        double from = start == tick ? time : plan_time(&system->plan, start);
        if (!send_inputs(component) || !fmu_step(&component->fmu, from, component->step) ||
            !fetch_outputs(system->shared, component, true))
            return false;
    }
    return true;
}

static void system_close(System *system) {
    if (system->components) {
        bool fatal = false;
        EACH_COMPONENT(system, component) fatal |= component->fmu.fatal;
        EACH_COMPONENT(system, component)
            if (component->fmu.shared) fmu_close(&component->fmu, fatal);
    }
    for (Block *block = system->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
}

#endif
