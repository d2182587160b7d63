#include "log_cursor.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static void skip_margin(struct log_cursor *cursor)
{
    for (size_t i = 0; i < cursor->margin_length; i++)
        if (cursor->at[i] != cursor->margin[i] &&
            !(is_digit(cursor->at[i]) && is_digit(cursor->margin[i])))
            return;
    /* A margin of line numbers must not take the first digits of a figure that was wrapped. */
    const char *end = cursor->at + cursor->margin_length;
    if (end == cursor->at || !is_digit(end[-1]) || !is_digit(*end))
        cursor->at = end;
}

void cursor_advance(struct log_cursor *cursor)
{
    if (*cursor->at++ == '\n') {
        cursor->line++;
        skip_margin(cursor);
    }
}

void cursor_skip_gaps(struct log_cursor *cursor)
{
    while (*cursor->at == ' ' || *cursor->at == '\n')
        cursor_advance(cursor);
}

bool cursor_at_line_end(struct log_cursor *cursor)
{
    cursor->at += strspn(cursor->at, " ");
    return *cursor->at == '\n' || *cursor->at == '\0';
}

bool cursor_take(struct log_cursor *cursor, const char *phrase)
{
    struct log_cursor ahead = *cursor;
    for (; *phrase; phrase++) {
        if (*phrase == ' ')
            continue;
        cursor_skip_gaps(&ahead);
        if (tolower((unsigned char)*ahead.at) != tolower((unsigned char)*phrase))
            return false;
        ahead.at++;
    }
    *cursor = ahead;
    return true;
}

bool cursor_sees(struct log_cursor cursor, const char *phrase)
{
    return cursor_take(&cursor, phrase);
}

bool cursor_take_number(struct log_cursor *cursor, uint32_t *number)
{
    struct log_cursor ahead = *cursor;
    cursor_skip_gaps(&ahead);
    if (!is_digit(*ahead.at))
        return false;
    uint64_t value = 0;
    while (is_digit(*ahead.at)) {
        value = value * 10 + (uint64_t)(*ahead.at++ - '0');
        value = value < UINT32_MAX ? value : UINT32_MAX;
        *cursor = ahead;
        if (cursor_at_line_end(&ahead))
            cursor_skip_gaps(&ahead);
        else
            ahead = *cursor;
    }
    *number = (uint32_t)value;
    return true;
}

char *cursor_copy_name(struct log_cursor start, const char *end)
{
    size_t most = end > start.at ? (size_t)(end - start.at) : 0;
    bool demangled = memchr(start.at, '(', most) || memchr(start.at, '<', most);
    char *name = malloc(most + 1);
    if (!name)
        return NULL;
    size_t length = 0;
    for (; start.at < end; cursor_advance(&start)) {
        bool keeps_blank = demangled && length > 0 && name[length - 1] != ' ';
        if (*start.at != '\n' && (*start.at != ' ' || keeps_blank))
            name[length++] = *start.at;
    }
    length -= length > 0 && name[length - 1] == ' ';
    name[length] = '\0';
    return name;
}
