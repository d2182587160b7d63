/*
 * A bridge serves a driver call that the loaded driver lacks, through calls that it has. The bridge
 * behaves like the native call, or refuses and names the CUDA version needed. bridges.tsv lists
 * them all, and docs/internals/bridges.md explains how they are installed and added.
 *
 * A bridge's function has the signature of its call. If the call has a _ptsz variant, the function
 * serves both, and takes one more argument: `per_thread`, which is true for that variant.
 */
#ifndef CUDLI_BRIDGES_H
#define CUDLI_BRIDGES_H

#include "abi/constants.h"
#include "abi/structs.h"
#include "bridges/bridge_functions.h"
#include "state.h"

/*
 * Installs in `table` every bridge and guard that the driver described by `state` needs, and marks
 * the bridged slots in `state`. Makes no driver call, so it also works on an imagined driver.
 */
void cudli_bridge_all(struct cudli_state *state, cudl_table *table);

/* Installs the checks that depend on the process or on the version cap, such as cuInit's. */
void cudli_guard_all(struct cudli_state *state, cudl_table *table);

/* Makes the calls that take device code carry it to this driver. Wraps all other guards. */
void cudli_guard_images(const struct cudli_state *state, cudl_table *table);

/* The member of a table for the default stream that the caller of a bridge meant. */
#define CUDLI_VARIANT(table, member, per_thread) \
    ((per_thread) ? (table).member##_ptsz : (table).member)

/*
 * Fails with CUDL_ERROR_NOT_SUPPORTED because the older calls cannot express `what`. The message
 * is "With WHAT, CALL needs CUDA X.Y", for the call in `slot`.
 */
__attribute__((cold)) cudl_status cudli_refuse(size_t slot, const char *what);

/* Fails with CUDL_ERROR_INVALID_VALUE, as the native call would: "CALL was given WHAT." */
__attribute__((cold)) cudl_status cudli_reject(size_t slot, const char *what);

/* Makes `context` current until cudli_leave_context(). NULL keeps the current context. */
cudl_status cudli_enter_context(cudl_context context);

/* Undoes cudli_enter_context(). Returns `status` if that is a failure, else its own result. */
cudl_status cudli_leave_context(cudl_context context, cudl_status status);

/* Fails as a native call does before cuInit, or for a device that does not exist. */
cudl_status cudli_require_device(cudl_device device);

/* Fails with CUDL_ERROR_INVALID_VALUE if `location` names a device that does not exist. */
cudl_status cudli_require_location(size_t slot, cudl_memory_location location);

/* Fails with CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED if `stream` is capturing. */
cudl_status cudli_require_no_capture(cudl_stream stream, bool per_thread);

/* Returns a node that is part of a cycle in `graph`, or NULL if there is none. */
cudl_graph_node cudli_find_cycle(cudl_graph graph);

/* Refuses unless `edges` is NULL, or all `count` of them are ordinary dependencies. */
cudl_status cudli_require_plain_edges(size_t slot, const void *edges, size_t count);

/* Rejects the streams that no batch call takes: NULL, the legacy stream, and one that captures. */
cudl_status cudli_require_batch_stream(size_t slot, cudl_stream stream, bool per_thread);

/*
 * A batch of `count` operations shares `group_count` sets of attributes, and `starts` holds the
 * index of the first operation of each. Rejects it unless those begin at 0 and rise within `count`.
 */
cudl_status cudli_require_batch_groups(size_t slot, size_t count, const size_t *starts,
                                       size_t group_count);

/* One variant of a call in guards.tsv or bridges.tsv. */
struct cudli_bridge_row {
    uint16_t slot;
    uint16_t through;       /* a slot, which for a guard is `slot` itself; or CUDLI_VIA_CUDL */
    uint16_t first_version; /* the row is for drivers from this version on */
    uint16_t end_version;   /* and before this one */
};

/* The guards, then the bridges, then a row whose slot is CUDLI_SLOT_COUNT. Generated. */
#pragma GCC visibility push(hidden)
extern const struct cudli_bridge_row cudli_bridge_rows[];
#pragma GCC visibility pop

/*
 * The entry for a row, or NULL if the entry of `through` serves as it is. Generated. A pointer in
 * each row would cost a relocation, which is three times the size of the row.
 */
cudl_entry_fn cudli_bridge_entry(size_t row);

#endif
