/* The control interrupt, which samples the monitors and regulates the coil's current.
   These functions are the main loop's only way to it. */
#ifndef CONTROL_H
#define CONTROL_H

#include <stdbool.h>

typedef struct {
    float amps;     /* 0 switches the coil off */
    float gain_ohm; /* volts for each ampere of error */
} Demand;

typedef struct {
    float volts, square_volts, amps;
} Means;

void control_set(Demand wanted, float mean_supply_volts);
/* Gives the means of the samples since the last call, or false if there were none. */
bool control_take_means(Means *means);

#endif
