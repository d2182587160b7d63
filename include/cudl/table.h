/** @file
 * Raw driver calls, through a table with one member for each exported name.
 *
 * `table->MemAlloc_v2(&address, bytes)` is cuMemAlloc_v2 on every driver. No member is NULL: one
 * that the driver lacks is bridged, or returns CUDL_ERROR_NOT_SUPPORTED. With no driver, calls
 * return CUDL_ERROR_NO_DEVICE. Pointers to the driver's structs and enums are `void *`.
 *
 * The exports that have no suffix and take CUDA 3.1's 32-bit addresses, such as cuMemAlloc, are the
 * members that end in `_v1`. So `table->MemAlloc` does not compile; write `table->MemAlloc_v2`.
 */
#ifndef CUDL_TABLE_H
#define CUDL_TABLE_H

#include <cudl/status.h>
#include <cudl/table_type.h>

CUDL_BEGIN_DECLS

/** Whether a table that another module handed over is long enough to hold `member`. */
#define CUDL_TABLE_HAS(table, member) (offsetof(cudl_table, member) < (table)->size)

/**
 * Get the table, loading the driver if need be. Pass sizeof(cudl_table) as `size`.
 *
 * Succeeds with no driver too. Fails with CUDL_ERROR_LIBRARY_TOO_OLD, and gives NULL, if this
 * libcudl's table is shorter. Thread-safe. The table is cudl's, and never changes.
 */
CUDL_API cudl_status cudl_table_get(size_t size, const cudl_table **table);

/** A table entry, to be cast to its real type. */
typedef void (*cudl_entry_fn)(void);

/**
 * Get the entry in one slot, where the first member after `size` is slot 0.
 *
 * Never NULL: a slot that this libcudl is too old to have gives an entry that returns
 * CUDL_ERROR_NOT_SUPPORTED. Thread-safe.
 */
CUDL_API cudl_entry_fn cudl_table_entry(size_t slot);

CUDL_END_DECLS

#endif
