#include "control.h"

#include "hal.h"

#define COIL_OHM 14.0f
#define DROP_VOLTS 2.0f
#define HIGHEST_COIL_VOLTS 120.0f
#define LOWEST_SUPPLY_VOLTS 30.0f
/* The integral only trims a small error, so it cannot wind up on an open coil. */
#define TRIM_BAND_AMPS 0.1f
#define TRIM_OHM_PER_SAMPLE 0.1f
#define LARGEST_TRIM_VOLTS 3.0f

typedef struct {
    uint32_t count;
    float volts, square_volts, amps;
} Sums;

/* The interrupt shares these with the main loop, which touches them only with interrupts off. */
static volatile Sums sums;
static volatile Demand demand;
static volatile float duty_per_volt, trim_volts;

/* For diagnosis: if the second falls behind the first for good, samples were lost. */
static volatile uint32_t samples_made, samples_taken;

static float limited(float value, float lowest, float highest) {
    return value < lowest ? lowest : value > highest ? highest : value;
}

/* Feed-forward and a PI term give the coil's voltage, and the mean supply its duty. */
static float regulate(float wanted_amps, float amps) {
    float error = wanted_amps - amps, trim = trim_volts;
    if (error > -TRIM_BAND_AMPS && error < TRIM_BAND_AMPS)
        trim_volts = trim = limited(trim + TRIM_OHM_PER_SAMPLE * error, -LARGEST_TRIM_VOLTS, LARGEST_TRIM_VOLTS);
    float volts = COIL_OHM * wanted_amps + DROP_VOLTS + demand.gain_ohm * error + trim;
    return limited(limited(volts, 0, HIGHEST_COIL_VOLTS) * duty_per_volt, 0, 1);
}

void Control_IRQHandler(void) {
    float volts = hal_supply_volts(), amps = hal_coil_amps(), wanted_amps = demand.amps;
    if (wanted_amps > 0) hal_drive_coil(true, regulate(wanted_amps, amps));
    else hal_drive_coil(false, 0);
    sums.count++;
    sums.volts += volts;
    sums.square_volts += volts * volts;
    sums.amps += amps;
    samples_made++;
}

void control_set(Demand wanted, float mean_supply_volts) {
    float per_volt = 1 / (mean_supply_volts > LOWEST_SUPPLY_VOLTS ? mean_supply_volts : LOWEST_SUPPLY_VOLTS);
    hal_interrupts_off();
    if (wanted.amps != demand.amps) trim_volts = 0;
    demand = wanted;
    duty_per_volt = per_volt;
    hal_interrupts_on();
}

/* An interrupt between the copy and the clearing would lose its sample. */
static Sums take_sums(void) {
    hal_interrupts_off();
    Sums taken = sums;
    sums = (Sums){0};
    hal_interrupts_on();
    return taken;
}

bool control_take_means(Means *means) {
    Sums taken = take_sums();
    if (taken.count == 0) return false;
    float count = (float)taken.count;
    *means = (Means){taken.volts / count, taken.square_volts / count, taken.amps / count};
    samples_taken += taken.count;
    return true;
}
