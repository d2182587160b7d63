/* A set of names, each filed under a letter. */
#ifndef CUDLI_COMPILE_CACHE_NAME_SET_H
#define CUDLI_COMPILE_CACHE_NAME_SET_H

#include "base/bytes.h"

/* Starts zeroed. `words.failed` tells whether memory ran out. */
struct cudli_name_set {
    struct cudli_bytes words; /* each is a letter, then a name */
    size_t *slots;            /* the offset of a name, or 0 */
    size_t capacity;
    size_t count;
};

bool cudli_name_set_has(const struct cudli_name_set *set, char letter, struct cudli_view name);

/* Gives whether the name is new. */
bool cudli_name_set_add(struct cudli_name_set *set, char letter, struct cudli_view name);

void cudli_name_set_free(struct cudli_name_set *set);

#endif
