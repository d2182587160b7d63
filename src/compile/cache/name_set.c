#include "name_set.h"

#include "records.h"

#include <stdlib.h>

/* The slot that holds the name, or the empty one where it belongs. */
static size_t *find(const struct cudli_name_set *set, char letter, struct cudli_view name)
{
    for (uint64_t place = cudli_checksum(name);; place++) {
        size_t *slot = &set->slots[place & (set->capacity - 1)];
        if (*slot == 0 || (set->words.data[*slot - 1] == letter &&
                           cudli_view_equal(cudli_view_of(set->words.data + *slot), name)))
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
    for (const char *word = NULL; (word = cudli_string_list_next(&set->words, word));)
        *find(set, word[0], cudli_view_of(word + 1)) = (size_t)(word + 1 - set->words.data);
    return true;
}

bool cudli_name_set_has(const struct cudli_name_set *set, char letter, struct cudli_view name)
{
    return set->count > 0 && *find(set, letter, name) != 0;
}

bool cudli_name_set_add(struct cudli_name_set *set, char letter, struct cudli_view name)
{
    if (set->words.failed || (set->count >= set->capacity / 2 && !grow(set))) {
        set->words.failed = true;
        return false;
    }
    size_t *slot = find(set, letter, name);
    size_t offset = set->words.size + 1;
    if (*slot)
        return false;
    cudli_bytes_print(&set->words, "%c%.*s%c", letter, (int)name.size, name.data, '\0');
    if (set->words.failed)
        return false;
    *slot = offset;
    set->count++;
    return true;
}

void cudli_name_set_free(struct cudli_name_set *set)
{
    cudli_bytes_free(&set->words);
    free(set->slots);
}
