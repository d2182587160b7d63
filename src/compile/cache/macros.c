#include "macros.h"

#include "expansion.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_CHOICES = 64,
    MOST_SPACES = 6,
    MOST_COMBINATIONS = 4096,
};

/* The definitions of one macro, and which of them the current expansion uses. */
struct choice {
    const char **definitions;
    size_t count;
    size_t chosen; /* `count` stands for "not defined" */
};

/* The macros that the current expansion has met, in order. advance() counts through them. */
struct combination {
    const struct cudli_macros *macros;
    struct choice choices[MOST_CHOICES];
    size_t count;
    bool too_many;
    bool met_predefined;
};

void cudli_macros_add(struct cudli_macros *macros, struct cudli_view definition)
{
    cudli_bytes_add(&macros->definitions, definition);
    cudli_string_list_add(&macros->definitions, "", "");
}

void cudli_macros_free(struct cudli_macros *macros)
{
    cudli_bytes_free(&macros->definitions);
    free((void *)macros->sorted);
}

static int compare_name(struct cudli_view name, const char *definition)
{
    size_t length = cudli_identifier_length(definition);
    int order = memcmp(name.data, definition, name.size < length ? name.size : length);
    return order ? order : (name.size > length) - (name.size < length);
}

static int compare_definitions(const void *first, const void *second)
{
    const char *a = *(const char *const *)first;
    const char *b = *(const char *const *)second;
    int order = compare_name((struct cudli_view){a, cudli_identifier_length(a)}, b);
    return order ? order : strcmp(a, b);
}

static bool sort_definitions(struct cudli_macros *macros)
{
    if (macros->sorted && macros->sorted_bytes == macros->definitions.size)
        return true;
    int count;
    free((void *)macros->sorted);
    macros->sorted = cudli_string_list_array(&macros->definitions, &count);
    if (!macros->sorted)
        return false;
    qsort((void *)macros->sorted, (size_t)count, sizeof *macros->sorted, compare_definitions);
    macros->sorted_bytes = macros->definitions.size;
    macros->sorted_count = 0;
    for (int i = 0; i < count; i++)
        if (i == 0 || strcmp(macros->sorted[i], macros->sorted[macros->sorted_count - 1]) != 0)
            macros->sorted[macros->sorted_count++] = macros->sorted[i];
    return true;
}

static struct choice find_definitions(const struct cudli_macros *macros, struct cudli_view name)
{
    size_t low = 0;
    for (size_t high = macros->sorted_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_name(name, macros->sorted[middle]) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    struct choice choice = {.definitions = macros->sorted + low};
    while (low + choice.count < macros->sorted_count &&
           compare_name(name, choice.definitions[choice.count]) == 0)
        choice.count++;
    return choice;
}

/* Whether the compiler itself may define `name`, to a value that headers.c does not supply. */
static bool may_be_predefined(struct cudli_view name)
{
    static const char *const supplied[] = {"__CUDA_ARCH__", "__CUDACC_VER_MAJOR__",
                                           "__CUDACC_VER_MINOR__"};
    static const char *const prefixes[] = {"__CUDA", "__NV", "__cp", "CUDART_", "NULL"};
    for (size_t i = 0; i < CUDLI_COUNT_OF(supplied); i++)
        if (cudli_view_equal(name, cudli_view_of(supplied[i])))
            return false;
    for (size_t i = 0; i < CUDLI_COUNT_OF(prefixes); i++)
        if (cudli_view_starts(name, prefixes[i]))
            return true;
    return name.size > 4 && cudli_view_starts(name, "__") &&
           memcmp(name.data + name.size - 2, "__", 2) == 0;
}

/* A macro keeps one definition throughout an expansion, as it does in the compiler. */
static const char *choose_definition(struct cudli_view name, void *user)
{
    struct combination *combination = user;
    combination->met_predefined |= may_be_predefined(name);
    struct choice found = find_definitions(combination->macros, name);
    if (found.count == 0)
        return NULL;
    size_t index = 0;
    while (index < combination->count &&
           combination->choices[index].definitions != found.definitions)
        index++;
    combination->too_many |= index == MOST_CHOICES;
    if (combination->too_many)
        return NULL;
    if (index == combination->count)
        combination->choices[combination->count++] = found;
    size_t chosen = combination->choices[index].chosen;
    return chosen < found.count ? found.definitions[chosen] + name.size : NULL;
}

/* Returns false after the last combination. */
static bool advance(struct combination *combination)
{
    for (; combination->count > 0; combination->count--) {
        struct choice *last = &combination->choices[combination->count - 1];
        if (last->chosen++ < last->count)
            return true;
    }
    return false;
}

/* Compilers differ on which spaces a name keeps, so each subset of them is visited. */
static const char *visit_name(const char *text, cudli_header_name_visitor *visit, void *user)
{
    bool quoted = text[0] == '"';
    const char *end = quoted || text[0] == '<' ? strchr(text + 1, quoted ? '"' : '>') : NULL;
    if (!end)
        return NULL;
    unsigned spaces = 0;
    for (const char *at = text; at < end; at++)
        spaces += *at == ' ';
    if (spaces > MOST_SPACES)
        return "names a header with many spaces through a macro";
    struct cudli_bytes name = {0};
    for (unsigned subset = 0; subset < 1U << spaces; subset++) {
        unsigned space = 0;
        name.size = 0;
        for (const char *at = text + 1; at < end; at++)
            if (*at != ' ' || subset >> space++ & 1)
                cudli_bytes_add(&name, (struct cudli_view){at, 1});
        if (name.size > 0)
            visit(cudli_bytes_view(&name), quoted, user);
    }
    bool failed = name.failed;
    cudli_bytes_free(&name);
    return failed ? "is too large to scan" : NULL;
}

const char *cudli_macros_expand(struct cudli_macros *macros, const char *operand,
                                cudli_header_name_visitor *visit, void *user)
{
    static const char too_complex[] =
        "names a header through macros that are too complex to follow";
    if (!sort_definitions(macros))
        return too_complex;
    struct combination combination = {.macros = macros};
    struct cudli_bytes text = {0};
    const char *problem = NULL;
    size_t tried = 0;
    do {
        text.size = 0;
        if (!cudli_expand(operand, choose_definition, &combination, &text) ||
            combination.too_many || ++tried > MOST_COMBINATIONS)
            problem = too_complex;
        else if (combination.met_predefined)
            problem = "names a header through a macro that the compiler defines";
        else if (text.size > 0)
            problem = visit_name(text.data, visit, user);
    } while (!problem && advance(&combination));
    cudli_bytes_free(&text);
    return problem;
}
