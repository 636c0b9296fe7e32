#include "injector.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static fault plan;
static atomic_bool armed;
static atomic_long calls;
static const char *_Atomic first_hit;

void arm_fault(fault planned) {
    plan = planned;
    calls = 0;
    first_hit = NULL;
    armed = true;
}

const char *disarm_fault(void) {
    armed = false;
    return first_hit;
}

long calls_counted(void) {
    return calls;
}

bool is_armed(void) {
    return armed;
}

bool must_fail(fault_kind kind, const char *call) {
    if (!armed || kind != plan.kind)
        return false;
    const long number = calls++;
    if (number != plan.at)
        return plan.lasts && number > plan.at;
    first_hit = call;
    if (!plan.signal)
        return true;
    /* Unblocked, it is handled before this goes on, also on a thread that takes no signals. */
    sigset_t wanted, before;
    sigemptyset(&wanted);
    sigaddset(&wanted, plan.signal);
    pthread_sigmask(SIG_UNBLOCK, &wanted, &before);
    raise(plan.signal);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return false;
}
