/* What every cmocka test includes first. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <cudl/cudl.h>

/* cmocka leaves a failed test by longjmp(), which an analyser cannot see. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_non_null
#undef fail
#define assert_true(condition) ((condition) ? (void)0 : __builtin_abort())
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define fail() __builtin_abort()
#endif

/* cmocka prints through Windows' own C library, which knows no %zu. */
#ifdef _WIN32
#include <stdio.h>
#define print_error(...) fprintf(stderr, __VA_ARGS__)
#define print_message(...) (printf(__VA_ARGS__), fflush(stdout))
#endif

/* Defines a test, whose name says what it proves. */
#define TEST(name) static void name(__attribute__((unused)) void **state)

/* On a mismatch these show both codes' names and cudl_last_error(). */
#define assert_status(call, expected) check_status(call, expected, #call, __FILE__, __LINE__)
#define assert_ok(call) check_status(call, CUDL_SUCCESS, #call, __FILE__, __LINE__)
void check_status(cudl_status got, cudl_status expected, const char *call, const char *file,
                  int line);

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

/* Skips the running test, and says why. */
void skip_because(const char *reason);

#ifdef _WIN32
#define ON_WINDOWS true
#define ON_MUSL false
#elif defined(__GLIBC__)
#define ON_WINDOWS false
#define ON_MUSL false
#else
#define ON_WINDOWS false
#define ON_MUSL true
#endif

/* The loaded driver's version after any cap, and whether it is the simulator. */
int driver_version(void);
bool driver_is_simulated(void);

/* A seeded generator for property tests. */
uint64_t next_random(uint64_t *seed);

#endif
