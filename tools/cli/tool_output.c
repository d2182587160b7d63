/* Undoes what terminals and web pages do to the output of a compiler or a symbol lister. */
#include "command.h"

#include <string.h>

static const char parameter_letters[] = "0123456789;:?";

/* The length of the terminal escape sequence at `text`, or 0. */
static size_t escape_length(const char *text)
{
    /* A log that was pasted shows the escape character as "^[", or has lost it. */
    size_t start = *text == '\033' ? 1 : strncmp(text, "^[[", 3) == 0 ? 2 : 0;
    if (text[start] == '[') {
        size_t end = start + 1 + strspn(text + start + 1, parameter_letters);
        if (start)
            return end + (text[end] > ' ');
        if (strncmp(text + end, "m[K", 3) == 0)
            return end + 3;
        return text[end] == 'm' && end > 1 ? end + 1 : 0;
    }
    if (start && text[1] == ']') { /* a hyperlink or a window title */
        size_t end = 2 + strcspn(text + 2, "\a\033\n");
        return strncmp(text + end, "\033\\", 2) == 0 ? end + 2 : end + (text[end] == '\a');
    }
    return start && text[1] == '(' && text[2] == 'B' ? 3 : 0;
}

/* Replaces the character at `*text` by its plain form, and steps over it. */
static char plain_character(const char **text)
{
    static const struct {
        const char *fancy;
        char plain;
    } forms[] = {{"\xc2\xa0", ' '}, {"\xe2\x80\x98", '\''}, {"\xe2\x80\x99", '\''}};
    for (size_t i = 0; (unsigned char)**text >= 0x80 && i < CUDLI_COUNT_OF(forms); i++) {
        if (strncmp(*text, forms[i].fancy, strlen(forms[i].fancy)) == 0) {
            *text += strlen(forms[i].fancy);
            return forms[i].plain;
        }
    }
    char letter = *(*text)++;
    if (letter != '\n' && ((unsigned char)letter < ' ' || letter == '\x7f'))
        return ' ';
    return letter;
}

void cli_clean_tool_output(char *text)
{
    char *out = text;
    for (const char *in = text; *in;) {
        size_t escape = escape_length(in);
        in += escape;
        if (escape)
            continue;
        char letter = plain_character(&in);
        bool repeats_gap = out > text && out[-1] == letter && letter == ' ';
        if (!repeats_gap)
            *out++ = letter;
    }
    *out = '\0';
}
