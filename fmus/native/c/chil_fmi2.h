/* The FMI 2.0 co-simulation interface of every generated model. */
#include "chil_instance.h"
#include "fmi2Functions.h"

typedef struct {
    Instance instance;
    fmi2CallbackLogger logger;
    fmi2ComponentEnvironment environment;
    char name[];
} Component;

#define INSTANCE (&((Component *)c)->instance)
#define RETURN(call) return c && (call) ? fmi2OK : report(c, __func__)
#define UNSUPPORTED(what) RETURN(refuse(INSTANCE, "this FMU has no " what))

static fmi2Status report(Component *component, const char *function) {
    if (!component || !component->logger) return fmi2Error;
    /* To an FMI 2 logger a single # starts a variable reference. */
    char text[2 * sizeof component->instance.message];
    size_t length = 0;
    for (const char *from = component->instance.message; *from; from++) {
        if (*from == '#') text[length++] = '#';
        text[length++] = *from;
    }
    text[length] = '\0';
    component->logger(component->environment, component->name, fmi2Error, "logStatusError",
                      "%s: %s", function, text);
    return fmi2Error;
}

const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }

const char *fmi2GetVersion(void) { return fmi2Version; }

/* Only errors are logged, and those always. */
fmi2Status fmi2SetDebugLogging(fmi2Component c, fmi2Boolean on, size_t count,
                               const fmi2String categories[]) {
    (void)on, (void)count, (void)categories;
    RETURN(true);
}

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *callbacks, fmi2Boolean visible,
                              fmi2Boolean logging) {
    (void)visible, (void)logging;
    if (!name) name = "";
    Component *c = calloc(1, sizeof *c + strlen(name) + 1);
    if (!c) return NULL;
    memcpy(c->name, name, strlen(name));
    if (callbacks) {
        c->logger = callbacks->logger;
        c->environment = callbacks->componentEnvironment;
    }
    char folder[CHIL_LONGEST_PATH];
    chil_path_from_uri(resources ? resources : "", folder);
    if (type == fmi2CoSimulation ? instance_open(INSTANCE, guid, folder)
                                 : refuse(INSTANCE, "this FMU is for co-simulation"))
        return c;
    report(c, __func__);
    fmi2FreeInstance(c);
    return NULL;
}

void fmi2FreeInstance(fmi2Component c) {
    if (c) instance_close(INSTANCE);
    free(c);
}

fmi2Status fmi2SetupExperiment(fmi2Component c, fmi2Boolean has_tolerance, fmi2Real tolerance,
                               fmi2Real start, fmi2Boolean has_stop, fmi2Real stop) {
    (void)has_tolerance, (void)tolerance;
    RETURN(instance_set_experiment(INSTANCE, start, has_stop ? stop : INFINITY));
}

fmi2Status fmi2EnterInitializationMode(fmi2Component c) {
    RETURN(instance_enter_initialization(INSTANCE));
}

fmi2Status fmi2ExitInitializationMode(fmi2Component c) {
    RETURN(instance_exit_initialization(INSTANCE));
}

fmi2Status fmi2Terminate(fmi2Component c) { RETURN(instance_terminate(INSTANCE)); }

fmi2Status fmi2Reset(fmi2Component c) { RETURN((instance_reset(INSTANCE), true)); }

fmi2Status fmi2DoStep(fmi2Component c, fmi2Real time, fmi2Real step, fmi2Boolean no_rollback) {
    (void)no_rollback;
    RETURN(instance_step(INSTANCE, time, step));
}

fmi2Status fmi2GetReal(fmi2Component c, const fmi2ValueReference vr[], size_t n, fmi2Real out[]) {
    if (!c || !instance_can_read(INSTANCE)) RETURN(false);
    for (size_t k = 0; k < n; k++) {
        const double *source = instance_source(INSTANCE, vr[k], CHIL_REAL);
        if (!source) RETURN(false);
        out[k] = *source;
    }
    return fmi2OK;
}

fmi2Status fmi2GetInteger(fmi2Component c, const fmi2ValueReference vr[], size_t n,
                          fmi2Integer out[]) {
    if (!c || !instance_can_read(INSTANCE)) RETURN(false);
    for (size_t k = 0; k < n; k++) {
        const int64_t *source = instance_source(INSTANCE, vr[k], CHIL_INTEGER);
        if (!source) RETURN(false);
        if (*source < INT32_MIN || *source > INT32_MAX)
            RETURN(refuse(INSTANCE, "%s does not fit 32 bits", model_variables[vr[k]].name));
        out[k] = (fmi2Integer)*source;
    }
    return fmi2OK;
}

fmi2Status fmi2GetBoolean(fmi2Component c, const fmi2ValueReference vr[], size_t n,
                          fmi2Boolean out[]) {
    if (!c || !instance_can_read(INSTANCE)) RETURN(false);
    for (size_t k = 0; k < n; k++) {
        const bool *source = instance_source(INSTANCE, vr[k], CHIL_BOOLEAN);
        if (!source) RETURN(false);
        out[k] = *source;
    }
    return fmi2OK;
}

