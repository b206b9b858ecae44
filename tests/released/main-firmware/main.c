/* Uses each function that chil_firmware.h has for firmware with a main. */
#include <stdio.h>

#include "chil_firmware.h"

static volatile uint16_t ticks, reading;
static struct {
    uint8_t boots;
} stored;

void timer_handler(void) { ticks++; }

int main(void) {
    chil_nvm_read(0, &stored, sizeof stored);
    stored.boots++;
    chil_nvm_write(0, &stored, sizeof stored);
    if (chil_reset_cause() == CHIL_RESET_POWER) chil_reset();
    if (chil_reset_cause() == CHIL_RESET_SOFTWARE) printf("boot %d\n", stored.boots);
    chil_watchdog_start(3000);
    while (chil_reset_cause() != CHIL_RESET_WATCHDOG) {
        chil_wait_for_interrupt();
        chil_interrupts_enable(false);
        reading = chil_adc_read(CHIL_ADC_SENSOR);
        chil_interrupts_enable(true);
        chil_wait_us(10);
        chil_pin_write(CHIL_PIN_LAMP, chil_pin_read(CHIL_PIN_BUTTON) && chil_time_us() > 2000);
        chil_watchdog_feed();
    }
    return 0;
}
