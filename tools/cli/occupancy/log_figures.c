#include "log_figures.h"

#include "base/error.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

static const char cut_short[] = "the figures are cut short, or other text is mixed into them";

enum unit {
    REGISTERS,
    BARRIERS,
    SHARED,
    CONSTANT,
    LINKED_STACK,
};

static const char *const units[] = {
    [REGISTERS] = "registers",
    [BARRIERS] = "barriers",
    [SHARED] = "bytes smem",
    [CONSTANT] = "bytes cmem[",
    [LINKED_STACK] = "stack",
    "bytes lmem",
    "bytes cumulative stack size",
    "textures",
    "surfaces",
    "samplers",
};

/* Before CUDA 4, ptxas printed the kernel's own bytes and the system's as a sum: 2072+16. */
static const char *read_amount(struct log_cursor *cursor, int *amount)
{
    uint32_t own;
    uint32_t system = 0;
    if (!cursor_take_number(cursor, &own) ||
        (cursor_take(cursor, "+") && !cursor_take_number(cursor, &system)))
        return "a figure is missing or negative";
    if ((uint64_t)own + system > INT_MAX)
        return "a figure is too large";
    *amount = (int)(own + system);
    return NULL;
}

/* Steps over the name of a resource that a later ptxas may add, but not over part of a known one.
 */
static bool take_unknown_unit(struct log_cursor *cursor)
{
    if (*cursor->at != ' ')
        return false;
    const char *unit = cursor->at + 1;
    size_t length = strspn(unit, "abcdefghijklmnopqrstuvwxyz_ ");
    if (!strchr(",\n", unit[length]))
        return false;
    length -= length > 0 && unit[length - 1] == ' ';
    for (size_t i = 0; i < CUDLI_COUNT_OF(units); i++)
        if (strncasecmp(unit, units[i], length) == 0)
            return false;
    cursor->at = unit + length;
    return true;
}

static const char *read_item(struct log_cursor *cursor, struct log_figures *figures)
{
    int amount;
    cursor_take(cursor, "used");
    size_t line = cursor->line;
    const char *problem = read_amount(cursor, &amount);
    if (problem)
        return problem;
    size_t unit = 0;
    while (unit < CUDLI_COUNT_OF(units) && !cursor_take(cursor, units[unit]))
        unit++;
    uint32_t bank;
    switch (unit) {
    case REGISTERS:
        figures->registers = amount;
        return NULL;
    case BARRIERS:
        figures->barriers = amount;
        return NULL;
    case SHARED:
        figures->shared = amount;
        return NULL;
    case CONSTANT:
        if (!cursor_take_number(cursor, &bank) || !cursor_take(cursor, "]"))
            return cut_short;
        figures->has_parameters |= bank == 0;
        return NULL;
    case LINKED_STACK:
        figures->is_from_linker = true;
        return NULL;
    case CUDLI_COUNT_OF(units):
        figures->has_unknown_item = true;
        return cursor->line == line && take_unknown_unit(cursor) ? NULL : cut_short;
    default:
        return NULL;
    }
}

const char *log_read_usage(struct log_cursor *cursor, struct log_figures *figures)
{
    *figures = (struct log_figures){.registers = -1, .shared = -1, .barriers = -1};
    do {
        const char *problem = read_item(cursor, figures);
        if (problem)
            return problem;
    } while (cursor_take(cursor, ","));
    /* What a build tool appends, such as "[project.vcxproj]", starts with punctuation. */
    bool has_more_words = !cursor_at_line_end(cursor) && isalnum((unsigned char)*cursor->at);
    bool lacks_shared = figures->is_from_linker && figures->shared < 0; /* nvlink prints even 0 */
    return figures->registers < 0 || has_more_words || lacks_shared ? cut_short : NULL;
}

const char *log_read_resources(struct log_cursor *cursor, struct log_figures *figures)
{
    *figures = (struct log_figures){.barriers = -1};
    uint32_t number;
    const char *problem = read_amount(cursor, &figures->registers);
    if (problem)
        return problem;
    if (cursor_take(cursor, "STACK:") && !cursor_take_number(cursor, &number))
        cursor_take(cursor, "UNKNOWN");
    if (!cursor_take(cursor, "SHARED:"))
        return cut_short;
    problem = read_amount(cursor, &figures->shared);
    if (problem)
        return problem;

    /* Only a later field shows that the digits of the shared memory are all there. */
    bool has_later_field = cursor_take(cursor, "LOCAL:");
    cursor_take_number(cursor, &number);
    while (cursor_take(cursor, "CONSTANT[") && cursor_take_number(cursor, &number)) {
        has_later_field = true;
        figures->has_parameters |= number == 0;
        cursor_take(cursor, "]:");
        cursor_take_number(cursor, &number);
    }
    bool has_every_bank = cursor_take(cursor, "TEXTURE:");
    figures->is_device_function = has_every_bank && !figures->has_parameters;
    return has_later_field || has_every_bank ? NULL : cut_short;
}
