/* NVML as this process has loaded it. The state is written once, before it is published. */
#ifndef CUDLI_NVML_STATE_H
#define CUDLI_NVML_STATE_H

#include "base/error.h"
#include "base/files.h"
#include "bind.h"
#include "nvml/nvml_table.h"

#define CUDLI_NVML_SLOT(member) \
    ((offsetof(struct cudli_nvml_table, member) - sizeof(size_t)) / sizeof(cudl_entry_fn))

/* The outcome of the search for NVML. */
struct cudli_nvml_library {
    cudl_status status;
    void *handle;
    int cap;                   /* the CUDA version to act as, or 0 for no cap */
    char text[CUDLI_PATH_MAX]; /* the library's path, or the message of a failure */
};

/* In each table, the slot of a call that is not available is NULL. */
struct cudli_nvml_state {
    struct cudli_nvml_library library;
    struct cudli_nvml_table native; /* NVML's own exports */
    struct cudli_nvml_table served; /* the same, with bridges and the cap */
    struct cudli_nvml_table traced; /* wrappers that log the calls in `served`; or all NULL */
};

#pragma GCC visibility push(hidden)
extern struct cudli_nvml_state cudli_nvml;
extern const struct cudli_registry cudli_nvml_registry;
#pragma GCC visibility pop

/* Finds and opens NVML. */
void cudli_nvml_search(struct cudli_nvml_library *library);

/* Fills `served` from `native`. */
void cudli_nvml_bridge_all(void);

/* Returns the name of the export that serves a bridged slot, or NULL. */
const char *cudli_nvml_slot_via(size_t slot);

/* Generated. Points each slot at a wrapper that calls cudli_nvml_trace_call(). */
void cudli_nvml_fill_traced(struct cudli_nvml_table *table);

/* Logs a finished call, and returns `result`. See cudli_trace_log() for `kinds`. */
nvmlReturn_t cudli_nvml_trace_call(size_t slot, uint64_t start, int result, const char *kinds, ...);

#endif
