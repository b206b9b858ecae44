/* What firmware sees of the control card when it runs in contactor-hil.

   Put these calls behind your own hardware layer, so that the same logic builds for the real
   microcontroller. Static variables have their initial values whenever firmware_init is called. */
#ifndef CHIL_FIRMWARE_H
#define CHIL_FIRMWARE_H

#include <stdbool.h>
#include <stdint.h>

/* Define these two. Each must return. */

/* Called when the card gets power, which includes the end of a brown-out. */
void firmware_init(void);
/* Called straight after that, and then once every period: 100 us by default. */
void firmware_tick(void);

/* Call these from either. */

typedef enum { CHIL_ADC_V_MON, CHIL_ADC_I_MON } ChilAdcChannel;
/* The nearest count, clipped to the converter's range: by default 12 bits over 3.3 V. */
uint16_t chil_adc_read(ChilAdcChannel channel);

/* The coil's transistor is on for `high` of every `period` counts of the PWM timer, which by
   default runs at 64 MHz. A period of 0 stops the timer, with the transistor off. */
void chil_pwm_write(uint32_t high, uint32_t period);

typedef enum {
    CHIL_PIN_PLC_ON,      /* input: the PLC commands the contactor closed */
    CHIL_PIN_PLC_CONTROL, /* input: the PLC is in command, not the supply */
    CHIL_PIN_RELEASE,     /* output: high freewheels the coil, low demagnetises it */
} ChilPin;
bool chil_pin_read(ChilPin pin);
void chil_pin_write(ChilPin pin, bool high);

/* Shows a value as the output probe1 to probe4, to be recorded, plotted or checked. */
void chil_probe(int number, int32_t value);

#endif
