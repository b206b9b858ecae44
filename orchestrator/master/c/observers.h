/* Loads the plan's observers, and calls them. */
#ifndef OBSERVERS_H
#define OBSERVERS_H

#include "system.h"

typedef struct {
    void *self;
    ObserverReact *react;
    ObserverDisturbed *disturbed;
    ObserverRecord *record;
    ObserverPaced *paced;
    ObserverClose *close;
    void *library;
} Observer;

typedef struct {
    Observer each[MOST_OBSERVERS];
    int count;
} Observers;

#define EACH_OBSERVER(observers, observer)                                                         \
    for (Observer *observer = (observers)->each; observer < (observers)->each + (observers)->count; observer++)

static bool observers_open(Observers *observers, System *system) {
    const Plan *plan = &system->plan;
    Shared *shared = system->shared;
    for (int64_t k = 0; k < plan->observers_count; k++) {
        void *library = library_open(plan->text + plan->observers[k].library, shared->message, LINE_SIZE);
        if (!library) return fail(shared, BAD_PLAN);
        ObserverOpen *open = (ObserverOpen *)library_symbol(library, "observer_open");
        Observer *observer = &observers->each[observers->count++];
        *observer = (Observer){
            open(plan->numbers + plan->observers[k].settings, shared->values, &shared->observers[k]),
            (ObserverReact *)library_symbol(library, "observer_react"),
            (ObserverDisturbed *)library_symbol(library, "observer_disturbed"),
            (ObserverRecord *)library_symbol(library, "observer_record"),
            (ObserverPaced *)library_symbol(library, "observer_paced"),
            (ObserverClose *)library_symbol(library, "observer_close"),
            library,
        };
        if (!observer->self) return fail(shared, OUT_OF_MEMORY);
    }
    return true;
}

static inline void observers_react(Observers *observers, double time) {
    EACH_OBSERVER(observers, observer)
        if (observer->react) observer->react(observer->self, time);
}

static inline void observers_disturbed(Observers *observers, double time) {
    EACH_OBSERVER(observers, observer)
        if (observer->disturbed) observer->disturbed(observer->self, time);
}

static inline void observers_record(Observers *observers, bool is_last) {
    EACH_OBSERVER(observers, observer)
        if (observer->record) observer->record(observer->self, is_last);
}

static inline void observers_paced(Observers *observers, double lateness) {
    EACH_OBSERVER(observers, observer)
        if (observer->paced) observer->paced(observer->self, lateness);
}

static void observers_close(Observers *observers) {
    EACH_OBSERVER(observers, observer) {
        if (observer->self) observer->close(observer->self);
        library_close(observer->library);
    }
}

#endif
