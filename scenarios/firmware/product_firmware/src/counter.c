/* Writes go to two copies in turn, so a torn write leaves the one before it whole. The checksum
   tells a whole copy from a torn or erased one. */
#include "counter.h"

#include <string.h>

#include "hal.h"

#define COPIES 2

/* Bytes, so that it has no padding. */
typedef struct {
    uint8_t count[sizeof(uint32_t)], checksum[sizeof(uint16_t)];
} Copy;

static uint32_t operations;

/* CRC-16 with the CCITT polynomial. */
static uint16_t checksum_of(const uint8_t *bytes, size_t size) {
    uint16_t crc = 0xFFFF;
    while (size--) {
        crc ^= (uint16_t)(*bytes++ << 8);
        for (int bit = 0; bit < 8; bit++) crc = (uint16_t)(crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1);
    }
    return crc;
}

static Copy copy_of(uint32_t count) {
    Copy copy;
    memcpy(copy.count, &count, sizeof copy.count);
    uint16_t checksum = checksum_of(copy.count, sizeof copy.count);
    memcpy(copy.checksum, &checksum, sizeof copy.checksum);
    return copy;
}

void counter_load(void) {
    for (size_t index = 0; index < COPIES; index++) {
        Copy stored;
        uint32_t count;
        hal_eeprom_read(index * sizeof stored, &stored, sizeof stored);
        memcpy(&count, stored.count, sizeof count);
        Copy whole = copy_of(count);
        if (memcmp(&stored, &whole, sizeof stored) == 0 && count > operations) operations = count;
    }
}

void counter_increment(void) {
    Copy copy = copy_of(++operations);
    hal_eeprom_write(operations % COPIES * sizeof copy, &copy, sizeof copy);
}

uint32_t counter_value(void) { return operations; }
