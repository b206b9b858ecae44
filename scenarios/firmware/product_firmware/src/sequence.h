/* Decides when the contactor closes and opens, and locks it out if the coil has a fault. */
#ifndef SEQUENCE_H
#define SEQUENCE_H

/* Call this each millisecond, after supply_update, with the coil's mean current. */
void sequence_update(float amps);

#endif
