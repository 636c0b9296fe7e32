/* Runs a job with each of its calls to the system failing in turn. It needs faults/injector.h. */
#ifndef VH_TESTS_TRIALS_H
#define VH_TESTS_TRIALS_H

#include "faults/injector.h"
#include "harness.h"

typedef struct trial {
    const char *name;
    /* Works on `context`, asserts nothing, frees what it makes, and gives its results to
     * digest_bytes or digest_image. Its files go into the folder "out". */
    vh_status (*job)(const void *user);
    const void *user;
    /* Optional: sets up each fresh context, which has three threads and the CPU. */
    void (*configure)(void);
    /* For a job that writes, in a test with a folder of its own: fills the empty folder "out". */
    void (*put_earlier_files)(const void *user);
} trial;

void digest_bytes(const void *bytes, size_t size);
/* Of a host image. */
void digest_image(const vh_image *image);
/* The results and the table in the context's report. */
void digest_results(void);

/* How many calls of that kind the job makes on a fresh context. */
long count_calls(const trial *what, fault_kind kind);

/* Each fault comes once, and then from there on. The job must fail with the status of that kind and
 * leave "out" as it was, or else give all that it gives without faults. It must leak nothing, and
 * then work on the same context. Returns how many faults made it fail. Only an exhaustive run tries
 * every call of a long job. */
long try_each_fault(const trial *what, fault_kind kind);

#endif
