/* A driver of any version in which one call records its arguments, and every other fails. */
#ifndef TEST_RECORDER_H
#define TEST_RECORDER_H

#include "support.h"

#include "bridges/bridges.h"

#define H(number) ((void *)(uintptr_t)(number))
#define AT(pointer) ((uint64_t)(uintptr_t)(pointer))
#define ANY UINT64_MAX

extern uint64_t recorded[9];
extern int calls;
extern bool exercised[CUDLI_SLOT_COUNT];

cudl_status record(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
                   uint64_t g, uint64_t h, uint64_t i);

/* Publishes a driver of `version` in which `older` records, and checks that `slot` bridges to it.
 */
void bind_driver(int version, size_t slot, size_t older);

void check_forwarded(cudl_status status, const uint64_t *expected, size_t count);
void check_refused(cudl_status status, const char *reason);

#define BRIDGE(version, member, older) bind_driver(version, CUDLI_SLOT(member), CUDLI_SLOT(older))
#define REPLACE(member, entry) \
    cudli_slot_set(&cudli_direct, CUDLI_SLOT(member), (cudl_entry_fn)(entry))
#define FORWARDS(call, ...) \
    check_forwarded(call, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / 8)

#endif
