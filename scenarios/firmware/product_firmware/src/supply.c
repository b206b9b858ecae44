#include "supply.h"

#include "timer.h"

#define SHORT_MS 10 /* half a period at 50 Hz */
#define BLOCKS 5    /* of that length: whole half periods at both 50 Hz and 60 Hz */

#define PRESENT_VOLTS 24.0f
#define PICK_UP_VOLTS 72.0f
#define PULL_IN_VOLTS 52.0f
#define DROP_OUT_VOLTS 57.0f
#define PICK_UP_MS 9
#define LONGEST_GAP_MS 30
#define LONGEST_SAG_MS 230

static float recent_volts[SHORT_MS], recent_squares[SHORT_MS], blocks[BLOCKS];
static unsigned newest, newest_block;
static float mean_volts, short_mean_square, long_mean_square;
static Timer absent, good, sagging;

static float sum_of(const float *values, unsigned count) {
    float sum = 0;
    while (count--) sum += *values++;
    return sum;
}

/* An RMS is compared by its square, which needs no root. */
static bool reaches(float mean_square, float volts) { return mean_square >= volts * volts; }

void supply_update(float volts, float square_volts) {
    newest = (newest + 1) % SHORT_MS;
    recent_volts[newest] = volts;
    recent_squares[newest] = square_volts;
    mean_volts = sum_of(recent_volts, SHORT_MS) / SHORT_MS;
    short_mean_square = sum_of(recent_squares, SHORT_MS) / SHORT_MS;
    if (newest == 0) {
        newest_block = (newest_block + 1) % BLOCKS;
        blocks[newest_block] = short_mean_square;
        long_mean_square = sum_of(blocks, BLOCKS) / BLOCKS;
    }
    timer_run_while(&absent, volts < PRESENT_VOLTS);
    timer_run_while(&good, reaches(short_mean_square, PICK_UP_VOLTS));
    timer_run_while(&sagging, !reaches(long_mean_square, DROP_OUT_VOLTS));
}

float supply_mean_volts(void) { return mean_volts; }
bool supply_is_present(void) { return absent == 0; }
bool supply_can_start_pull_in(void) { return good >= PICK_UP_MS; }
bool supply_can_finish_pull_in(void) { return reaches(short_mean_square, PULL_IN_VOLTS); }
bool supply_can_hold(void) { return absent < LONGEST_GAP_MS && sagging < LONGEST_SAG_MS; }
