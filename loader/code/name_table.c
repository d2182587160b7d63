#include "name_table.h"

#include <stdlib.h>

static size_t *bucket_of_name(const struct cudli_name_table *table, struct cudli_view name)
{
    return &table->buckets[cudli_checksum(name) & (table->capacity - 1)];
}

static void link_name(struct cudli_name_table *table, size_t index)
{
    size_t *bucket = bucket_of_name(table, table->names[index].name);
    table->names[index].hidden = *bucket;
    *bucket = index + 1;
}

static bool grow_name_table(struct cudli_name_table *table)
{
    size_t capacity = table->capacity ? table->capacity * 2 : 16;
    size_t *buckets = calloc(capacity, sizeof *buckets);
    struct cudli_name *names = buckets ? realloc(table->names, capacity * sizeof *names) : NULL;
    if (!names) {
        free(buckets);
        return false;
    }
    free(table->buckets);
    table->names = names;
    table->buckets = buckets;
    table->capacity = capacity;
    for (size_t i = 0; i < table->count; i++)
        link_name(table, i);
    return true;
}

void cudli_name_table_add(struct cudli_name_table *table, struct cudli_view name, size_t value)
{
    table->failed = table->failed || (table->count == table->capacity && !grow_name_table(table));
    if (table->failed)
        return;
    table->names[table->count] = (struct cudli_name){.name = name, .value = value};
    link_name(table, table->count++);
}

const struct cudli_name *cudli_name_table_find(const struct cudli_name_table *table,
                                               struct cudli_view name)
{
    size_t place = table->count ? *bucket_of_name(table, name) : 0;
    while (place && !cudli_view_equal(table->names[place - 1].name, name))
        place = table->names[place - 1].hidden;
    return place ? &table->names[place - 1] : NULL;
}

void cudli_name_table_pop(struct cudli_name_table *table)
{
    CUDLI_ASSERT(table->count > 0);
    const struct cudli_name *last = &table->names[--table->count];
    *bucket_of_name(table, last->name) = last->hidden;
}

void cudli_name_table_free(struct cudli_name_table *table)
{
    free(table->names);
    free(table->buckets);
    *table = (struct cudli_name_table){0};
}
