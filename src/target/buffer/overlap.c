/* The trees are treaps: ordered by start address, and balanced by a hash of each node's address. */
#include "overlap.h"

#include "base/error.h"

#include <pthread.h>

static pthread_mutex_t arrays_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct cudli_host_array *array_trees[2]; /* indexed by `written` */

static uint64_t priority(const struct cudli_host_array *node)
{
    uint64_t mixed = (uintptr_t)node * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

/* The side of `node` that `array` belongs on. */
static size_t side_for(const struct cudli_host_array *node, const struct cudli_host_array *array)
{
    return array->start != node->start ? array->start > node->start
                                       : (uintptr_t)array > (uintptr_t)node;
}

static struct cudli_host_array *updated(struct cudli_host_array *node)
{
    node->furthest_end = node->end;
    for (size_t side = 0; side < 2; side++)
        if (node->children[side] && node->children[side]->furthest_end > node->furthest_end)
            node->furthest_end = node->children[side]->furthest_end;
    return node;
}

/* Makes the child on `side` the root of the subtree, and returns that child. */
static struct cudli_host_array *rotate_up(struct cudli_host_array *node, size_t side)
{
    struct cudli_host_array *child = node->children[side];
    node->children[side] = child->children[!side];
    child->children[!side] = updated(node);
    return updated(child);
}

static struct cudli_host_array *with(struct cudli_host_array *root, struct cudli_host_array *array)
{
    if (!root) {
        array->children[0] = array->children[1] = NULL;
        return updated(array);
    }
    size_t side = side_for(root, array);
    root->children[side] = with(root->children[side], array);
    return priority(root->children[side]) > priority(root) ? rotate_up(root, side) : updated(root);
}

static struct cudli_host_array *without(struct cudli_host_array *root,
                                        const struct cudli_host_array *array)
{
    if (root == array) {
        if (!root->children[0] || !root->children[1])
            return root->children[!root->children[0]];
        root = rotate_up(root, priority(root->children[1]) > priority(root->children[0]));
    }
    size_t side = side_for(root, array);
    root->children[side] = without(root->children[side], array);
    return updated(root);
}

static const struct cudli_host_array *find_overlap(const struct cudli_host_array *node,
                                                   const struct cudli_host_array *array)
{
    while (node && !(node->start < array->end && array->start < node->end)) {
        const struct cudli_host_array *left = node->children[0];
        node = left && left->furthest_end > array->start ? left : node->children[1];
    }
    return node;
}

static cudl_status fail_overlap(const struct cudli_host_array *array,
                                const struct cudli_host_array *other, const char *which)
{
    return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                      "the %zu bytes at %p overlap the %zu bytes at %p of another buffer, and %s. "
                      "Destroy one of the two, or use views of one buffer.",
                      (size_t)(array->end - array->start), (void *)array->start,
                      (size_t)(other->end - other->start), (void *)other->start, which);
}

cudl_status cudli_host_array_add(struct cudli_host_array *array, const void *host, size_t bytes)
{
    *array = (struct cudli_host_array){.start = (uintptr_t)host, .end = (uintptr_t)host + bytes};
    pthread_mutex_lock(&arrays_mutex);
    const struct cudli_host_array *other = find_overlap(array_trees[true], array);
    cudl_status status =
        other ? fail_overlap(array, other, "that buffer is written") : CUDL_SUCCESS;
    if (!other)
        array_trees[false] = with(array_trees[false], array);
    pthread_mutex_unlock(&arrays_mutex);
    return status;
}

cudl_status cudli_host_array_mark_written(struct cudli_host_array *array)
{
    CUDLI_ASSERT(!array->written);
    pthread_mutex_lock(&arrays_mutex);
    array_trees[false] = without(array_trees[false], array);
    const struct cudli_host_array *other = find_overlap(array_trees[false], array);
    cudl_status status =
        other ? fail_overlap(array, other, "a write to one would be lost to the other")
              : CUDL_SUCCESS;
    array->written = !other;
    array_trees[array->written] = with(array_trees[array->written], array);
    pthread_mutex_unlock(&arrays_mutex);
    return status;
}

void cudli_host_array_remove(struct cudli_host_array *array)
{
    pthread_mutex_lock(&arrays_mutex);
    array_trees[array->written] = without(array_trees[array->written], array);
    pthread_mutex_unlock(&arrays_mutex);
}
