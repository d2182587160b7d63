#include "includes.h"

#include <string.h>
#include <strings.h>

static const char hidden_test[] = "hides a __has_include in a macro";

struct scanner {
    const char *at;
    const struct cudli_include_visitor *visitor;
    const char *problem;
    unsigned dead_depth;    /* how many conditions deep it is in a branch that NVRTC never takes */
    const char *definition; /* the name of the macro that is being defined, or NULL */
    size_t open_parentheses;
    bool has_parameters;
    bool defines_test;  /* the macro being defined passes for __has_include */
    bool after_defined; /* the last word was `defined` */
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word_part(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26 || c == '_' || is_digit(c) || c == '$';
}

static inline bool is(struct cudli_view word, const char *text)
{
    return word.size == strlen(text) && memcmp(word.data, text, strlen(text)) == 0;
}

/* Libraries wrap __has_include in macros with names such as _CCCL_HAS_INCLUDE. */
static bool is_test(struct cudli_view word)
{
    static const char part[] = "has_include";
    for (size_t i = 0; i + sizeof part - 1 <= word.size; i++)
        if ((word.data[i] | 0x20) == 'h' && word.data[i + 3] == '_' &&
            strncasecmp(word.data + i, part, sizeof part - 1) == 0)
            return true;
    return false;
}

/* Skips blanks and block comments, within one logical line. */
static void skip_space(struct scanner *scanner)
{
    for (;;) {
        scanner->at += strspn(scanner->at, " \t\v\f");
        if (scanner->at[0] != '/' || scanner->at[1] != '*')
            return;
        /* Most of a toolkit's header is comments, and they hold far fewer slashes than stars. */
        const char *end = scanner->at[2] ? strchr(scanner->at + 3, '/') : NULL;
        while (end && end[-1] != '*')
            end = strchr(end + 1, '/');
        scanner->at = end ? end + 1 : scanner->at + strlen(scanner->at);
    }
}

static struct cudli_view take_word(struct scanner *scanner)
{
    const char *start = scanner->at;
    const char *end = start;
    while (is_word_part(*end))
        end++;
    scanner->at = end;
    return (struct cudli_view){start, (size_t)(end - start)};
}

/* The apostrophes in 1'000'000 start no literal. */
static void skip_number(struct scanner *scanner)
{
    while (is_word_part(*scanner->at) || *scanner->at == '.' ||
           (*scanner->at == '\'' && is_word_part(scanner->at[1])))
        scanner->at++;
}

/* One that is not closed, as in "#error don't", ends with its line. */
static void skip_literal(struct scanner *scanner)
{
    char quote = *scanner->at++;
    while (*scanner->at && *scanner->at != '\n' && *scanner->at != '\r') {
        char c = *scanner->at++;
        if (c == quote)
            return;
        scanner->at += c == '\\' && (*scanner->at == quote || *scanner->at == '\\');
    }
}

static bool is_raw_prefix(struct cudli_view word)
{
    return is(word, "R") || is(word, "LR") || is(word, "uR") || is(word, "UR") || is(word, "u8R");
}

static void skip_raw_string(struct scanner *scanner)
{
    const char *delimiter = scanner->at + 1;
    size_t length = strcspn(delimiter, "( \t\r\n\\");
    if (length > 16 || delimiter[length] != '(')
        return;
    for (const char *end = delimiter + length; (end = strchr(end + 1, ')'));) {
        if (strncmp(end + 1, delimiter, length) == 0 && end[length + 1] == '"') {
            scanner->at = end + length + 2;
            return;
        }
    }
    scanner->problem = "has a raw string with no end";
    scanner->at += strlen(scanner->at);
}

static bool take_header_name(struct scanner *scanner, struct cudli_include *include)
{
    skip_space(scanner);
    include->quoted = *scanner->at == '"';
    if (!include->quoted && *scanner->at != '<')
        return false;
    size_t length = strcspn(scanner->at + 1, include->quoted ? "\"\r\n" : ">\r\n");
    if (scanner->at[length + 1] != (include->quoted ? '"' : '>'))
        return false;
    include->name = (struct cudli_view){scanner->at + 1, length};
    scanner->at += length + 2;
    return true;
}

/* Reports an operand that is made of macros. It ends with the line, or with a test's parenthesis.
 */
static void report_computed(const struct scanner *scanner, struct cudli_include include)
{
    struct scanner ahead = *scanner;
    for (int depth = 0; skip_space(&ahead), !strchr("\r\n", *ahead.at);) {
        depth += (*ahead.at == '(') - (*ahead.at == ')');
        if ((include.tested && depth < 0) || strncmp(ahead.at, "//", 2) == 0)
            break;
        if (*ahead.at == '"')
            skip_literal(&ahead);
        else
            ahead.at++;
    }
    include.computed = true;
    include.name = (struct cudli_view){scanner->at, (size_t)(ahead.at - scanner->at)};
    scanner->visitor->include(&include, scanner->visitor->user);
}

/* Whether the rest is just the parameter of a macro such as HAS_INCLUDE(x), whose uses are read. */
static bool forwards_parameter(struct scanner *scanner, struct cudli_view parameter)
{
    bool same = parameter.size && cudli_view_equal(take_word(scanner), parameter);
    skip_space(scanner);
    return same && *scanner->at == ')';
}

static void read_test(struct scanner *scanner, struct cudli_view parameter)
{
    skip_space(scanner);
    if (*scanner->at != '(') {
        if (scanner->definition && !scanner->after_defined)
            scanner->problem = hidden_test;
        return;
    }
    scanner->at++;
    struct cudli_include include = {.next = true, .tested = true};
    if (!take_header_name(scanner, &include)) {
        if (!scanner->definition)
            report_computed(scanner, include);
        else if (!scanner->defines_test || !forwards_parameter(scanner, parameter))
            scanner->problem = hidden_test;
    } else if (scanner->definition && (include.quoted || scanner->has_parameters)) {
        /* Where it is expanded decides the folder, and the arguments may decide the name. */
        scanner->problem = hidden_test;
    } else {
        scanner->visitor->include(&include, scanner->visitor->user);
    }
}

/* Returns the macro's first parameter, if it has any. */
static struct cudli_view read_definition(struct scanner *scanner)
{
    skip_space(scanner);
    struct cudli_view name = take_word(scanner);
    scanner->definition = name.data;
    scanner->has_parameters = *scanner->at == '(';
    scanner->defines_test = is_test(name);
    if (!scanner->has_parameters)
        return cudli_view_of("");
    scanner->at++;
    skip_space(scanner);
    return take_word(scanner);
}

static bool rest_of_line_is(struct scanner *scanner, const char *text)
{
    struct scanner ahead = *scanner;
    skip_space(&ahead);
    if (strncmp(ahead.at, text, strlen(text)) != 0)
        return false;
    ahead.at += strlen(text);
    skip_space(&ahead);
    return strchr("\r\n", *ahead.at) || strncmp(ahead.at, "//", 2) == 0;
}

/* Most of what the toolkit's headers include is for host compilers only. */
static void track_branches(struct scanner *scanner, struct cudli_view directive)
{
    bool opens = cudli_view_starts(directive, "if");
    if (is(directive, "undef") && rest_of_line_is(scanner, "__CUDACC_RTC__"))
        scanner->problem = "undefines __CUDACC_RTC__";
    else if (scanner->dead_depth > 0 && opens)
        scanner->dead_depth++;
    else if (scanner->dead_depth > 0)
        scanner->dead_depth -= is(directive, "endif") ||
                               (scanner->dead_depth == 1 && cudli_view_starts(directive, "el"));
    else if (opens && scanner->visitor->in_toolkit)
        scanner->dead_depth =
            (is(directive, "if") && rest_of_line_is(scanner, "!defined(__CUDACC_RTC__)")) ||
            (is(directive, "if") && rest_of_line_is(scanner, "!_CCCL_COMPILER(NVRTC)")) ||
            (is(directive, "ifndef") && rest_of_line_is(scanner, "__CUDACC_RTC__"));
}

static void read_directive(struct scanner *scanner, struct cudli_view *parameter)
{
    skip_space(scanner);
    struct cudli_view word = take_word(scanner);
    struct cudli_include include = {.next = is(word, "include_next")};
    track_branches(scanner, word);
    if (is(word, "define"))
        *parameter = read_definition(scanner);
    else if (is(word, "embed") || is(word, "import"))
        scanner->problem = "uses #embed or #import";
    else if (scanner->dead_depth > 0 || (!include.next && !is(word, "include")))
        scanner->at = word.data;
    else if (take_header_name(scanner, &include))
        scanner->visitor->include(&include, scanner->visitor->user);
    else
        report_computed(scanner, include);
}

static const char *const pasted_names[CUDLI_PASTED_NAMES] = {
    "__DATE__", "__TIME__", "__TIMESTAMP__", "__has_include", "__has_include_next",
};

/*
 * Any large program has enough lone letters to spell these names. So a letter counts only where it
 * can reach a ##, which is in a macro's definition or among its arguments.
 */
static void note_piece(const struct scanner *scanner, struct cudli_view word)
{
    struct cudli_pastes *pastes = scanner->visitor->pastes;
    if (word.size == 1 && !scanner->definition && scanner->open_parentheses == 0)
        return;
    for (size_t i = 0; i < CUDLI_PASTED_NAMES; i++) {
        const char *name = pasted_names[i];
        for (const char *at = name; (at = strchr(at, word.data[0])); at++)
            if (word.size < strlen(name) && strncmp(at, word.data, word.size) == 0)
                pastes->ends[i][at - name] |= 1U << ((size_t)(at - name) + word.size);
    }
}

const char *cudli_includes_pasted(const struct cudli_pastes *pastes)
{
    for (size_t i = 0; pastes->any && i < CUDLI_PASTED_NAMES; i++) {
        size_t length = strlen(pasted_names[i]);
        uint32_t reached = 1;
        for (size_t start = 0; start < length; start++)
            reached |= reached >> start & 1 ? pastes->ends[i][start] : 0;
        if (reached >> length)
            return pasted_names[i];
    }
    return NULL;
}

static void read_word(struct scanner *scanner, struct cudli_view parameter)
{
    struct cudli_view word = take_word(scanner);
    if (*scanner->at == '"' && is_raw_prefix(word))
        skip_raw_string(scanner);
    else if (is(word, "__DATE__") || is(word, "__TIME__") || is(word, "__TIMESTAMP__"))
        scanner->problem = "uses the date or the time";
    else if (is(word, "__has_embed"))
        scanner->problem = "uses #embed or #import";
    else if (is_test(word))
        read_test(scanner, parameter);
    if (!scanner->visitor->in_toolkit)
        note_piece(scanner, word);
    scanner->after_defined = is(word, "defined");
}

static void end_line(struct scanner *scanner)
{
    const char *start = scanner->definition;
    if (start && scanner->dead_depth == 0)
        scanner->visitor->macro((struct cudli_view){start, (size_t)(scanner->at - start)},
                                scanner->visitor->user);
    scanner->definition = NULL;
    scanner->defines_test = false;
}

static void read_text(struct scanner *scanner)
{
    struct cudli_view parameter = {"", 0};
    while (*scanner->at) {
        const char *at = scanner->at;
        if (*at == ' ') {
            scanner->at++;
        } else if (is_digit(*at)) {
            skip_number(scanner);
        } else if (is_word_part(*at)) {
            read_word(scanner, parameter);
        } else if (*at == '"' || *at == '\'') {
            skip_literal(scanner);
        } else if (*at == '/' && at[1] == '*') {
            skip_space(scanner);
        } else if (*at == '/' && at[1] == '/') {
            scanner->at += strcspn(at, "\r\n");
        } else if ((*at == '#' || (*at == '%' && at[1] == ':')) && !scanner->definition) {
            scanner->at += *at == '#' ? 1 : 2;
            read_directive(scanner, &parameter);
        } else {
            if (*at == '\n' || *at == '\r')
                end_line(scanner);
            scanner->visitor->pastes->any |= *at == '#' && at[1] == '#';
            if (*at == '?' && at[1] == '?' && (at[2] == '=' || at[2] == '/'))
                scanner->problem = "has a trigraph";
            scanner->open_parentheses += *at == '(';
            scanner->open_parentheses -= *at == ')' && scanner->open_parentheses > 0;
            scanner->at++;
        }
    }
    end_line(scanner);
}

/* Joins each line that ends in a backslash with the next. */
static void splice(char *text)
{
    char *out = text;
    const char *start = text;
    for (const char *at = text; (at = strchr(at, '\\'));) {
        size_t line_end = at[1] == '\r' ? 1 + (at[2] == '\n') : at[1] == '\n';
        if (line_end) {
            memmove(out, start, (size_t)(at - start));
            out += at - start;
            start = at + 1 + line_end;
        }
        at += 1 + line_end;
    }
    memmove(out, start, strlen(start) + 1);
}

/* It ends a line in an editor, but not in a file that NVRTC reads. */
static bool has_lone_return(const char *text)
{
    while ((text = strchr(text, '\r')) && text[1] == '\n')
        text++;
    return text != NULL;
}

const char *cudli_includes_scan(struct cudli_bytes *text,
                                const struct cudli_include_visitor *visitor)
{
    if (text->failed)
        return "is too large to scan";
    if (text->size == 0)
        return NULL;
    if (strlen(text->data) != text->size)
        return "is not UTF-8 text";
    struct scanner scanner = {.at = text->data, .visitor = visitor};
    if (has_lone_return(text->data))
        scanner.problem = "has a carriage return that no line feed follows";
    splice(text->data);
    read_text(&scanner);
    return scanner.dead_depth > 0 && !scanner.problem ? "has a condition with no end"
                                                      : scanner.problem;
}
