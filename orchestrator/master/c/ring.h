/* Hands rows of numbers from the worker to its supervisor, through shared memory. */
#ifndef RING_H
#define RING_H

#include <stdatomic.h>
#include <stdint.h>

#include "chil_host.h"

#define RING_SIZE (1 << 19)

/* Rows of doubles from one writer to one reader. Both counts only grow. */
typedef struct {
    _Atomic int64_t written;
    int64_t apart_from_written[7];
    _Atomic int64_t read;
    int64_t apart_from_read[7];
    double data[RING_SIZE];
} Ring;

typedef struct {
    Ring *ring;
    int64_t width, capacity, position, written, known_read;
} Writer;

static inline Writer writer_open(Ring *ring, int64_t width) {
    return (Writer){.ring = ring, .width = width, .capacity = RING_SIZE / width};
}

/* Waits while the ring is full: a row is never dropped. */
static inline double *writer_row(Writer *writer) {
    while (UNLIKELY(writer->written - writer->known_read >= writer->capacity)) {
        writer->known_read = atomic_load_explicit(&writer->ring->read, memory_order_acquire);
        if (writer->written - writer->known_read >= writer->capacity) pause_briefly();
    }
    return writer->ring->data + writer->position * writer->width;
}

static inline void writer_commit(Writer *writer) {
    if (++writer->position == writer->capacity) writer->position = 0;
    atomic_store_explicit(&writer->ring->written, ++writer->written, memory_order_release);
}

#endif
