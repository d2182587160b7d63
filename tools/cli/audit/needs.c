/* Keeps what an audit has found, and draws the verdict from it. */
#include "audit.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

bool name_set_has(const struct name_set *set, struct cudli_view name)
{
    return cudli_name_table_find(&set->table, name) != NULL;
}

void name_set_add(struct audit *audit, struct name_set *set, struct cudli_view name)
{
    if (name_set_has(set, name))
        return;
    char *copy = calloc(name.size + 1, 1);
    if (copy) {
        memcpy(copy, name.data, name.size);
        cudli_name_table_add(&set->table, (struct cudli_view){copy, name.size}, 0);
    }
    if (!copy || set->table.failed) {
        audit->out_of_memory = true;
        free(copy);
    }
}

const char *name_set_at(const struct name_set *set, size_t index)
{
    return index < set->table.count ? set->table.names[index].name.data : NULL;
}

void name_set_free(struct name_set *set)
{
    for (size_t i = 0; i < set->table.count; i++)
        free((char *)name_set_at(set, i));
    cudli_name_table_free(&set->table);
}

char *audit_format(struct audit *audit, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : malloc((size_t)length + 1);
    audit->out_of_memory |= !text;
    va_start(arguments, format);
    if (text)
        vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

static void free_need(struct need *need)
{
    free(need->name);
    free(need->without_cudl.reason);
    free(need->with_cudl.reason);
    free(need->why_missing);
}

void audit_add_need(struct audit *audit, struct need need)
{
    if (audit->need_count == audit->need_capacity) {
        size_t capacity = 2 * audit->need_capacity + 64;
        void *grown = realloc(audit->needs, capacity * sizeof need);
        if (!grown) {
            audit->out_of_memory = true;
            free_need(&need);
            return;
        }
        audit->needs = grown;
        audit->need_capacity = capacity;
    }
    audit->needs[audit->need_count++] = need;
}

int audit_oldest_driver(const struct audit *audit, bool with_cudl)
{
    int oldest = 0;
    for (size_t i = 0; i < audit->need_count; i++) {
        const struct need *need = &audit->needs[i];
        int version = !with_cudl       ? need->without_cudl.version
                      : need->optional ? CUDLI_OLDEST_DRIVER
                                       : need->with_cudl.version;
        oldest = version > oldest ? version : oldest;
    }
    return oldest;
}

bool audit_saw_nothing(const struct audit *audit)
{
    for (size_t i = 0; i < audit->need_count; i++)
        if (audit->needs[i].kind != NEED_GPU)
            return false;
    return !name_set_at(&audit->unknown, 0);
}

bool audit_passes(const struct audit *audit)
{
    if (!audit->gate)
        return audit_oldest_driver(audit, true) != AUDIT_NEVER;
    for (size_t i = 0; i < audit->need_count; i++)
        if (audit->needs[i].missing && !audit->needs[i].optional)
            return false;
    return !name_set_at(&audit->unvouched, 0) && !audit_saw_nothing(audit) &&
           !(audit->notes & NOTE_UNMARKED_DROPIN);
}

void audit_free(struct audit *audit)
{
    for (size_t i = 0; i < audit->need_count; i++)
        free_need(&audit->needs[i]);
    free(audit->needs);
    struct name_set *sets[] = {&audit->optional, &audit->imported, &audit->foreign,
                               &audit->defined,  &audit->unknown,  &audit->unvouched};
    for (size_t i = 0; i < CUDLI_COUNT_OF(sets); i++)
        name_set_free(sets[i]);
}
