/* For tests that need a process of their own, such as one that has loaded no driver yet. */
#ifndef TEST_CHILD_H
#define TEST_CHILD_H

#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/*
 * Fails if `body` fails an assertion, crashes or hangs. On Windows the child has the parent's
 * environment, but nothing of its memory.
 */
void run_in_child(void (*body)(void));

#define CHILD_TEST(name)           \
    static void name##_body(void); \
    TEST(name)                     \
    {                              \
        run_in_child(name##_body); \
    }                              \
    static void name##_body(void)

#endif
