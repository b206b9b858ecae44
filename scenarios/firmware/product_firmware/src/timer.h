/* For how many milliseconds something has been so. It stops at its limit, and never wraps. */
#ifndef TIMER_H
#define TIMER_H

#include <stdbool.h>
#include <stdint.h>

typedef uint16_t Timer;

/* Call this each millisecond. */
static inline void timer_run_while(Timer *timer, bool is_so) {
    if (!is_so) *timer = 0;
    else if (*timer < UINT16_MAX) ++*timer;
}

#endif
