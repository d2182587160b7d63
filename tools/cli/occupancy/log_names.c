#include "log_names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Whether a tool's next message starts here, so that a name which has not ended was cut. */
static bool starts_message(struct log_cursor cursor)
{
    if (*cursor.at == 'F')
        return strncmp(cursor.at, "Function ", strlen("Function ")) == 0 &&
               !isalnum((unsigned char)cursor.at[-1]);
    return strchr("PpNnRC", *cursor.at) &&
           (cursor_sees(cursor, "ptxas info") || cursor_sees(cursor, "nvlink info") ||
            cursor_sees(cursor, "Compiling entry function '") ||
            (cursor_take(&cursor, "REG:") && cursor_take_number(&cursor, &(uint32_t){0})));
}

/* Whether the colon at the cursor ends a line, and is not half of a "::" that was wrapped. */
static bool is_final_colon(struct log_cursor cursor, char previous)
{
    cursor_advance(&cursor);
    return previous != ':' && !cursor_sees(cursor, ":") && cursor_at_line_end(&cursor);
}

bool log_find_name_end(struct log_cursor *cursor, char end)
{
    size_t first_line = cursor->line;
    for (char previous = '\0'; *cursor->at; cursor_advance(cursor)) {
        char letter = *cursor->at;
        if (letter == end && (end != ':' || is_final_colon(*cursor, previous)))
            return true;
        if (letter == ' ' || letter == '\n')
            continue;
        if ((cursor->line > first_line || letter != 'F') && starts_message(*cursor))
            return false;
        previous = letter;
    }
    return false;
}

bool log_take_target(struct log_cursor *cursor, const char *closer, char target[16])
{
    uint32_t number;
    struct log_cursor ahead = *cursor;
    if (!cursor_take(&ahead, "sm_") || !cursor_take_number(&ahead, &number) || number > 999)
        return false;
    const char *suffix = cursor_take(&ahead, "a") ? "a" : cursor_take(&ahead, "f") ? "f" : "";
    if (!cursor_take(&ahead, closer))
        return false;
    snprintf(target, 16, "sm_%u%s", (unsigned)number, suffix);
    *cursor = ahead;
    return true;
}

/* A line that continues a wrapped mangled name has one word. */
static bool next_line_continues_name(struct log_cursor cursor)
{
    cursor_skip_gaps(&cursor);
    const char *word = cursor.at;
    while (isalnum((unsigned char)*cursor.at) || *cursor.at == '_' || *cursor.at == '$')
        cursor.at++;
    return cursor.at > word && cursor_at_line_end(&cursor);
}

void log_skip_bare_name(struct log_cursor *cursor)
{
    do {
        if (next_line_continues_name(*cursor))
            cursor_skip_gaps(cursor);
        cursor->at += strcspn(cursor->at, "\n");
    } while (next_line_continues_name(*cursor));
}
