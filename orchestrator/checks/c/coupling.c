/* An observer of the loop that looks for signs of a poor coupling, on the connections of feedback loops.

   It works in blocks of steps. After the first ones it takes only one block in many, so that a long run pays
   almost nothing. coupling.py writes declarations.h, with `Signs`. */
#define _POSIX_C_SOURCE 200809L

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "declarations.h"
#include "observer.h"

#define NONE (-1)
/* A whole number of rounds of any loop of up to four delays. */
#define BLOCK 12
#define DENSE_TICKS 24000
#define SPARSE_STRIDE 31
/* A signal rests while a block moves it by less than this share of its range. */
#define REST_SHARE 1e-5
/* A signal that moves by less than this share of its size has no range to speak of. */
#define LEAST_RANGE 1e-4
/* So many blocks in a row show a trend. */
#define TREND 3
/* A signal zigzags if its path in a block is this many times as long as the span that it covers. */
#define ZIGZAG 2.9

/* The slots follow it. */
typedef struct {
    int64_t count, order;
} Settings;

typedef struct {
    const double *value;
    double last, change, lowest, highest;
    double path, low, high, error; /* of this block */
    double last_path, growth, episode;
    int growing, zigzagging;
} Watch;

typedef struct {
    Signs *signs;
    int64_t count, order, tick, block_start;
    Watch watches[];
} Watcher;

/* Unlike fmin and fmax these need no call. The loop lets no NaN through. */
static inline double least(double a, double b) { return a < b ? a : b; }
static inline double most(double a, double b) { return a > b ? a : b; }

/* Holding an input delays it, and so feeds an error in proportion to the square of its change per step.
   The product of two changes leaves out a lone jump. With slopes, only the change of the change is missed. */
static inline void follow(Watch *w, int64_t place, int64_t order) {
    double value = *w->value, change = value - w->last;
    if (place == 0) w->path = w->error = 0.0, w->low = w->high = value;
    if (place > 0) w->path += fabs(change);
    if (place > 1) {
        double lesser = least(fabs(change), fabs(w->change));
        w->error += lesser * (order == 1 ? lesser : least(fabs(change - w->change), lesser));
    }
    w->low = least(w->low, value), w->high = most(w->high, value);
    w->last = value, w->change = change;
}

/* An unstable loop grows by the same factor in every block, which a signal that merely sets off does not. */
static void conclude(Watch *w, Signs *signs, double steps, double tick) {
    w->lowest = least(w->lowest, w->low), w->highest = most(w->highest, w->high);
    signs->range = most(w->highest - w->lowest, LEAST_RANGE * fabs(w->high));
    w->episode = w->path > REST_SHARE * signs->range ? w->episode + w->error * steps / (BLOCK - 1) : 0.0;
    if (w->episode > signs->error) signs->error = w->episode, signs->error_tick = tick;
    double growth = w->last_path > 0.0 ? w->path / w->last_path : 0.0;
    w->growing = growth > 1.1 && fabs(growth - w->growth) < 0.01 * (growth - 1.0) ? w->growing + 1 : 0;
    bool is_large = w->high - w->low > 0.1 * signs->range;
    w->zigzagging = is_large && growth > 0.9 && w->path > ZIGZAG * (w->high - w->low) ? w->zigzagging + 1 : 0;
    if (w->growing >= TREND - 1 && is_large && signs->growth_tick == NONE) signs->growth_tick = tick;
    if (w->zigzagging >= TREND && signs->zigzag_tick == NONE) signs->zigzag_tick = tick;
    w->last_path = w->path, w->growth = growth;
}

__attribute__((noinline)) static void watch(Watcher *watcher, int64_t tick) {
    int64_t place = tick - watcher->block_start, steps = tick < DENSE_TICKS ? BLOCK : BLOCK * SPARSE_STRIDE;
    for (int64_t k = 0; k < watcher->count; k++) {
        Watch *w = &watcher->watches[k];
        follow(w, place, watcher->order);
        if (place < BLOCK) continue;
        conclude(w, &watcher->signs[k], (double)steps, (double)tick);
        follow(w, 0, watcher->order);
    }
    if (place == BLOCK) watcher->block_start += steps;
}

EXPORT void observer_record(Watcher *watcher, bool is_last) {
    (void)is_last;
    int64_t tick = watcher->tick++;
    if (UNLIKELY(tick >= watcher->block_start)) watch(watcher, tick);
}

EXPORT void observer_close(Watcher *watcher) { free(watcher); }

EXPORT void *observer_open(const Settings *settings, double *values, ObserverRoom *room) {
    const int64_t *slots = (const int64_t *)(settings + 1);
    Watcher *watcher = calloc(1, sizeof *watcher + (size_t)settings->count * sizeof(Watch));
    if (!watcher) return NULL;
    watcher->signs = (Signs *)room->state, watcher->count = settings->count, watcher->order = settings->order;
    for (int64_t k = 0; k < settings->count; k++) {
        watcher->watches[k] = (Watch){.value = &values[slots[k]], .lowest = INFINITY, .highest = -INFINITY};
        watcher->signs[k] = (Signs){.growth_tick = NONE, .zigzag_tick = NONE};
    }
    return watcher;
}
