/* Evaluates conditions, for one tick or for a block of ticks at a time. program.py writes them.

   The value of a condition is its margin: above zero while it holds, and infinite for a flag. So
   `and` is the lesser of two values, and `or` the greater. A comparison with a NaN does not hold. */
#ifndef FORMULAS_H
#define FORMULAS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef enum {
    OP_SIGNAL, OP_CONSTANT, OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_DIVIDE, OP_ABS, OP_ROOT,
    OP_ABOVE, OP_UNEQUAL, OP_AND, OP_OR, OP_NUMBER, OP_MEAN, OP_MIN,
} Opcode;

typedef struct {
    int64_t opcode, first, second; /* the operands are registers */
    double number;                 /* a slot, a constant, or a window's length */
} Instruction;

/* Up to `position` the ring holds new samples, whose total is `recent`. Each place after that holds
   the total of the older samples from there on. So no rounding error outlasts its window. */
typedef struct {
    double *ring, recent;
    int64_t position, length, filled;
} Window;

typedef struct {
    const Instruction *instructions;
    int64_t count, block;
    double *registers; /* `block` values for each instruction */
    Window *windows;
    bool has_windows;
} Formulas;

static inline double *register_of(const Formulas *f, int64_t index) { return f->registers + index * f->block; }

static inline void formulas_close(Formulas *f) {
    for (int64_t k = 0; f->windows && k < f->count; k++) free(f->windows[k].ring);
    free(f->windows);
    free(f->registers);
    *f = (Formulas){0};
}

static inline bool formulas_open(Formulas *f, const Instruction *instructions, int64_t count, int64_t block) {
    *f = (Formulas){instructions, count, block, calloc((size_t)(count * block), sizeof(double)),
                    calloc((size_t)count, sizeof(Window)), false};
    if (!f->registers || !f->windows) return false;
    for (int64_t k = 0; k < count; k++) {
        Opcode opcode = (Opcode)instructions[k].opcode;
        for (int64_t tick = 0; opcode == OP_CONSTANT && tick < block; tick++) register_of(f, k)[tick] = instructions[k].number;
        if (opcode != OP_MEAN && opcode != OP_MIN) continue;
        int64_t length = (int64_t)instructions[k].number;
        double nothing = opcode == OP_MEAN ? 0.0 : INFINITY, *ring = malloc((size_t)(length + 1) * sizeof(double));
        if (!ring) return false;
        for (int64_t place = 0; place <= length; place++) ring[place] = nothing;
        f->windows[k] = (Window){.ring = ring, .recent = nothing, .length = length};
        f->has_windows = true;
    }
    return true;
}

/* A NaN stays, as it does in a sum. */
static inline double combined(bool is_mean, double a, double b) { return is_mean ? a + b : b < a || b != b ? b : a; }

static inline __attribute__((always_inline)) void slide(Window *window, bool is_mean, const double *restrict in,
                                                        double *restrict out, int64_t ticks, bool keep) {
    Window w = *window;
    for (int64_t k = 0; k < ticks; k++) {
        w.recent = combined(is_mean, w.recent, in[k]);
        out[k] = combined(is_mean, w.recent, w.ring[w.position + 1]);
        if (is_mean) out[k] /= (double)(w.filled += w.filled < w.length);
        if (!keep) return;
        w.ring[w.position++] = in[k];
        if (w.position < w.length) continue;
        w.recent = w.ring[w.length];
        for (double total = w.recent; w.position; w.position--)
            w.ring[w.position - 1] = total = combined(is_mean, total, w.ring[w.position - 1]);
    }
    *window = w;
}

/* The caller has filled the signals' registers. Unless `keep`, the windows forget this one tick
   again, so that it can be evaluated once more after a value has been set. */
static inline void formulas_evaluate(Formulas *f, int64_t ticks, bool keep) {
    for (int64_t index = 0; index < f->count; index++) {
        const Instruction *instruction = &f->instructions[index];
        const double *a = register_of(f, instruction->first), *b = register_of(f, instruction->second);
        double *restrict out = register_of(f, index), number = instruction->number;
#define EACH_TICK(value) for (int64_t k = 0; k < ticks; k++) out[k] = (value)
        switch ((Opcode)instruction->opcode) {
        case OP_SIGNAL: case OP_CONSTANT: break;
        case OP_ADD: EACH_TICK(a[k] + b[k]); break;
        case OP_SUBTRACT: EACH_TICK(a[k] - b[k]); break;
        case OP_MULTIPLY: EACH_TICK(a[k] * b[k]); break;
        case OP_DIVIDE: EACH_TICK(a[k] / b[k]); break;
        case OP_ABS: EACH_TICK(fabs(a[k])); break;
        case OP_ROOT: EACH_TICK(sqrt(a[k])); break;
        case OP_ABOVE:
            for (int64_t k = 0; k < ticks; k++) {
                double margin = a[k] - b[k] + number;
                out[k] = margin > -INFINITY ? margin : -INFINITY;
            }
            break;
        case OP_UNEQUAL: EACH_TICK(a[k] != b[k] ? number : -number); break;
        case OP_AND: EACH_TICK(a[k] < b[k] ? a[k] : b[k]); break;
        case OP_OR: EACH_TICK(a[k] > b[k] ? a[k] : b[k]); break;
        case OP_NUMBER: EACH_TICK(a[k] > 0.0 ? 1.0 : 0.0); break;
        case OP_MEAN: slide(&f->windows[index], true, a, out, ticks, keep); break;
        case OP_MIN: slide(&f->windows[index], false, a, out, ticks, keep); break;
        }
#undef EACH_TICK
    }
}

/* Evaluates the present values of the master's buffer, and gives the last instruction's result. */
static inline double formulas_now(Formulas *f, const double *values, bool keep) {
    for (int64_t k = 0; k < f->count; k++)
        if (f->instructions[k].opcode == OP_SIGNAL) *register_of(f, k) = values[(int64_t)f->instructions[k].number];
    formulas_evaluate(f, 1, keep);
    return *register_of(f, f->count - 1);
}

#endif
