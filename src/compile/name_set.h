/* A hash set of strings. One set can stand for several, because each string belongs to a group. */
#ifndef CUDLI_COMPILE_NAME_SET_H
#define CUDLI_COMPILE_NAME_SET_H

#include "base/bytes.h"

/* A zeroed struct is an empty set. `names.failed` is true once memory has run out. */
struct cudli_name_set {
    struct cudli_bytes names; /* a string list; each string is a group's letter, then a name */
    size_t *slots;            /* the offset of a name in `names`, or 0 for an empty slot */
    size_t capacity;
    size_t count;
};

/* `group` is any character but NUL. The same name in two groups makes two members. */
bool cudli_name_set_has(const struct cudli_name_set *set, char group, struct cudli_view name);

/* Returns true if the name was not in the group before. */
bool cudli_name_set_add(struct cudli_name_set *set, char group, struct cudli_view name);

void cudli_name_set_free(struct cudli_name_set *set);

#endif
