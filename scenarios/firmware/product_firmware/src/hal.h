/* All that the firmware knows of the hardware. */
#ifndef HAL_H
#define HAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Leaves all outputs off, and these two handlers running. The first may interrupt the second. */
void hal_init(void);
void Control_IRQHandler(void); /* every 100 us */
void SysTick_Handler(void);    /* every millisecond */

float hal_supply_volts(void); /* rectified */
float hal_coil_amps(void);
/* The duty is from 0 to 1. A coil that is not energised is demagnetised quickly. */
void hal_drive_coil(bool is_energised, float duty);

bool hal_plc_is_in_command(void);
bool hal_plc_line(void);
void hal_show_fault(bool is_lit);

void hal_interrupts_off(void);
void hal_interrupts_on(void);
/* Returns after the next interrupt or, while they are off, when one is due. */
void hal_sleep(void);

void hal_watchdog_start(uint32_t milliseconds);
void hal_watchdog_feed(void);
bool hal_was_reset_by_watchdog(void);

/* A write returns when it is done, after 100 us for each byte. */
void hal_eeprom_read(size_t address, void *data, size_t size);
void hal_eeprom_write(size_t address, const void *data, size_t size);

#endif
