/* What the card tells beside its outputs. In chil it lies in memory that survives a crash.
   record.py mirrors it. */
#ifndef CHIL_RECORD_H
#define CHIL_RECORD_H

#include <stdint.h>

#define MOST_NVM_BYTES (1 << 16)
#define LOG_BYTES (1 << 22)

typedef struct {
    int64_t watchdog_resets, first_expiry_time, first_expiry_place;
    int64_t nvm_size;
    int64_t log_length; /* of all that was ever written; the log keeps the latest part */
    uint8_t nvm[MOST_NVM_BYTES];
    char log[LOG_BYTES];
} Record;

#endif
