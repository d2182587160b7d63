/*
 * The enumerators, flags and struct fields that each CUDA release added to calls that already
 * existed. The facts are in loader/registry/values.tsv. Nothing here depends on a loaded driver, so
 * the simulator uses the same table.
 */
#ifndef CUDLI_BRIDGES_VALUES_H
#define CUDLI_BRIDGES_VALUES_H

#include "bridges/value_kinds.h"

#include <cudl/status.h>

#include <stdbool.h>
#include <stdint.h>

/* What cudl does with a value on a driver that predates it. values.tsv describes each. */
enum cudli_value_policy {
    CUDLI_POLICY_REFUSE,
    CUDLI_POLICY_DROP,
    CUDLI_POLICY_DROP_ZERO,
    CUDLI_POLICY_PASS,
    CUDLI_POLICY_ANSWER,
};

/* What a driver that predates a value does when it is given that value. */
enum cudli_driver_reaction {
    CUDLI_DRIVER_IGNORES,
    CUDLI_DRIVER_REJECTS,
    CUDLI_DRIVER_REJECTS_RESOURCE,
};

struct cudli_value {
    uint16_t number; /* the enumerator; for a flag, the position of its bit; for a field, 1 */
    uint16_t name;   /* offset in cudli_value_names of the name, less its kind's prefix */
    uint16_t since;
    uint16_t kind : 8;
    uint16_t policy : 3;
    uint16_t reaction : 2;
    int16_t answer : 3; /* for CUDLI_POLICY_ANSWER */
};

/* The rows of one kind. They end where the next group's begin. */
struct cudli_value_group {
    uint16_t first;  /* index in cudli_values */
    uint16_t prefix; /* offset in cudli_value_names of the start that all its names share */
    bool flags;
};

#pragma GCC visibility push(hidden)
extern const char cudli_value_names[];
extern const struct cudli_value cudli_values[];
extern const struct cudli_value_group cudli_value_groups[CUDLI_KIND_COUNT + 1];
#pragma GCC visibility pop

/*
 * Returns the row of `value` if a later release than `version` added it. Returns NULL if `version`
 * has the value, or if the value is unknown. For a kind of flags, `value` is the whole word,
 * and the result is the row of its lowest flag that is too new. For a field, pass `field != 0`.
 */
const struct cudli_value *cudli_value_too_new(enum cudli_value_kind kind, uint64_t value,
                                              int version);

/* What a driver that predates `value` returns for it. CUDL_SUCCESS if it accepts it in silence. */
cudl_status cudli_value_driver_status(const struct cudli_value *value);

#endif
