/* The host's monotonic clock, in nanoseconds, and waiting for an absolute time on it. */
#ifndef CHIL_CLOCK_H
#define CHIL_CLOCK_H

#include <stdint.h>

#define NANOSECONDS 1000000000

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#define NOMINMAX
#define NOGDI
#include <windows.h>

static inline int64_t clock_now(void) {
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return count.QuadPart / rate.QuadPart * NANOSECONDS + count.QuadPart % rate.QuadPart * NANOSECONDS / rate.QuadPart;
}

/* A sleep may last a scheduler tick longer than it is asked to. */
static inline void clock_sleep_until(int64_t deadline) {
    int64_t milliseconds = (deadline - clock_now()) / 1000000 - 17;
    if (milliseconds > 0) Sleep((DWORD)milliseconds);
}

#else
#include <errno.h>
#include <time.h>

static inline int64_t clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NANOSECONDS + now.tv_nsec;
}

static inline void clock_sleep_until(int64_t deadline) {
#ifdef __APPLE__
    int64_t left = deadline - clock_now();
    if (left > 0) nanosleep(&(struct timespec){left / NANOSECONDS, left % NANOSECONDS}, NULL);
#else
    struct timespec until = {deadline / NANOSECONDS, deadline % NANOSECONDS};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR) {}
#endif
}

#endif

/* Waking takes some microseconds, so the end of a wait is spent spinning. A step too short for a
   useful sleep is all spinning; paced_run.py has the same limit. */
#define CLOCK_SHORTEST_SLEEPING_STEP 40000
#define CLOCK_LONGEST_SPIN 100000

/* Gives the time at which the wait ended. */
static inline int64_t clock_wait_until(int64_t deadline, int64_t step) {
    int64_t spin = step * 2 / 5 < CLOCK_LONGEST_SPIN ? step * 2 / 5 : CLOCK_LONGEST_SPIN, now = clock_now();
    if (step >= CLOCK_SHORTEST_SLEEPING_STEP && now < deadline - spin) clock_sleep_until(deadline - spin);
    while (now < deadline) now = clock_now();
    return now;
}

#endif
