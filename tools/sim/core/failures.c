/* Finds exports by name, and reads requests for them to fail. */
#include "rows.h"

#include "base/status_names.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const struct sim_row sim_rows[SIM_ROW_COUNT] = {
#include "sim_rows.h"
};

bool sim_row_matches(const struct sim_row *row, const char *symbol)
{
    return strncmp(row->symbol, symbol, row->base_length) == 0 &&
           (symbol[row->base_length] == '\0' || strcmp(row->symbol, symbol) == 0);
}

bool sim_symbol_exists(const char *symbol)
{
    for (size_t slot = 0; slot < SIM_ROW_COUNT; slot++)
        if (sim_row_matches(&sim_rows[slot], symbol))
            return true;
    return false;
}

static void copy_trimmed(const char *text, size_t length, char *out, size_t size)
{
    for (; length && isspace((unsigned char)*text); length--)
        text++;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (length < size)
        snprintf(out, size, "%.*s", (int)length, text);
    else
        snprintf(out, size, "?");
}

bool sim_list_next(const char **list, char *item, size_t size)
{
    if (!*list || !(*list)[strspn(*list, " \t\r\n")])
        return false;
    size_t length = strcspn(*list, ",");
    copy_trimmed(*list, length, item, size);
    *list += length + ((*list)[length] == ',');
    return true;
}

/* A number from 1 to `most`, or else 0. */
static uint64_t read_positive(const char *text, uint64_t most)
{
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno && number <= most ? number : 0;
}

static cudl_status read_code(const char *text)
{
    size_t prefix = strlen("CUDA_ERROR_");
    if (strncasecmp(text, "CUDA_ERROR_", prefix) == 0 ||
        strncasecmp(text, "CUDL_ERROR_", prefix) == 0)
        text += prefix;
    for (cudl_status code = 1; code <= CUDL_ERROR_UNKNOWN; code++) {
        const char *name = cudli_status_name(code);
        if (name && strcasecmp(name + prefix, text) == 0)
            return code;
    }
    return (cudl_status)read_positive(text, INT32_MAX);
}

/* Corrects the letter case of `symbol`. Returns false if the driver has no such call. */
static bool spell(char *symbol)
{
    size_t length = strlen(symbol);
    for (size_t slot = 0; slot < SIM_ROW_COUNT; slot++) {
        const struct sim_row *row = &sim_rows[slot];
        if (strncasecmp(row->symbol, symbol, length) == 0 &&
            (length == row->base_length || !row->symbol[length])) {
            memcpy(symbol, row->symbol, length);
            return true;
        }
    }
    return false;
}

const char *sim_failure_parse(const char *text, struct sim_failure *failure)
{
    char part[64];
    const char *equals = strchr(text, '=');
    const char *end = text + strcspn(text, ":=");
    *failure = (struct sim_failure){0};
    if (!equals)
        return "it is not SYMBOL[:NTH]=CODE";
    copy_trimmed(text, (size_t)(end - text), failure->symbol, sizeof failure->symbol);
    if (strcasecmp(failure->symbol, "any") == 0)
        failure->symbol[0] = '\0';
    else if (!spell(failure->symbol))
        return "the driver has no such call";
    if (*end == ':') {
        copy_trimmed(end + 1, (size_t)(equals - end - 1), part, sizeof part);
        failure->countdown = read_positive(part, UINT64_MAX);
        if (!failure->countdown)
            return "NTH is a whole number, and the first call is 1";
    }
    copy_trimmed(equals + 1, strlen(equals + 1), part, sizeof part);
    failure->code = read_code(part);
    return failure->code ? NULL
                         : "CODE is a number above 0, or a name such as CUDA_ERROR_OUT_OF_MEMORY";
}
