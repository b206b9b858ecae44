/* The least that any master must do for the ring: set, step and get, on four FMI 2 instances.

   Usage: plain_loop LIBRARY GUID STEPS. It prints the seconds for a step, and the last output. */
#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "fmi2FunctionTypes.h"

#define STEP 50e-6
#define FIND(name) name##TYPE *name = (name##TYPE *)dlsym(library, #name)

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int count, char **arguments) {
    void *library = count == 4 ? dlopen(arguments[1], RTLD_NOW) : NULL;
    if (!library) return 2;
    FIND(fmi2Instantiate);
    FIND(fmi2EnterInitializationMode);
    FIND(fmi2ExitInitializationMode);
    FIND(fmi2SetReal);
    FIND(fmi2DoStep);
    FIND(fmi2GetReal);
    const fmi2ValueReference inputs[] = {1, 2}, outputs[] = {3, 4, 5};
    fmi2Component links[4];
    for (int k = 0; k < 4; k++) {
        links[k] = fmi2Instantiate("link", fmi2CoSimulation, arguments[2], "", NULL, 0, 0);
        if (fmi2EnterInitializationMode(links[k]) || fmi2ExitInitializationMode(links[k])) return 1;
    }
    double values[3] = {0}, start = now();
    long steps = atol(arguments[3]);
    for (long tick = 0; tick < steps; tick++)
        for (int k = 0; k < 4; k++) {
            fmi2SetReal(links[k], inputs, 2, values);
            fmi2DoStep(links[k], (double)tick * STEP, STEP, fmi2True);
            fmi2GetReal(links[k], outputs, 3, values);
        }
    printf("%.6g %.17g\n", (now() - start) / (double)steps, values[0]);
    return 0;
}
