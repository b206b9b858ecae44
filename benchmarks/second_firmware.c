/* Sound firmware that is built unlike the example, to show that the suites are not fitted to that.

   It has a fast PI current loop, and a task that runs each millisecond on time stamps of 16 bits.
   It debounces the PLC, holds through sags, restarts a disturbed pull-in, and locks out on a fault. */
#include "chil_firmware.h"

#define PWM_PERIOD 4000 /* 16 kHz */
#define VOLTS_PER_COUNT 0.302f
#define AMPS_PER_COUNT 0.002984f
#define BLOCKS 50 /* milliseconds: whole half periods at both 50 Hz and 60 Hz */

typedef uint16_t Stamp;
typedef void State(void);
static State waiting, closing, holding, resting, locked_out;

static State *state = waiting;
static Stamp now, entered;
static float wanted_amps, integral, amps, mean_volts;
static float sums[BLOCKS], squares[BLOCKS];
static unsigned block, sample;
static uint8_t plc_history;
static bool plc;
/* For how many milliseconds each has been so, up to a limit. */
static uint8_t absent, good, sagging, implausible;

static void count(uint8_t *milliseconds, bool is_so) {
    *milliseconds = !is_so ? 0 : *milliseconds + (*milliseconds < UINT8_MAX);
}

static float mean_of(const float *blocks, unsigned length) {
    float total = 0;
    for (unsigned k = 0; k < length; k++) total += blocks[(block + BLOCKS - k) % BLOCKS];
    return total / (float)(10 * length);
}

static void go(State *next, float next_amps) {
    state = next;
    entered = now;
    wanted_amps = next_amps;
    integral = 0;
    implausible = 0;
}

static bool has_lasted(Stamp milliseconds) { return (Stamp)(now - entered) >= milliseconds; }

static bool is_commanded(void) { return plc || !chil_pin_read(CHIL_PIN_PLC_CONTROL); }

static void waiting(void) {
    if (is_commanded() && good >= 9) go(closing, 4.8f);
}

static void closing(void) {
    if (!is_commanded() || mean_of(squares, 10) < 52 * 52) go(resting, 0);
    else if (has_lasted(110)) go(holding, 0.34f);
}

static void holding(void) {
    count(&implausible, (amps < 0.05f && !absent) || amps > 1.5f);
    if (!is_commanded() || absent >= 30 || sagging >= 230) go(resting, 0);
    else if (implausible >= 250) go(locked_out, 0);
}

static void resting(void) {
    if (has_lasted(100)) go(waiting, 0);
}

static void locked_out(void) {
    if (!is_commanded()) go(resting, 0);
}

static void each_millisecond(void) {
    now++;
    plc_history = (uint8_t)(plc_history << 1 | chil_pin_read(CHIL_PIN_PLC_ON));
    if (plc_history == 0 || plc_history == UINT8_MAX) plc = plc_history;
    mean_volts = mean_of(sums, 10);
    count(&absent, sums[block] < 10 * 24);
    count(&good, mean_of(squares, 10) >= 72 * 72);
    count(&sagging, mean_of(squares, BLOCKS) < 57 * 57);
    state();
    block = (block + 1) % BLOCKS;
    sums[block] = squares[block] = 0;
}

static float limited(float value, float lowest, float highest) {
    return value < lowest ? lowest : value > highest ? highest : value;
}

static float regulate(void) {
    float error = wanted_amps - amps, gain = state == closing ? 30 : 120;
    if (error > -0.1f && error < 0.1f) integral = limited(integral + 0.1f * error, -3, 3);
    float volts = limited(14 * wanted_amps + 2 + gain * error + integral, 0, 120);
    return limited(volts / limited(mean_volts, 30, 1000), 0, 1);
}

void firmware_init(void) { chil_pwm_write(0, PWM_PERIOD); }

void firmware_tick(void) {
    float volts = chil_adc_read(CHIL_ADC_V_MON) * VOLTS_PER_COUNT;
    amps = chil_adc_read(CHIL_ADC_I_MON) * AMPS_PER_COUNT;
    sums[block] += volts;
    squares[block] += volts * volts;
    if (++sample == 10) {
        sample = 0;
        each_millisecond();
    }
    bool is_driven = wanted_amps > 0;
    chil_pin_write(CHIL_PIN_RELEASE, is_driven);
    chil_pwm_write(is_driven ? (uint32_t)(regulate() * PWM_PERIOD) : 0, PWM_PERIOD);
}
