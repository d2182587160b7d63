/* For tests that need a process of their own, such as one that has loaded no driver yet. */
#ifndef TEST_CHILD_H
#define TEST_CHILD_H

#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Fails if `body` fails an assertion, crashes or hangs. */
static inline void run_in_child(void (*body)(void))
{
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        alarm(100);
        body();
        _exit(0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

#define CHILD_TEST(name)           \
    static void name##_body(void); \
    TEST(name)                     \
    {                              \
        run_in_child(name##_body); \
    }                              \
    static void name##_body(void)

#endif
