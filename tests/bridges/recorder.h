/* A driver of any version in which one call records its arguments, and every other fails. */
#ifndef TEST_RECORDER_H
#define TEST_RECORDER_H

#include "support.h"

#include "bridges/checks.h"

/* H() makes a fake handle, and AT() turns a pointer into an argument's number. */
#define H(number) ((void *)(uintptr_t)(number))
#define AT(pointer) ((uint64_t)(uintptr_t)(pointer))
#define ANY UINT64_MAX

/* What the recording call returns. */
enum {
    RECORDED = 77
};

extern uint64_t recorded[9];
extern int calls;
extern bool exercised[CUDLI_SLOT_COUNT];

cudl_status record(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
                   uint64_t g, uint64_t h, uint64_t i);

/* Publishes a driver of `version` in which the call in slot `recording` records. */
void publish_driver(int version, size_t recording);

/* publish_driver(), and checks that `slot` is bridged. */
void bind_emulation(int version, size_t slot, size_t recording);

/* bind_emulation(), and checks that `slot` reports `older` as the call that serves it. */
void bind_driver(int version, size_t slot, size_t older);

/* Stands in for any call that should do nothing. */
cudl_status succeed(void);

/* Calls the table's entry with nine arguments, of which it reads as many as it has. */
cudl_status call_slot(size_t slot, const uint64_t *arguments);

void check_forwarded(cudl_status status, const uint64_t *expected, size_t count);
void check_refused(cudl_status status, const char *reason);

/* Checks that a call failed with `expected` and "NAME needs CUDA SINCE", and recorded nothing. */
void check_named(cudl_status status, cudl_status expected, const char *name, int since);

/* Fails unless a test has bound every bridge for a new call, or else every other bridge. */
void check_all_exercised(bool new_calls);

/* Loads a driver of `version` on which `member` is bridged through `older`, which records. */
#define BRIDGE(version, member, older) bind_driver(version, CUDLI_SLOT(member), CUDLI_SLOT(older))

/* Like BRIDGE(), where `recording` is any call that the bridge makes, and not its `through`. */
#define EMULATE(version, member, recording) \
    bind_emulation(version, CUDLI_SLOT(member), CUDLI_SLOT(recording))

/* Puts a function of the test's own in the table that bridges call. */
#define REPLACE(member, entry) \
    cudli_slot_set(&cudli_direct, CUDLI_SLOT(member), (cudl_entry_fn)(entry))

/*
 * Checks that `call` made the recording call once, with these first arguments, and returned its
 * status. ANY matches every argument.
 */
#define FORWARDS(call, ...) \
    check_forwarded(call, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / 8)

#endif
