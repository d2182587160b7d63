#include "listing.h"

#include "state.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char name_letters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/* nm gives one letter beside the name: before it, or after it with -P. */
static bool is_defining_letter(const char *letter, const char *line)
{
    return isalpha((unsigned char)*letter) && !strchr("Uvw", *letter) && letter > line &&
           isblank((unsigned char)letter[-1]) && (!letter[1] || isblank((unsigned char)letter[1]));
}

static bool is_definition(const char *line, const char *name, const char *end)
{
    if (strstr(line, "*UND*") || strstr(line, " UND"))
        return false;
    if (name > line && name[-1] == '<') /* a disassembly: only calls that leave the file count */
        return *end != '@';
    const char *before = name;
    while (before > line && isblank((unsigned char)before[-1]))
        before--;
    /* dumpbin's hints are hexadecimal and may be one letter too, but no address precedes them. */
    bool hint = before > line && line + strspn(line, " \t") == before - 1;
    if (before < name && before > line && !hint && is_defining_letter(before - 1, line))
        return true;
    return is_defining_letter(end + strspn(end, " \t"), line) || strstr(line, " .text") ||
           strstr(line, " SECT") || strstr(line, " FUNC ");
}

static bool add_unknown(struct listing *listing, const char *name)
{
    for (size_t i = 0; i < listing->unknown_count; i++)
        if (strcmp(listing->unknown[i], name) == 0)
            return true;
    char **grown = realloc(listing->unknown, (listing->unknown_count + 1) * sizeof *grown);
    if (!grown)
        return false;
    listing->unknown = grown;
    grown[listing->unknown_count] = strdup(name);
    return grown[listing->unknown_count] && ++listing->unknown_count;
}

static bool read_word(struct listing *listing, const char *line, const char *word, size_t length)
{
    const char *end = word + length;
    bool in_file_name = *end == '.' || *end == '/' || *end == '\\' || *end == ':' ||
                        (word > line && strchr("/\\", word[-1]));
    const char *name = strncmp(word, "__imp_", 6) == 0 ? word + 6 : word;
    bool runtime = strncmp(name, "cuda", 4) == 0 && isupper((unsigned char)name[4]);
    bool driver = strncmp(name, "cu", 2) == 0 && isupper((unsigned char)name[2]);
    listing->uses_runtime |= runtime && !in_file_name;
    if (!driver || in_file_name || (name == word && is_definition(line, word, end)))
        return true;

    listing->cut_short |= strncmp(end, "[...]", 5) == 0;
    char symbol[256];
    snprintf(symbol, sizeof symbol, "%.*s", (int)(end - name), name);
    size_t slot = cudli_slot_find(symbol);
    if (slot == CUDLI_SLOT_COUNT)
        return add_unknown(listing, symbol);
    listing->used[slot] = true;
    return true;
}

bool listing_read(struct listing *listing, char *text)
{
    for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
        for (const char *word = line; *word;) {
            size_t length = strspn(word, name_letters);
            if (length > 0 && !read_word(listing, line, word, length))
                return false;
            word += length > 0 ? length : 1;
        }
    }
    return true;
}

void listing_free(struct listing *listing)
{
    for (size_t i = 0; i < listing->unknown_count; i++)
        free(listing->unknown[i]);
    free(listing->unknown);
}
