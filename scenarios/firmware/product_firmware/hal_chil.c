/* The hardware layer for contactor-hil. A build for the real card replaces this file alone. */
#include "chil_firmware.h"
#include "hal.h"

#define PWM_PERIOD 4000 /* 16 kHz from the 64 MHz timer */

/* One ADC count, through the card's divider and its shunt. */
#define VOLTS_PER_COUNT 0.302f
#define AMPS_PER_COUNT 0.002984f

/* The timers of the two interrupts need no setting up here: firmware.yaml gives their periods. */
void hal_init(void) {
    hal_drive_coil(false, 0);
    hal_show_fault(false);
}

float hal_supply_volts(void) { return chil_adc_read(CHIL_ADC_V_MON) * VOLTS_PER_COUNT; }
float hal_coil_amps(void) { return chil_adc_read(CHIL_ADC_I_MON) * AMPS_PER_COUNT; }

void hal_drive_coil(bool is_energised, float duty) {
    chil_pin_write(CHIL_PIN_RELEASE, is_energised);
    chil_pwm_write((uint32_t)(duty * PWM_PERIOD), PWM_PERIOD);
}

bool hal_plc_is_in_command(void) { return chil_pin_read(CHIL_PIN_PLC_CONTROL); }
bool hal_plc_line(void) { return chil_pin_read(CHIL_PIN_PLC_ON); }
void hal_show_fault(bool is_lit) { chil_pin_write(CHIL_PIN_FAULT_LED, is_lit); }

void hal_interrupts_off(void) { chil_interrupts_enable(false); }
void hal_interrupts_on(void) { chil_interrupts_enable(true); }
void hal_sleep(void) { chil_wait_for_interrupt(); }

void hal_watchdog_start(uint32_t milliseconds) { chil_watchdog_start(1000 * milliseconds); }
void hal_watchdog_feed(void) { chil_watchdog_feed(); }
bool hal_was_reset_by_watchdog(void) { return chil_reset_cause() == CHIL_RESET_WATCHDOG; }

void hal_eeprom_read(size_t address, void *data, size_t size) { chil_nvm_read(address, data, size); }
void hal_eeprom_write(size_t address, const void *data, size_t size) { chil_nvm_write(address, data, size); }