#define SET_EACH(Stored, type)                                                                     \
    for (size_t k = 0; c && k < n; k++) {                                                          \
        Stored *target = instance_target(INSTANCE, vr[k], type, values[k]);                        \
        if (!target) RETURN(false);                                                                \
        *target = values[k];                                                                       \
    }                                                                                              \
    RETURN((instance_written(INSTANCE), true))

fmi2Status fmi2SetReal(fmi2Component c, const fmi2ValueReference vr[], size_t n,
                       const fmi2Real values[]) {
    SET_EACH(double, CHIL_REAL);
}

fmi2Status fmi2SetInteger(fmi2Component c, const fmi2ValueReference vr[], size_t n,
                          const fmi2Integer values[]) {
    SET_EACH(int64_t, CHIL_INTEGER);
}

fmi2Status fmi2SetBoolean(fmi2Component c, const fmi2ValueReference vr[], size_t n,
                          const fmi2Boolean values[]) {
    SET_EACH(bool, CHIL_BOOLEAN);
}

fmi2Status fmi2GetString(fmi2Component c, const fmi2ValueReference vr[], size_t n,
                         fmi2String out[]) {
    (void)vr, (void)out;
    RETURN(n == 0 || refuse(INSTANCE, "this FMU has no strings"));
}

fmi2Status fmi2SetString(fmi2Component c, const fmi2ValueReference vr[], size_t n,
                         const fmi2String values[]) {
    (void)vr, (void)values;
    RETURN(n == 0 || refuse(INSTANCE, "this FMU has no strings"));
}

fmi2Status fmi2GetFMUstate(fmi2Component c, fmi2FMUstate *state) {
    RETURN(instance_save(INSTANCE, state));
}

fmi2Status fmi2SetFMUstate(fmi2Component c, fmi2FMUstate state) {
    RETURN(instance_restore(INSTANCE, state));
}

fmi2Status fmi2FreeFMUstate(fmi2Component c, fmi2FMUstate *state) {
    if (state) {
        free(*state);
        *state = NULL;
    }
    RETURN(true);
}

fmi2Status fmi2SerializedFMUstateSize(fmi2Component c, fmi2FMUstate state, size_t *size) {
    (void)state;
    *size = SERIALIZED_SIZE;
    RETURN(true);
}

fmi2Status fmi2SerializeFMUstate(fmi2Component c, fmi2FMUstate state, fmi2Byte bytes[],
                                 size_t size) {
    RETURN(instance_serialize(INSTANCE, state, bytes, size));
}

fmi2Status fmi2DeSerializeFMUstate(fmi2Component c, const fmi2Byte bytes[], size_t size,
                                   fmi2FMUstate *state) {
    RETURN(instance_deserialize(INSTANCE, bytes, size, state));
}

fmi2Status fmi2GetDirectionalDerivative(fmi2Component c, const fmi2ValueReference unknowns[],
                                        size_t unknown_count, const fmi2ValueReference knowns[],
                                        size_t known_count, const fmi2Real seed[], fmi2Real out[]) {
    (void)unknowns, (void)unknown_count, (void)knowns, (void)known_count, (void)seed, (void)out;
    UNSUPPORTED("directional derivatives");
}

fmi2Status fmi2SetRealInputDerivatives(fmi2Component c, const fmi2ValueReference vr[], size_t n,
                                       const fmi2Integer order[], const fmi2Real values[]) {
    (void)vr, (void)n, (void)order, (void)values;
    UNSUPPORTED("input derivatives");
}

fmi2Status fmi2GetRealOutputDerivatives(fmi2Component c, const fmi2ValueReference vr[], size_t n,
                                        const fmi2Integer order[], fmi2Real out[]) {
    (void)vr, (void)n, (void)order, (void)out;
    UNSUPPORTED("output derivatives");
}

fmi2Status fmi2CancelStep(fmi2Component c) { UNSUPPORTED("asynchronous steps"); }

/* The standard asks for fmi2Discard where a status is not available. */
fmi2Status fmi2GetStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Status *out) {
    (void)c, (void)kind, (void)out;
    return fmi2Discard;
}

fmi2Status fmi2GetRealStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Real *out) {
    if (!c || kind != fmi2LastSuccessfulTime) return fmi2Discard;
    *out = INSTANCE->now.model.time;
    return fmi2OK;
}

fmi2Status fmi2GetIntegerStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Integer *out) {
    (void)c, (void)kind, (void)out;
    return fmi2Discard;
}

fmi2Status fmi2GetBooleanStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Boolean *out) {
    if (!c || kind != fmi2Terminated) return fmi2Discard;
    *out = fmi2False;
    return fmi2OK;
}

fmi2Status fmi2GetStringStatus(fmi2Component c, const fmi2StatusKind kind, fmi2String *out) {
    (void)c, (void)kind, (void)out;
    return fmi2Discard;
}
