/* All that the simulated microcontroller knows. It lies on the heap, so a reset leaves it alone.

   The including file has defined `Model`, and the constants and tables that card.py writes. */
#ifndef CHIL_STATE_H
#define CHIL_STATE_H

#include <setjmp.h>

#include "chil_firmware.h"
#include "chil_record.h"
#include "chil_statics.h"

#define NEVER (INT64_MAX / 4)
#define CALLER ((uintptr_t)__builtin_return_address(0))

typedef struct {
    uint32_t offset;
    uint8_t value;
} NvmByte;

/* Times are in nanoseconds from the start of the run. */
typedef struct {
    Statics initial;
    Model *model;
    Record *record;
    int64_t now, step_end, reset_time;
    bool is_running, wants_reset;
    ChilResetCause cause;
    int64_t watchdog_timeout, watchdog_due;
    /* The bytes that wait to be written, and when the first of them will be. */
    NvmByte nvm_queue[2 * CARD_NVM_SIZE + 1];
    size_t nvm_first, nvm_count;
    int64_t nvm_due;
    bool is_in_line;
    uintptr_t place; /* the latest known address in the user's code */
    struct Scheduler *scheduler;
    jmp_buf tick_exit;
    char message[200];
} Card;

/* These are set before the statics are saved, so restoring them keeps them. */
static Card *the_card;
static Record *attached_record;
static int64_t *attached_places;

/* One of the two ways of running firmware defines these. */
static int64_t card_clock(Card *card);
static void card_replan(Card *card);
static void card_wait_until(Card *card, int64_t time);
/* Leaves the firmware's code for good. Only a reset starts it again. */
static void card_leave(Card *card);

static inline int64_t in_nanoseconds(double seconds) { return (int64_t)(seconds * 1e9 + 0.5); }

/* As an offset into this library, which is what the debug information has. */
static inline int64_t place_of(uintptr_t address) {
#ifdef __ELF__
    return address ? (int64_t)(address - (uintptr_t)&__ehdr_start) - 1 : 0;
#else
    return (void)address, 0;
#endif
}

/* Ends the run at the end of this step. */
static void card_fail(Card *card, uintptr_t place, const char *message) {
    if (attached_places && !card->model->fault.message) attached_places[0] = place_of(place);
    chil_fail(&card->model->fault, NULL, message);
}

#define MISUSE(message) card_fail(the_card, CALLER, message)

#endif
