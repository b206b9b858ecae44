/* Notes where in one library a process was when it crashed, or was stopped by SIGABRT. For glibc. */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdint.h>
#include <stddef.h>

#define MOST_FRAMES 64
#define MOST_OFFSETS 8

static uintptr_t base;
static int64_t *offsets;
/* A stack of its own, since the fault may be that the usual one ran out. */
static char stack[1 << 17];

static void note_frames(int number) {
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES), found = 0;
    /* After this function and the kernel's comes the interrupted one. Its callers' addresses are
       those to return to, which may be a line further on. */
    for (int k = 0, interrupted = 2; k < count && found < MOST_OFFSETS; k++) {
        Dl_info about;
        if (dladdr(frames[k], &about) && (uintptr_t)about.dli_fbase == base)
            offsets[found++] = (int64_t)((uintptr_t)frames[k] - base) - (k > interrupted);
    }
    raise(number);
}

/* `symbol` is any address in the library. */
__attribute__((visibility("default"))) void trace_crashes(void *symbol, int64_t *to) {
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    struct sigaction action = {.sa_handler = note_frames, .sa_flags = SA_ONSTACK | SA_RESETHAND};
    Dl_info about;
    void *first;
    if (!dladdr(symbol, &about)) return;
    base = (uintptr_t)about.dli_fbase;
    offsets = to;
    /* The first call loads the unwinder, which a signal handler must not do. */
    backtrace(&first, 1);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t k = 0; k < sizeof numbers / sizeof *numbers; k++) sigaction(numbers[k], &action, NULL);
}
