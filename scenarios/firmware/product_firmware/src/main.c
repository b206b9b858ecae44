/* Start-up and the main loop, which does its work once a millisecond and sleeps in between. */
#include <inttypes.h>
#include <stdio.h>

#include "control.h"
#include "counter.h"
#include "hal.h"
#include "sequence.h"
#include "supply.h"

#define WATCHDOG_MS 10

static volatile bool is_due;

void SysTick_Handler(void) { is_due = true; }

/* Interrupts are off from the test to the sleep, or a tick between the two would be slept through. */
static void sleep_until_due(void) {
    hal_interrupts_off();
    while (!is_due) {
        hal_sleep();
        hal_interrupts_on();
        hal_interrupts_off();
    }
    is_due = false;
    hal_interrupts_on();
}

int main(void) {
    hal_init();
    hal_watchdog_start(WATCHDOG_MS);
    counter_load();
    printf("started after %s, with %" PRIu32 " operations\n",
           hal_was_reset_by_watchdog() ? "a watchdog reset" : "power-on", counter_value());
    for (;;) {
        Means means;
        sleep_until_due();
        /* So the watchdog also expires if the control interrupt stops. */
        if (!control_take_means(&means)) continue;
        supply_update(means.volts, means.square_volts);
        sequence_update(means.amps);
        hal_watchdog_feed();
    }
}
