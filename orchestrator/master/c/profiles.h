/* Input tables. Before its first row a table gives that row, and after its last row the last. */
#ifndef PROFILES_H
#define PROFILES_H

#include "system.h"

/* `rows` holds the row that each profile has reached. At a repeated time the later row counts. */
static inline void profiles_apply(int64_t *rows, System *system, int64_t tick) {
    const Plan *plan = &system->plan;
    double now = (double)tick;
    for (int64_t k = 0; k < plan->profiles_count; k++) {
        const PlanProfile *profile = &plan->profiles[k];
        const double *ticks = plan->numbers + profile->first_tick;
        const double *values = plan->numbers + profile->first_value;
        int64_t row = rows[k];
        while (row + 1 < profile->count && ticks[row + 1] <= now) row++;
        rows[k] = row;
        double value = values[row];
        if (profile->interpolated && row + 1 < profile->count && now > ticks[row])
            value += (values[row + 1] - value) * (now - ticks[row]) / (ticks[row + 1] - ticks[row]);
        system_write(system, profile->slot, value);
    }
}

#endif
