#include "chil_firmware.h"

static unsigned ticks;

void firmware_init(void) { chil_pin_write(CHIL_PIN_RELEASE, 1); }

void firmware_tick(void) {
    chil_pwm_write(ticks++ < PULL_IN_TICKS ? 350 : 30, 1000);
    chil_probe(1, chil_adc_read(CHIL_ADC_I_MON) + chil_pin_read(CHIL_PIN_PLC_ON));
}
