/* One FMI 2 co-simulation instance. Each call is noted first, so that a crash can be placed. */
#ifndef FMU_H
#define FMU_H

#include <stdarg.h>
#include <stdlib.h>

#include "fmi2FunctionTypes.h"
#include "host.h"
#include "plan.h"
#include "shared.h"

#define FMI2_FUNCTIONS(FUNCTION)                                                                   \
    FUNCTION(SetReal) FUNCTION(DoStep) FUNCTION(GetReal) FUNCTION(SetInteger) FUNCTION(GetInteger) \
    FUNCTION(SetBoolean) FUNCTION(GetBoolean) FUNCTION(SetString) FUNCTION(Instantiate)            \
    FUNCTION(SetupExperiment) FUNCTION(EnterInitializationMode) FUNCTION(ExitInitializationMode)   \
    FUNCTION(GetBooleanStatus) FUNCTION(Terminate) FUNCTION(FreeInstance)

typedef struct {
    void *instance;
    Shared *shared;
    int64_t index;
#define DECLARE(name) fmi2##name##TYPE *name;
    FMI2_FUNCTIONS(DECLARE)
#undef DECLARE
    void *library;
    fmi2CallbackFunctions callbacks;
    bool fatal;
} Fmu;

static bool fail(Shared *shared, Failure failure) {
    if (shared->failure == RUNNING) shared->failure = failure;
    return false;
}

static inline void note_call(Fmu *fmu, Call call) {
    fmu->shared->component = fmu->index;
    fmu->shared->call = call;
}

static inline bool succeeded(Fmu *fmu, fmi2Status status) {
    if (!UNLIKELY((unsigned)status > fmi2Warning)) return true;
    fmu->fatal = status == fmi2Fatal;
    fmu->shared->failed_status = status;
    return fail(fmu->shared, CALL_FAILED);
}

static bool lacks(Fmu *fmu, const char *function) {
    snprintf(fmu->shared->loader_message, LINE_SIZE, "it does not export %s", function);
    return fail(fmu->shared, LOAD_FAILED);
}

/* A function is only missed when it is needed: some FMUs leave out those that they never use. */
#define CALL(kind, name, ...)                                                                      \
    (note_call(fmu, kind),                                                                         \
     UNLIKELY(!fmu->name) ? lacks(fmu, "fmi2" #name) : succeeded(fmu, fmu->name(__VA_ARGS__)))

static void fmu_log(void *environment, const char *instance, fmi2Status status,
                    const char *category, const char *format, ...) {
    (void)instance, (void)category;
    Fmu *fmu = environment;
    if (!fmu || !format) return;
    LogLine *line = &fmu->shared->log[fmu->shared->log_count % LOG_LINES];
    line->component = fmu->index;
    line->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line->text, LINE_SIZE, format, arguments);
    va_end(arguments);
    fmu->shared->log_count++;
}

static bool fmu_open(Fmu *fmu, const Plan *plan) {
    const PlanComponent *about = &plan->components[fmu->index];
    note_call(fmu, CALL_LOAD);
    fmu->library = library_open(plan->text + about->library, fmu->shared->loader_message, LINE_SIZE);
    if (!fmu->library) return fail(fmu->shared, LOAD_FAILED);
#define RESOLVE(name) fmu->name = (fmi2##name##TYPE *)library_symbol(fmu->library, "fmi2" #name);
    FMI2_FUNCTIONS(RESOLVE)
#undef RESOLVE
    if (!fmu->Instantiate) return lacks(fmu, "fmi2Instantiate");
    note_call(fmu, CALL_INSTANTIATE);
    fmu->callbacks = (fmi2CallbackFunctions){fmu_log, calloc, free, NULL, fmu};
    fmu->instance = fmu->Instantiate(plan->text + about->name, fmi2CoSimulation,
                                     plan->text + about->token, plan->text + about->resources,
                                     &fmu->callbacks, fmi2False, fmi2False);
    return fmu->instance || succeeded(fmu, fmi2Error);
}

/* No stop time is declared, because a run may be resumed. */
static bool fmu_enter_initialization(Fmu *fmu) {
    return CALL(CALL_SET_UP, SetupExperiment, fmu->instance, fmi2False, 0.0, 0.0, fmi2False, 0.0) &&
           CALL(CALL_ENTER_INITIALIZATION, EnterInitializationMode, fmu->instance);
}

static bool fmu_exit_initialization(Fmu *fmu) {
    return CALL(CALL_EXIT_INITIALIZATION, ExitInitializationMode, fmu->instance);
}

/* `scratch` has room for `count` integers. */
static inline bool fmu_set(Fmu *fmu, Type type, const unsigned *references, size_t count,
                           const double *values, int *scratch) {
    if (type == REAL) return CALL(CALL_SET, SetReal, fmu->instance, references, count, values);
    for (size_t k = 0; k < count; k++) scratch[k] = (int)values[k];
    if (type == INTEGER) return CALL(CALL_SET, SetInteger, fmu->instance, references, count, scratch);
    return CALL(CALL_SET, SetBoolean, fmu->instance, references, count, scratch);
}

static bool fmu_set_text(Fmu *fmu, unsigned reference, const char *text) {
    return CALL(CALL_SET, SetString, fmu->instance, &reference, 1, &text);
}

static inline bool fmu_get(Fmu *fmu, Type type, const unsigned *references, size_t count,
                           double *values, int *scratch) {
    if (type == REAL) return CALL(CALL_GET, GetReal, fmu->instance, references, count, values);
    if (type == INTEGER ? !CALL(CALL_GET, GetInteger, fmu->instance, references, count, scratch)
                        : !CALL(CALL_GET, GetBoolean, fmu->instance, references, count, scratch))
        return false;
    for (size_t k = 0; k < count; k++) values[k] = type == INTEGER ? scratch[k] : scratch[k] != 0;
    return true;
}

static inline bool fmu_step(Fmu *fmu, double time, double step) {
    if (CALL(CALL_STEP, DoStep, fmu->instance, time, step, fmi2True)) return true;
    fmi2Boolean ended = fmi2False;
    if (fmu->shared->failed_status == fmi2Discard && fmu->GetBooleanStatus &&
        fmu->GetBooleanStatus(fmu->instance, fmi2Terminated, &ended) == fmi2OK && ended)
        fmu->shared->failure = ENDED_BY_FMU;
    return false;
}

static bool fmu_terminate(Fmu *fmu) { return CALL(CALL_TERMINATE, Terminate, fmu->instance); }

static void fmu_close(Fmu *fmu, bool after_fatal) {
    if (!fmu->library || after_fatal) return;
    note_call(fmu, CALL_FREE);
    if (fmu->instance && fmu->FreeInstance) fmu->FreeInstance(fmu->instance);
    library_close(fmu->library);
}

#endif
