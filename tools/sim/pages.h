/* Whole pages of memory, and memory that processes share. Failure gives NULL or false. */
#ifndef SIM_PAGES_H
#define SIM_PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed pages, which cost nothing until they are touched. */
void *cudli_pages_allocate(size_t bytes);

/* Addresses with no memory behind them. With `at`, they replace what is mapped there. */
void *cudli_pages_reserve(void *at, size_t bytes);

/* Undoes either of those, or cudli_shared_map(). */
void cudli_pages_free(void *pages, size_t bytes);

/* A block of memory. A copy of this struct names it to the same user's other processes. */
struct cudli_shared {
    int64_t process;
    int64_t file;
    uint64_t number;
};

bool cudli_shared_create(size_t bytes, struct cudli_shared *shared);

/* Fails once the block's maker has closed it. */
bool cudli_shared_open(const struct cudli_shared *theirs, struct cudli_shared *shared);

/* Maps the block anywhere, or over reserved addresses. The mapping outlives the closing. */
void *cudli_shared_map(const struct cudli_shared *shared, void *at, size_t bytes);

/* Does nothing to a zeroed struct. */
void cudli_shared_close(struct cudli_shared *shared);

#endif
