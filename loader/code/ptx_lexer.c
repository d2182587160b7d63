#include "ptx_lexer.h"

#include "base/text.h"

#include <stdlib.h>

/* <ctype.h> would follow the host program's locale. */
static bool is_decimal_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The lexer spends most of its time here, and -Os would make it a call. */
__attribute__((always_inline)) static inline bool continues_ptx_name(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26 || is_decimal_digit(c) || c == '_' || c == '$';
}

static const char *skip_ptx_blanks(const char *at)
{
    for (;;) {
        while (*at == ' ' || (*at >= '\t' && *at <= '\r'))
            at++;
        /* PTX that went through the C preprocessor has line markers, which start with #. */
        if ((at[0] == '/' && at[1] == '/') || at[0] == '#') {
            at += strcspn(at, "\r\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

static const char *end_of_string(const char *at)
{
    for (at++; *at && *at != '"' && *at != '\n'; at++)
        at += at[0] == '\\' && at[1];
    return at + (*at == '"');
}

struct cudli_view cudli_ptx_token_at(const char *text)
{
    const char *start = skip_ptx_blanks(text);
    const char *end = start + (*start != '\0');
    if (*start == '"') {
        end = end_of_string(start);
    } else if (is_decimal_digit(*start)) {
        while (continues_ptx_name(*end) || *end == '.')
            end++;
    } else if (*start == '.') {
        while (continues_ptx_name(*end) || (end[0] == ':' && end[1] == ':'))
            end += *end == ':' ? 2 : 1;
    } else if (continues_ptx_name(*start) || *start == '%') {
        while (continues_ptx_name(*end))
            end++;
    }
    return (struct cudli_view){start, (size_t)(end - start)};
}

bool cudli_ptx_token_is(struct cudli_view token, const char *word)
{
    size_t same = 0;
    while (same < token.size && token.data[same] == word[same])
        same++;
    return same == token.size && word[same] == '\0';
}

bool cudli_ptx_take(struct cudli_view *token, const char *word)
{
    bool found = cudli_ptx_token_is(*token, word);
    if (found)
        *token = cudli_ptx_token_after(*token);
    return found;
}

uint64_t cudli_ptx_take_number(struct cudli_view *token)
{
    if (!is_decimal_digit(*token->data))
        return 0;
    uint64_t number = strtoull(token->data, NULL, 0);
    *token = cudli_ptx_token_after(*token);
    return number;
}

bool cudli_ptx_is_name(struct cudli_view token)
{
    return *token.data == '%' ||
           (continues_ptx_name(*token.data) && !is_decimal_digit(*token.data));
}

size_t cudli_ptx_line_of(const char *ptx, const char *place)
{
    size_t line = 1;
    for (; ptx < place; ptx++)
        line += *ptx == '\n';
    return line;
}

/* These directives have no semicolon. Each function below returns a statement's last token. */
static bool ends_without_semicolon(struct cudli_view directive)
{
    static const char names[][16] = {".loc", ".file", ".version", ".target", ".address_size"};
    for (size_t i = 0; i < CUDLI_COUNT_OF(names); i++)
        if (cudli_ptx_token_is(directive, names[i]))
            return true;
    return false;
}

/* The fullest form is `.loc 1 20 3, function_name $L__name+4, inlined_at 1 9 5`. */
static struct cudli_view last_of_bare_directive(struct cudli_view last)
{
    for (bool expects_word = true;;) {
        struct cudli_view next = cudli_ptx_token_after(last);
        if (!next.size ||
            !(expects_word || is_decimal_digit(*next.data) || strchr("\",+", *next.data)))
            return last;
        expects_word = *next.data == ',' || cudli_ptx_token_is(next, "function_name");
        last = next;
    }
}

static struct cudli_view last_up_to(struct cudli_view last, char end)
{
    for (struct cudli_view next; *last.data != end && (next = cudli_ptx_token_after(last)).size;)
        last = next;
    return last;
}

/* Most of PTX is instructions, and one with no comment or string in it ends at the next semicolon.
 */
static struct cudli_view last_of_instruction(struct cudli_view first)
{
    const char *stop = first.data + strcspn(first.data, ";/\"#");
    return *stop == ';' ? (struct cudli_view){stop, 1} : last_up_to(first, ';');
}

/* A function's heading ends before its body, or before a .pragma that stands between the two. */
static struct cudli_view last_of_declaration(struct cudli_view last)
{
    while (*last.data != ';' && *last.data != '=') {
        struct cudli_view next = cudli_ptx_token_after(last);
        if (!next.size || *next.data == '{' || cudli_ptx_token_is(next, ".pragma"))
            return last;
        last = next;
    }
    return last_up_to(last, ';');
}

static struct cudli_view last_of_directive(struct cudli_view first)
{
    if (ends_without_semicolon(first))
        return last_of_bare_directive(first);
    if (cudli_ptx_token_is(first, ".section"))
        return last_up_to(first, '}');
    return last_of_declaration(first);
}

struct cudli_ptx_statement cudli_ptx_statement_at(const char *text)
{
    struct cudli_view first = cudli_ptx_token_at(text);
    for (;;) {
        const char *next = skip_ptx_blanks(first.data + first.size);
        if (*first.data == ';')
            first = cudli_ptx_token_at(next);
        else if (*next == ':' && cudli_ptx_is_name(first))
            first = cudli_ptx_token_at(next + 1);
        else
            break;
    }
    struct cudli_ptx_statement statement = {.opcode = first};
    struct cudli_view last = first;
    if (*first.data == '{' || *first.data == '}') {
        statement.kind = *first.data == '{' ? CUDLI_PTX_BLOCK_START : CUDLI_PTX_BLOCK_END;
    } else if (*first.data == '.') {
        statement.kind = CUDLI_PTX_DIRECTIVE;
        last = last_of_directive(first);
    } else if (first.size) {
        statement.kind = CUDLI_PTX_INSTRUCTION;
        last = last_of_instruction(first);
        if (cudli_ptx_take(&statement.opcode, "@")) {
            cudli_ptx_take(&statement.opcode, "!");
            statement.opcode = cudli_ptx_token_after(statement.opcode);
        }
        if (statement.opcode.data > last.data)
            statement.opcode = last;
    }
    statement.text = (struct cudli_view){first.data, (size_t)(last.data - first.data) + last.size};
    return statement;
}

/* Attributes and a list of results may come first. */
struct cudli_view cudli_ptx_function_name(struct cudli_view keyword, const char *end)
{
    struct cudli_view token = keyword;
    for (size_t depth = 0; token.data < end && (depth || *token.data == '.' || *token.data == '(');
         token = cudli_ptx_token_after(token))
        depth += (size_t)((*token.data == '(') - (*token.data == ')'));
    return token;
}

/* Reads up to four digits, and moves `*at` past them. Returns -1 if there are none. */
static int take_digits(const char **at)
{
    const char *start = *at;
    int number = 0;
    for (; is_decimal_digit(**at) && *at - start < 4; ++*at)
        number = number * 10 + (**at - '0');
    return *at > start ? number : -1;
}

bool cudli_ptx_read_header(const char *ptx, struct cudli_ptx_header *header)
{
    *header = (struct cudli_ptx_header){0};
    struct cudli_view token = cudli_ptx_token_at(ptx);
    if (!cudli_ptx_take(&token, ".version"))
        return false;
    const char *at = token.data;
    int major = take_digits(&at);
    if (major < 1 || major > 99 || *at++ != '.')
        return false;
    int minor = take_digits(&at);
    if (minor < 0 || at != token.data + token.size)
        return false;
    header->version = major * 10 + (minor < 9 ? minor : 9);
    header->version_token = token;

    token = cudli_ptx_token_after(token);
    if (!cudli_ptx_take(&token, ".target"))
        return false;
    /* Options such as `debug` may stand on either side of the architecture. */
    while (!cudli_view_starts(token, "sm_") && !cudli_view_starts(token, "compute_")) {
        token = cudli_ptx_token_after(token);
        if (!cudli_ptx_take(&token, ","))
            return false;
    }
    at = strchr(token.data, '_') + 1;
    header->target.architecture = take_digits(&at);
    if (*at == 'a' || *at == 'f')
        header->target.suffix = *at++;
    header->target_token = token;
    return header->target.architecture > 0 && at == token.data + token.size;
}

cudl_status cudli_ptx_fail_header(void)
{
    return cudli_fail(CUDL_ERROR_INVALID_PTX,
                      "the PTX does not start with a valid .version and .target.");
}

bool cudli_ptx_add_text(struct cudli_bytes *ptx, struct cudli_view raw)
{
    size_t start = ptx->size;
    bool is_text = cudli_text_add(ptx, raw);
    for (size_t i = start; i < ptx->size; i++)
        if (ptx->data[i] & 0x80)
            ptx->data[i] = '?';
    return is_text;
}
