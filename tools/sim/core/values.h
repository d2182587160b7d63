/*
 * Holds enumerators and flags to the simulated release. loader/registry/values.tsv lists what each
 * release added to an existing call; the caller names the values that the call had from the start.
 * Each check returns what the release's driver returns: CUDL_SUCCESS for a value that it knows or
 * accepts in silence, and otherwise its error.
 */
#ifndef SIM_VALUES_H
#define SIM_VALUES_H

#include "bridges/values.h"

#include <stddef.h>

/* The enumerators from `first` to `last` are as old as the call. */
cudl_status sim_check_enumerator(enum cudli_value_kind kind, int value, int first, int last);

/* The bits of `original` are as old as the call. */
cudl_status sim_check_flags(enum cudli_value_kind kind, uint64_t flags, uint64_t original);

/* For a field that used to be reserved, or a value whose range the caller checks itself. */
cudl_status sim_check_release(enum cudli_value_kind kind, uint64_t value);

/* Fails unless all of the bytes are zero. */
cudl_status sim_check_reserved(const void *bytes, size_t size);

#endif
