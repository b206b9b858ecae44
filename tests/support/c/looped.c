/* A main loop around the example firmware, whose tick becomes an interrupt handler. */
#include <stdio.h>

#include "chil_firmware.h"
#include "looped.h"

static struct {
    enum { MODE_OPEN = 3, MODE_CLOSED, MODE_HOT = -1 } mode;
} state = {MODE_OPEN};
static uint8_t boots;

int main(void) {
    chil_nvm_read(0, &boots, 1);
    boots++;
    firmware_init();
    chil_nvm_write(0, &boots, 1);
    printf("boot %d\n", boots);
    chil_watchdog_start(5000);
    for (;;) {
        bool is_hot = chil_adc_read(CHIL_ADC_TEMPERATURE_MON) > 2048;
        chil_pin_write(CHIL_PIN_FAULT_LED, is_hot);
        state.mode = is_hot ? MODE_HOT : chil_pin_read(CHIL_PIN_AUX_CLOSED) ? MODE_CLOSED : MODE_OPEN;
        if (!chil_pin_read(CHIL_PIN_STALL) && !STALLS) chil_watchdog_feed();
        chil_wait_for_interrupt();
    }
}
