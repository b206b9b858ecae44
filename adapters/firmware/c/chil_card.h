/* The microcontroller around the firmware: its power, its resets, and the steps of its FMU. */
#include <string.h>

#include "chil_host.h"
#include "chil_log.h"
#include "chil_nvm.h"
#include "chil_peripherals.h"
#include "chil_ports.h"

#define MODEL_CANNOT_OPEN                                                                          \
    "firmware has one set of static variables, so it runs once per loaded library. If it "         \
    "defines malloc, calloc or free, rename those: the simulated card needs the real ones"


/* The glue has this. It copies the watched variables, in the order of `card_watched`. */
void chil_read_watched(double *values);

static inline void show_watched(Model *m) {
    double values[COUNT_OF(card_watched)];
    if (COUNT_OF(card_watched) == 1) return;
    chil_read_watched(values);
    for (size_t k = 0; card_watched[k]; k++) port_store(m, card_watched[k], values[k]);
}

static void card_start(Card *card) {
    card->is_running = true;
    card->reset_time = card->now;
}

/* The reset itself. The firmware starts again at its next step or tick with power. */
static void card_stop(Card *card) {
    static const char *const lines[] = {"[the card lost power]\n", "[the watchdog reset the card]\n", "[the firmware reset the card]\n"};
    log_event(card, lines[card->cause]);
    nvm_tear(card, card->now);
    statics_restore(&card->initial);
    switch_outputs_off(card->model);
    card->is_running = card->wants_reset = false;
    card->watchdog_timeout = 0, card->watchdog_due = NEVER;
}

#ifdef CARD_HAS_MAIN
#include "chil_scheduler.h"
#else
#include "chil_ticks.h"
#endif

/* chil calls these before it instantiates the FMU. They give the record, and failures' places, a
   home in memory that it shares. Other importers do without. */
EXPORT void chil_attach_record(Record *record) { attached_record = record; }
EXPORT void chil_attach_places(int64_t *places) { attached_places = places; }

static void model_close(Card *card) {
    if (!card) return;
    runner_close(card);
    statics_restore(&card->initial);
    statics_free(&card->initial);
    if (card->record != attached_record) free(card->record);
    free(card);
    the_card = NULL, attached_record = NULL, attached_places = NULL;
}

static void *model_open(const char *resources) {
    (void)resources;
    if (the_card || !(the_card = calloc(1, sizeof *the_card))) return NULL;
    Card *card = the_card;
    card->record = attached_record ? attached_record : calloc(1, sizeof(Record));
    if (card->record && runner_open(card) && statics_save(&card->initial)) return card;
    model_close(card);
    return NULL;
}

static void model_prepare(Model *m) { (void)m; }

/* An importer may call for this again, after fmi2Reset. */
static void model_start(Model *m) {
    Card *card = m->handle;
    if (card->is_running) statics_restore(&card->initial);
    card->model = m;
    card->is_running = card->wants_reset = card->is_in_line = false;
    card->cause = CHIL_RESET_POWER;
    card->now = card->watchdog_timeout = 0, card->watchdog_due = NEVER;
    memset(card->record, 0, offsetof(Record, nvm));
    nvm_load(card);
    show_watched(m);
    m->first_sample_time = m->time;
}

static void model_advance(Model *m, double dt) {
    Card *card = m->handle;
    bool has_changed = false;
    if (CHIL_UNLIKELY(!m->card_powered)) {
        card->cause = CHIL_RESET_POWER;
        card->now = in_nanoseconds(m->time - m->first_sample_time);
        if ((has_changed = card->is_running)) card_stop(card);
    }
#if defined CARD_HAS_MAIN || CARD_NVM_SIZE
    card->step_end = in_nanoseconds(m->time + dt - m->first_sample_time);
#endif
    if (runner_step(card, dt) || has_changed) show_watched(m);
#if CARD_NVM_SIZE
    nvm_catch_up(card, card->step_end);
    m->nvm_busy = card->nvm_count != 0;
#endif
    m->time += dt;
}
