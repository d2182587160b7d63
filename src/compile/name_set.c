#include "name_set.h"

#include <stdlib.h>

/* The slot that holds the name, or the empty one where it belongs. */
static size_t *find(const struct cudli_name_set *set, char group, struct cudli_view name)
{
    for (uint64_t place = cudli_checksum(name);; place++) {
        size_t *slot = &set->slots[place & (set->capacity - 1)];
        if (*slot == 0 || (set->names.data[*slot - 1] == group &&
                           cudli_view_equal(cudli_view_of(set->names.data + *slot), name)))
            return slot;
    }
}

static bool grow(struct cudli_name_set *set)
{
    size_t capacity = set->capacity ? set->capacity * 4 : 256;
    size_t *slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return false;
    free(set->slots);
    set->slots = slots;
    set->capacity = capacity;
    for (const char *entry = NULL; (entry = cudli_string_list_next(&set->names, entry));)
        *find(set, entry[0], cudli_view_of(entry + 1)) = (size_t)(entry + 1 - set->names.data);
    return true;
}

bool cudli_name_set_has(const struct cudli_name_set *set, char group, struct cudli_view name)
{
    return set->count > 0 && *find(set, group, name) != 0;
}

bool cudli_name_set_add(struct cudli_name_set *set, char group, struct cudli_view name)
{
    if (set->names.failed || (set->count >= set->capacity / 2 && !grow(set))) {
        set->names.failed = true;
        return false;
    }
    size_t *slot = find(set, group, name);
    size_t offset = set->names.size + 1;
    if (*slot)
        return false;
    cudli_bytes_print(&set->names, "%c%.*s%c", group, (int)name.size, name.data, '\0');
    if (set->names.failed)
        return false;
    *slot = offset;
    set->count++;
    return true;
}

void cudli_name_set_free(struct cudli_name_set *set)
{
    cudli_bytes_free(&set->names);
    free(set->slots);
}
