/* The exports, and the gate that every call of one passes. */
#ifndef SIM_ROWS_H
#define SIM_ROWS_H

#include "sim_calls.h"

#include <cudl/status.h>

#define SIM_EXPORT __attribute__((visibility("default")))

struct sim_row {
    char symbol[64];
    unsigned char base_length;
    unsigned short since;
    unsigned short lookup;
    bool per_thread;
    bool before_init; /* it works without cuInit */
};

extern const struct sim_row sim_rows[SIM_ROW_COUNT];
extern void (*const sim_entries[SIM_ROW_COUNT])(void);

/* The simulated release, such as 11040. It is all that differs between the libraries' code. */
extern const int sim_release;

/* On success the lock is held, and sim_leave() must follow. */
cudl_status sim_enter(size_t slot);
cudl_status sim_leave(cudl_status status);

/* A call that is to fail. `cudl sim` reads these too, to refuse a bad one before anything runs. */
struct sim_failure {
    char symbol[64];    /* empty for any call */
    uint64_t countdown; /* 0 for every call */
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

/* Reads SYMBOL[:NTH]=CODE. Gives NULL, or what is wrong. */
const char *sim_failure_parse(const char *text, struct sim_failure *failure);

/*
 * Copies the next of a list's comma-separated items without the blanks around it, and moves on.
 * False at the end. An item that is too long comes out as "?".
 */
bool sim_list_next(const char **list, char *item, size_t size);

#endif
