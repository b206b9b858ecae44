/* What the FMI 2 and FMI 3 interfaces share. Each defines `Logger` and `OK` before including
   this, and `report` after. In their functions the instance is `c`. */
#include "chil_exchange.h"

/* The standard fixes each function's parameters, needed or not. */
#if defined __GNUC__
#pragma GCC diagnostic ignored "-Wunused-parameter"
#endif

typedef struct {
    Instance instance;
    Logger logger;
    void *environment;
    char name[];
} Wrapper;

static int report(Wrapper *wrapper, const char *function);

#define INSTANCE (&((Wrapper *)c)->instance)
#define RETURN(call) return c && (call) ? OK : report(c, __func__)
#define UNSUPPORTED(what) RETURN(refuse(INSTANCE, "this FMU has no " what))
#define NONE_OF(what) RETURN(n == 0 || refuse(INSTANCE, "this FMU has no " what))

/* The first loop makes no call, so it keeps everything in registers. The second takes the rest. */
#define GET_EACH(Stored, type)                                                                     \
    if (!c || !instance_can_read(INSTANCE)) RETURN(false);                                         \
    size_t k = 0;                                                                                  \
    for (; type != CHIL_INTEGER && k < n && has_type(vr[k], type); k++)                            \
        values[k] = *(const Stored *)instance_source(INSTANCE, vr[k], type);                       \
    for (; k < n; k++) {                                                                           \
        const Stored *source = instance_source(INSTANCE, vr[k], type);                             \
        if (!source || (type == CHIL_INTEGER && !fits_32_bits(INSTANCE, vr[k], (double)*source)))  \
            RETURN(false);                                                                         \
        values[k] = *source;                                                                       \
    }                                                                                              \
    return OK

#define SET_EACH(Stored, type)                                                                     \
    for (size_t k = 0; c && k < n; k++) {                                                          \
        Stored *target = instance_target(INSTANCE, vr[k], type, values[k]);                        \
        if (!target) RETURN(false);                                                                \
        *target = values[k];                                                                       \
    }                                                                                              \
    RETURN((instance_written(INSTANCE), true))

/* To a logger a single # starts a variable's reference. */
static void escape_message(char *to, const char *from) {
    do {
        if (*from == '#') *to++ = '#';
    } while ((*to++ = *from++));
}

static inline bool fits_32_bits(Instance *instance, unsigned reference, double value) {
    return (value >= INT32_MIN && value <= INT32_MAX) ||
           refuse(instance, "%s does not fit 32 bits", model_variables[reference].name);
}

static void wrapper_free(void *c) {
    if (c) instance_close(INSTANCE);
    free(c);
}

static void *wrapper_new(const char *name, bool is_exchange, const char *token, const char *resources,
                         Logger logger, void *environment) {
    if (!name) name = "";
    Wrapper *c = calloc(1, sizeof *c + strlen(name) + 1);
    if (!c) return NULL;
    memcpy(c->name, name, strlen(name));
    c->logger = logger;
    c->environment = environment;
    char folder[CHIL_LONGEST_PATH];
    chil_path_from_uri(resources ? resources : "", folder);
    if (instance_open(INSTANCE, is_exchange, token, folder)) return c;
    report(c, "instantiation");
    wrapper_free(c);
    return NULL;
}

static bool free_state(void **state) {
    if (state) {
        free(*state);
        *state = NULL;
    }
    return true;
}
