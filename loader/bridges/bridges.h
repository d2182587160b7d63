/*
 * One version of a driver call, written in terms of another. A bridge is exact or refuses.
 * docs/reference/bridges.md lists them.
 */
#ifndef CUDLI_BRIDGES_H
#define CUDLI_BRIDGES_H

#include "state.h"

/* Sets the slots of `table` that can be bridged, and marks them in `state`. Calls nothing. */
void cudli_bridge_all(struct cudli_state *state, cudl_table *table);

/* Puts cudl's checks in front of the few native calls that need one. */
void cudli_guard_all(struct cudli_state *state, cudl_table *table);

/* Makes the calls that take device code carry it to this driver. It goes last, around the others.
 */
void cudli_guard_images(const struct cudli_state *state, cudl_table *table);

/* The parts of cudli_bridge_all(). Each goes from older to newer, so that bridges can chain. */
void cudli_bridge_contexts(struct cudli_state *state, cudl_table *table);
void cudli_bridge_memory(struct cudli_state *state, cudl_table *table);
void cudli_bridge_streams(struct cudli_state *state, cudl_table *table);
void cudli_bridge_stream_values(struct cudli_state *state, cudl_table *table);
void cudli_bridge_capture(struct cudli_state *state, cudl_table *table);
void cudli_bridge_graphs(struct cudli_state *state, cudl_table *table);
void cudli_bridge_graph_nodes(struct cudli_state *state, cudl_table *table);
void cudli_bridge_edges(struct cudli_state *state, cudl_table *table);
void cudli_bridge_lookup(struct cudli_state *state, cudl_table *table);

/* Marks `slot` as served by `other`, and says so, if it is missing and `other` is not. */
bool cudli_bridge_fills(struct cudli_state *state, size_t slot, size_t other);

/* Marks `slot` as served by `other`, and says so, if `other` is native. */
bool cudli_bridge_overrides(struct cudli_state *state, size_t slot, size_t other);

#define FILLS(member, other) cudli_bridge_fills(state, CUDLI_SLOT(member), CUDLI_SLOT(other))
#define OVERRIDES(member, other) \
    cudli_bridge_overrides(state, CUDLI_SLOT(member), CUDLI_SLOT(other))

/* Refuses a call to `slot` because of `what`, which the older call cannot express. */
__attribute__((cold)) cudl_status cudli_refuse(size_t slot, const char *what);

/* Rejects an argument that the native call would reject, before the bridge would trip on it. */
__attribute__((cold)) cudl_status cudli_reject(size_t slot, const char *what);

/* Refuses unless `edges` is NULL, or all `count` of them are ordinary dependencies. */
cudl_status cudli_require_plain_edges(size_t slot, const void *edges, size_t count);

#endif
