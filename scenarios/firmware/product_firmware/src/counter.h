/* The number of operations in the contactor's life, kept in the EEPROM.
   A loss of power during a write costs at most the operation that was being stored. */
#ifndef COUNTER_H
#define COUNTER_H

#include <stdint.h>

void counter_load(void);
/* This takes 0.6 ms. */
void counter_increment(void);
uint32_t counter_value(void);

#endif
