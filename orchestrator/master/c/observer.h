/* The hook through which a library watches every step of the loop. hooks.py describes one to the master.

   An observer reads the master's buffer, and writes only the slots that are set aside for
   observers. It exports the functions below, of which all but the first two are optional. */
#ifndef OBSERVER_H
#define OBSERVER_H

#include <stdbool.h>

#include "ring.h"

#define OBSERVER_STATE_SIZE (1 << 14)

/* An observer's part of the shared memory, which the supervisor can read even after a crash. */
typedef struct {
    double state[OBSERVER_STATE_SIZE];
    Ring rows;
} ObserverRoom;

/* Called once the components are initialised. It returns the observer's own data, or NULL if there
   is no memory for it. `settings` lasts as long as the run, and is aligned to eight bytes. */
typedef void *ObserverOpen(const void *settings, double *values, ObserverRoom *room);
typedef void ObserverClose(void *self);
/* Called at each tick once its events are applied, and again whenever a value is set from outside. */
typedef void ObserverReact(void *self, double time);
/* Called before that if an event, a table or a caller has changed a value since the last call. */
typedef void ObserverDisturbed(void *self, double time);
/* Called once for each tick, with the values that it is left with. The last one ends the run. */
typedef void ObserverRecord(void *self, bool is_last);
/* Called after each step of a paced loop, with the seconds by which that step began late. */
typedef void ObserverPaced(void *self, double lateness);

#endif
