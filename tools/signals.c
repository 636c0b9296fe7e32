#include "signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

/* Atomic, because the handler may run on one of CUDA's threads. */
static atomic_int caught;

static void handle_signal(int number) {
    caught = number;
}

static void catch_signal(int number) {
    struct sigaction inherited;
    sigaction(number, NULL, &inherited);
    if (inherited.sa_handler != SIG_IGN) /* Under nohup, a hang-up must stay ignored. */
        sigaction(number, &(struct sigaction){.sa_handler = handle_signal}, NULL);
}

void catch_signals(void) {
    catch_signal(SIGINT);
    catch_signal(SIGTERM);
    catch_signal(SIGHUP);
    catch_signal(SIGPIPE);
    signal(SIGXFSZ, SIG_IGN); /* Exceeding the file size limit becomes a write error. */
}

bool interrupted(void) {
    return caught != 0;
}

void die_if_interrupted(void) {
    const int number = caught;
    if (number) {
        signal(number, SIG_DFL);
        raise(number);
    }
}
