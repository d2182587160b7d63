/* Pages of host memory, and memory that processes share. A failure returns NULL or false. */
#ifndef SIM_PAGES_H
#define SIM_PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed pages, which cost nothing until they are touched. */
void *cudli_pages_allocate(size_t bytes);

/* Reserves addresses with no memory behind them. If `at` is given, replaces the mapping there. */
void *cudli_pages_reserve(void *at, size_t bytes);

/* Undoes cudli_pages_allocate(), cudli_pages_reserve() or cudli_shared_map(). */
void cudli_pages_free(void *pages, size_t bytes);

/* A block of shared memory. Another process of the same user can open it from a copy of this. */
struct cudli_shared {
    int64_t process;
    int64_t file;
    uint64_t number;
};

bool cudli_shared_create(size_t bytes, struct cudli_shared *shared);

/* Opens another process's block. Fails once the process that created the block has closed it. */
bool cudli_shared_open(const struct cudli_shared *theirs, struct cudli_shared *shared);

/* Maps the block at reserved addresses, or anywhere for NULL. Closing it leaves the mapping. */
void *cudli_shared_map(const struct cudli_shared *shared, void *at, size_t bytes);

/* Does nothing to a zeroed struct. */
void cudli_shared_close(struct cudli_shared *shared);

#endif
