#include "source_text.h"

#include <cudl/compile.h>

#include <string.h>

void cudli_source_add_definition(struct cudli_bytes *text, const char *define)
{
    int length = (int)strcspn(define, "=");
    cudli_bytes_print(text, "#define %.*s %s\n", length, define,
                      define[length] ? define + length + 1 : "1");
}

void cudli_source_add_line_mark(struct cudli_bytes *text, const char *name)
{
    cudli_bytes_print(text, "#line 1 \"");
    for (; *name; name++)
        cudli_bytes_print(text, strchr("\"\\\r\n", *name) ? "\\%03o" : "%c", (unsigned char)*name);
    cudli_bytes_print(text, "\"\n");
}

/* Returns the end of the comment or the literal that starts at `at`, or else `at + 1`. */
static const char *skip_comment_or_literal(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return at + strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    if (at[0] == '\'' && at[1] && at[2] == '\'')
        return at + 3;
    if (at[0] != '"')
        return at + 1;
    for (at++; *at && *at != '"' && *at != '\n'; at++)
        at += at[0] == '\\' && at[1];
    return at + (*at == '"');
}

static size_t line_of(const char *text, const char *place)
{
    size_t line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

size_t cudli_source_find_deep_nesting(struct cudli_view text)
{
    if (text.size <= CUDL_COMPILE_NESTING_LIMIT)
        return 0;
    size_t depth = 0;
    for (const char *at = text.data; (at = strpbrk(at, "([{}])/\"'"));
         at = skip_comment_or_literal(at)) {
        if (strchr("([{", *at) && ++depth > CUDL_COMPILE_NESTING_LIMIT)
            return line_of(text.data, at);
        depth -= depth > 0 && strchr("}])", *at);
    }
    return 0;
}

bool cudli_source_is_unclean(struct cudli_view file)
{
    return cudli_view_starts(file, "\xef\xbb\xbf") || cudli_view_starts(file, "\xff\xfe") ||
           cudli_view_starts(file, "\xfe\xff") ||
           (!memchr(file.data, '\n', file.size) && memchr(file.data, '\r', file.size));
}
