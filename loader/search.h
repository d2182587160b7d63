/*
 * Searches for the one driver that this process should use, and records every file that it tries.
 * docs/guide/troubleshooting.md gives the order. The record has a fixed size, so that a search
 * needs no memory that would outlive an unloaded plugin.
 */
#ifndef CUDLI_SEARCH_H
#define CUDLI_SEARCH_H

#include "base/error.h"
#include "base/files.h"

#include <cudl/diagnosis.h>
#include <cudl/loader.h>

enum {
    CUDLI_CANDIDATES_MAX = 128
};

struct cudli_search {
    const char *root;   /* goes before each of the system's paths; empty outside tests */
    const void *caller; /* an address in the code that needs the driver; NULL for the program */
    const char *path;   /* the driver's, in `text`; or empty */
    cudl_status status;
    bool chosen;              /* the caller or the environment named the driver */
    bool in_shared_library;   /* this copy of cudl is libcudl.so */
    bool adopted;             /* the process had loaded the driver before the search */
    int version;              /* the driver's own, before any cap */
    cudl_resolver_fn resolve; /* with `user`, finds the driver's exports */
    void *user;
    size_t candidate_count;
    struct {
        cudl_outcome outcome;
        uint16_t path; /* offsets into `text` */
        uint16_t reason;
    } candidates[CUDLI_CANDIDATES_MAX];
    size_t text_length;
    char text[16400]; /* the candidates' strings, each ended by a NUL */
    char failure[CUDLI_MESSAGE_SIZE];
};

/* Fills `search`, whose `root`, `caller` and `in_shared_library` are set. The driver stays open. */
void cudli_search(struct cudli_search *search, const cudl_driver_options *options);

/*
 * Records what became of the file `path`. `reason` may be empty. When the record is full the file
 * is left out, but room is always kept for the driver that is chosen.
 */
void cudli_candidate_add(struct cudli_search *search, const char *path, cudl_outcome outcome,
                         const char *reason);

/* Whether a file with this outcome is something that the user may have to mend. */
static inline bool cudli_outcome_is_fault(cudl_outcome outcome)
{
    return outcome != CUDL_OUTCOME_ABSENT && outcome != CUDL_OUTCOME_FORWARDER;
}

bool cudli_candidate_seen(const struct cudli_search *search, const char *path);

cudl_candidate cudli_candidate_at(const struct cudli_search *search, size_t index);

/* Whether `path`, as CUDL_DRIVER or an option gives it, means the driver that was found. */
bool cudli_search_found(const struct cudli_search *search, const char *path);

#endif
