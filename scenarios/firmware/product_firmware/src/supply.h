/* Judges the supply, which may be AC of 50 Hz or 60 Hz, or DC. */
#ifndef SUPPLY_H
#define SUPPLY_H

#include <stdbool.h>

/* Call this each millisecond, with the means of the rectified voltage and of its square. */
void supply_update(float volts, float square_volts);

float supply_mean_volts(void);
bool supply_is_present(void); /* in this millisecond, so not around a zero crossing */
bool supply_can_start_pull_in(void);
bool supply_can_finish_pull_in(void);
bool supply_can_hold(void); /* it stays true through a lost cycle or a short sag */

#endif
