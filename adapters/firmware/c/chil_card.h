/* The microcontroller around the firmware: power, ticks and peripherals.

   The including file has defined `Model`, from the declarations in card.py. */
#include "chil_firmware.h"
#include "chil_statics.h"

#define MODEL_CANNOT_OPEN                                                                          \
    "firmware has one set of static variables, so it runs once per loaded library. If it "         \
    "defines malloc, calloc or free, rename those: the simulated card needs the real ones"
/* As a share of the period: a tick this close to the end of a step belongs to the next one. */
#define TICK_ROUNDING 1e-4

typedef struct {
    Statics initial;
    Model *model;
} Card;

/* Set before the statics are saved, so restoring them keeps it. */
static Card *the_card;

static void model_close(Card *card) {
    if (!card) return;
    statics_restore(&card->initial);
    statics_free(&card->initial);
    free(card);
    the_card = NULL;
}

static void *model_open(const char *resources) {
    (void)resources;
    if (the_card || !(the_card = calloc(1, sizeof *the_card))) return NULL;
    if (statics_save(&the_card->initial)) return the_card;
    model_close(the_card);
    return NULL;
}

static void misuse(const char *message) { chil_fail(&the_card->model->fault, NULL, message); }

uint16_t chil_adc_read(ChilAdcChannel channel) {
    const Model *m = the_card->model;
    if (channel != CHIL_ADC_V_MON && channel != CHIL_ADC_I_MON) misuse("chil_adc_read got an unknown channel");
    double counts = (double)(1 << m->adc_bits);
    double count = (channel == CHIL_ADC_V_MON ? m->v_mon : m->i_mon) / m->adc_reference * counts + 0.5;
    return (uint16_t)(count >= counts ? counts - 1.0 : count > 0.0 ? count : 0.0);
}

void chil_pwm_write(uint32_t high, uint32_t period) {
    Model *m = the_card->model;
    m->duty = !period ? 0.0 : high >= period ? 1.0 : (double)high / period;
    m->pwm_frequency = period ? m->timer_frequency / period : 0.0;
}

bool chil_pin_read(ChilPin pin) {
    const Model *m = the_card->model;
    if ((unsigned)pin > CHIL_PIN_RELEASE) misuse("chil_pin_read got an unknown pin");
    return pin == CHIL_PIN_PLC_ON ? m->plc_on : pin == CHIL_PIN_PLC_CONTROL ? m->plc_control : m->release;
}

void chil_pin_write(ChilPin pin, bool high) {
    if (pin == CHIL_PIN_RELEASE) the_card->model->release = high;
    else misuse("chil_pin_write got a pin that is no output");
}

void chil_probe(int number, int32_t value) {
    Model *m = the_card->model;
    int64_t *probes[] = {&m->probe1, &m->probe2, &m->probe3, &m->probe4};
    if (number >= 1 && number <= 4) *probes[number - 1] = value;
    else misuse("chil_probe got a number outside 1 to 4");
}

static void lose_power(Model *m) {
    m->duty = m->pwm_frequency = 0.0;
    m->probe1 = m->probe2 = m->probe3 = m->probe4 = 0;
    m->release = m->running = false;
}

static void tick(Model *m) {
    if (!m->running) {
        statics_restore(&the_card->initial);
        m->running = true;
        firmware_init();
    }
    firmware_tick();
}

static void model_prepare(Model *m) { (void)m; }

static void model_start(Model *m) { m->first_sample_time = m->time; }

static void model_advance(Model *m, double dt) {
    double last = m->time + dt - TICK_ROUNDING * m->period;
    the_card->model = m;
    if (!m->card_powered) lose_power(m);
    for (; m->first_sample_time + (double)m->samples_taken * m->period < last; m->samples_taken++)
        if (m->card_powered) tick(m);
    m->time += dt;
}
