/* One suite for the mock libcudart and for real ones. */
#ifndef TEST_RUNTIME_BEHAVIOUR_H
#define TEST_RUNTIME_BEHAVIOUR_H

#include "support.h"

#include "mock.h"

#include <string.h>

extern cudl_runtime *runtime;
extern int major;

/* NULL on a real libcudart. */
extern struct mock_state *mock;

/* Asserts what only the mock can show. */
#define assert_on_mock(condition) assert_true(!mock || (condition))

/* Fills the caller's array with an area's tests, and gives their number. */
typedef size_t area_tests(struct CMUnitTest *tests);
area_tests device_tests, memory_tests, stream_tests, kernel_tests;

#define GIVE_TESTS(tests, own) (memcpy(tests, own, sizeof(own)), sizeof(own) / sizeof *(own))

#endif
