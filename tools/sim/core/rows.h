/* The driver's exports, and the steps that run before and after each call of an export. */
#ifndef SIM_ROWS_H
#define SIM_ROWS_H

#include "sim_calls.h"

#include <cudl/status.h>

#define SIM_EXPORT __attribute__((visibility("default")))

/* One export, from its row in loader/registry/driver.tsv. */
struct sim_row {
    char symbol[64];
    unsigned char base_length; /* of the name without _v2 or _ptsz */
    unsigned short since;      /* the first release that exports the symbol */
    unsigned short lookup;     /* the version under which cuGetProcAddress finds it */
    bool per_thread;           /* a _ptsz or _ptds variant */
    bool before_init;          /* the call works without cuInit */
};

extern const struct sim_row sim_rows[SIM_ROW_COUNT];
extern void (*const sim_entries[SIM_ROW_COUNT])(void);

/* The simulated release, such as 11040. The code of all releases' libraries is otherwise equal. */
extern const int sim_release;

/*
 * Starts a call of the export in `slot`. On success the lock is held, and the caller must pass the
 * result of the call to sim_leave(), which releases the lock and returns that result.
 */
cudl_status sim_enter(size_t slot);
cudl_status sim_leave(cudl_status status);

/* A request for a call to fail. `cudl sim` also parses requests, to refuse a bad one early. */
struct sim_failure {
    char symbol[64];    /* empty for any call */
    uint64_t countdown; /* matching calls up to and including the one that fails; 0 for all */
    cudl_status code;
};

enum {
    SIM_MAX_FAILURES = 256,
    SIM_MAX_DEVICES = 64
};

#define SIM_MAX_MEMORY ((uint64_t)1 << 42)

/* Whether `symbol` is the row's export or its base name. */
bool sim_row_matches(const struct sim_row *row, const char *symbol);
bool sim_symbol_exists(const char *symbol);

/* Parses SYMBOL[:NTH]=CODE. Returns NULL on success, or else a description of the mistake. */
const char *sim_failure_parse(const char *text, struct sim_failure *failure);

/*
 * Copies the next item of a comma-separated list, without the blanks around it, and advances
 * `*list`. Returns false at the end of the list. An item that is too long is copied as "?".
 */
bool sim_list_next(const char **list, char *item, size_t size);

#endif
