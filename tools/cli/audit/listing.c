/* Picks the imported symbols out of what nm, objdump, readelf, ldd or dumpbin printed. */
#include "audit.h"

#include "../command.h"

#include <ctype.h>
#include <string.h>

static const char name_letters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

struct line {
    const char *start;
    bool says_undefined; /* in the words of objdump or readelf */
    bool says_defined;   /* likewise, or dumpbin's */
};

/* nm prints one letter beside each name: before it, or with -P after it. */
static bool is_defining_letter(const char *letter, const struct line *line)
{
    return isalpha((unsigned char)*letter) && !strchr("Uvw", *letter) && letter > line->start &&
           letter[-1] == ' ' && (letter[1] == '\0' || letter[1] == ' ');
}

static bool is_definition(const struct line *line, const char *name, const char *end)
{
    if (line->says_undefined)
        return false;
    size_t column = (size_t)(name - line->start);
    if (column > 0 && name[-1] == '<') /* a disassembly: only calls that leave the file count */
        return *end != '@';
    /* dumpbin's hints are hexadecimal and may be one letter too, but no address precedes them. */
    bool has_address = column > 3;
    if (has_address && name[-1] == ' ' && is_defining_letter(name - 2, line))
        return true;
    return is_defining_letter(end + (*end == ' '), line) || line->says_defined;
}

static void read_word(struct audit *audit, const struct line *line, const char *word, size_t length)
{
    const char *end = word + length;
    bool follows_separator = word > line->start && strchr("/\\", word[-1]);
    if (audit_runtime_of_name(word))
        audit_note_shared_runtime(audit, word);
    if (follows_separator || (*end && strchr("./\\:", *end)))
        return;
    /* Windows' import stubs, and the underscore that 32-bit Windows and macOS put before names. */
    size_t prefix = strncmp(word, "__imp_", strlen("__imp_")) == 0 ? strlen("__imp_") : 0;
    bool is_stub = prefix > 0;
    if (word[prefix] == '_' &&
        audit_is_driver_call((struct cudli_view){word + prefix + 1, length - prefix - 1}))
        prefix++;
    struct cudli_view name = {word + prefix, length - prefix};
    bool is_cpp = *end == '(' || *end == '<' || (word > line->start && word[-1] == ':');
    if (is_cpp && !audit_is_driver_call(name))
        return;
    if (!is_stub && is_definition(line, word, end))
        audit_note_definition(audit, name);
    else
        audit_note_import(audit, name, NULL);
}

bool audit_read_listing(struct audit *audit, const char *name, char *text)
{
    cli_clean_tool_output(text);
    for (size_t number = 1; *text; number++) {
        struct line line = {.start = text};
        text += strcspn(text, "\n");
        if (*text)
            *text++ = '\0';
        line.says_undefined = strstr(line.start, "*UND*") || strstr(line.start, " UND");
        line.says_defined = strstr(line.start, " .text") || strstr(line.start, " SECT") ||
                            strstr(line.start, " FUNC ");
        for (const char *word = line.start; *word;) {
            size_t length = strspn(word, name_letters);
            bool is_cut = strncmp(word + length, "[...]", strlen("[...]")) == 0;
            if (is_cut && strncmp(word, "cu", 2) == 0) {
                cli_warn("%s, line %zu: a name is cut short; use readelf -W", name, number);
                return false;
            }
            if (length > 0)
                read_word(audit, &line, word, length);
            word += length > 0 ? length : 1;
        }
    }
    return true;
}
