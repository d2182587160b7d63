#include "expansion.h"

#include <stdlib.h>
#include <string.h>

/* A header's name takes a few dozen tokens. These limits stop macros that grow without end. */
enum {
    MOST_TOKENS = 8192,
    MOST_TEXT_BYTES = 65536,
    MOST_PARAMETERS = 32,
};

struct token {
    struct cudli_view text; /* empty for the placemarker that stands for an empty argument */
    struct token *next;
    const struct token *origin; /* the use of the macro that produced this token, or NULL */
    bool spaced;                /* white space comes before it */
    bool painted;               /* it named a macro inside that macro, and so never expands */
};

struct expansion {
    cudli_macro_lookup *lookup;
    void *user;
    bool failed;
    size_t token_count;
    size_t text_bytes;
    struct token tokens[MOST_TOKENS];
    char text[MOST_TEXT_BYTES]; /* for the tokens that # and ## make */
};

struct token_list {
    struct token *first;
    struct token *last;
};

/* One use of a macro. An object-like macro has no parameters. */
struct invocation {
    const struct token *name;
    size_t count;
    bool variadic;
    struct cudli_view parameters[MOST_PARAMETERS];
    struct token_list arguments[MOST_PARAMETERS];
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_identifier_part(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26 || is_digit(c) || c == '_' || c == '$' ||
           (unsigned char)c >= 0x80;
}

size_t cudli_identifier_length(const char *text)
{
    size_t length = 0;
    while (!is_digit(text[0]) && is_identifier_part(text[length]))
        length++;
    return length;
}

static bool token_is(const struct token *token, const char *text)
{
    return token && cudli_view_equal(token->text, cudli_view_of(text));
}

/* Appends a copy of `token`. Does nothing once the expansion has run out of room. */
static void append(struct expansion *expansion, struct token_list *list, struct token token)
{
    expansion->failed |= expansion->token_count == MOST_TOKENS;
    if (expansion->failed)
        return;
    struct token *copy = &expansion->tokens[expansion->token_count++];
    *copy = token;
    copy->next = NULL;
    *(list->last ? &list->last->next : &list->first) = copy;
    list->last = copy;
}

/* Moves `text` into the expansion's own storage, and frees it. */
static struct cudli_view keep_text(struct expansion *expansion, struct cudli_bytes *text)
{
    struct cudli_view kept = cudli_view_of("");
    expansion->failed |= text->failed || text->size >= MOST_TEXT_BYTES - expansion->text_bytes;
    if (!expansion->failed) {
        char *place = expansion->text + expansion->text_bytes;
        memcpy(place, cudli_bytes_view(text).data, text->size + 1);
        expansion->text_bytes += text->size + 1;
        kept = (struct cudli_view){place, text->size};
    }
    cudli_bytes_free(text);
    return kept;
}

static const char *skip_white_space(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\v\f\r\n");
        const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
        if (!end)
            return strncmp(at, "//", 2) == 0 ? at + strlen(at) : at;
        at = end + 2;
    }
}

static size_t token_length(const char *at)
{
    size_t length = 1;
    if (is_digit(at[0]) || (at[0] == '.' && is_digit(at[1]))) {
        while (is_identifier_part(at[length]) || at[length] == '.' ||
               ((at[length] == '+' || at[length] == '-') && strchr("eEpP", at[length - 1])))
            length++;
    } else if (is_identifier_part(at[0])) {
        length = cudli_identifier_length(at);
    } else if (at[0] == '"' || at[0] == '\'') {
        while (at[length] && at[length] != at[0])
            length += at[length] == '\\' && at[length + 1] ? 2 : 1;
        length += at[length] != '\0';
    } else if (strncmp(at, "##", 2) == 0) {
        length = 2;
    } else if (strncmp(at, "...", 3) == 0) {
        length = 3;
    }
    return length;
}

static struct token *tokenize(struct expansion *expansion, const char *text)
{
    struct token_list list = {0};
    for (const char *at; !expansion->failed && *(at = skip_white_space(text));) {
        struct token token = {.text = {at, token_length(at)}, .spaced = at != text};
        expansion->failed |= token_is(&token, "__VA_OPT__") || strncmp(at, "%:", 2) == 0;
        append(expansion, &list, token);
        text = at + token.text.size;
    }
    return list.first;
}

static void spell(const struct token *token, bool escaped, struct cudli_bytes *text)
{
    for (const struct token *first = token; token; token = token->next) {
        if (token->spaced && token != first)
            cudli_bytes_print(text, " ");
        bool escape = escaped && token->text.size > 0 && strchr("\"'", token->text.data[0]);
        for (const char *at = token->text.data; at < token->text.data + token->text.size; at++)
            cudli_bytes_print(text, escape && strchr("\"\\", *at) ? "\\%c" : "%c", *at);
    }
}

/* The # operator. */
static struct token_list stringize(struct expansion *expansion, struct token_list argument)
{
    struct cudli_bytes text = {0};
    struct token_list list = {0};
    cudli_bytes_print(&text, "\"");
    spell(argument.first, true, &text);
    cudli_bytes_print(&text, "\"");
    append(expansion, &list, (struct token){.text = keep_text(expansion, &text)});
    return list;
}

/* The ## operator. */
static void paste(struct expansion *expansion, struct token *left, const struct token *right)
{
    struct cudli_bytes text = {0};
    cudli_bytes_add(&text, left->text);
    cudli_bytes_add(&text, right->text);
    left->text = keep_text(expansion, &text);
    left->painted = false;
}

/* `open` is the parenthesis after the name in a definition. Returns the start of the body. */
static struct token *read_parameters(struct expansion *expansion, struct token *open,
                                     struct invocation *call)
{
    struct token *token = open->next;
    for (bool named = false; token && !token_is(token, ")"); token = token->next) {
        bool ellipsis = token_is(token, "...");
        bool is_new = !token_is(token, ",") && !(ellipsis && named);
        expansion->failed |= is_new && call->count == MOST_PARAMETERS;
        if (is_new && !expansion->failed)
            call->parameters[call->count++] = ellipsis ? cudli_view_of("__VA_ARGS__") : token->text;
        call->variadic |= ellipsis;
        named = is_new;
    }
    return token ? token->next : NULL;
}

/* `open` is the parenthesis after a macro's use. Returns the one that closes it, or NULL. */
static struct token *read_arguments(struct expansion *expansion, struct token *open,
                                    struct invocation *call)
{
    size_t index = 0;
    size_t depth = 0;
    struct token *token = open->next;
    for (; token && (depth > 0 || !token_is(token, ")")); token = token->next) {
        depth += token_is(token, "(");
        depth -= token_is(token, ")");
        if (depth == 0 && token_is(token, ",") && !(call->variadic && index + 1 == call->count))
            index++;
        else if (index < call->count)
            append(expansion, &call->arguments[index], *token);
    }
    return token;
}

static const struct token_list *argument_for(const struct invocation *call,
                                             const struct token *token)
{
    for (size_t i = 0; token && i < call->count; i++)
        if (cudli_view_equal(call->parameters[i], token->text))
            return &call->arguments[i];
    return NULL;
}

static struct token *expand_list(struct expansion *expansion, struct token *first);

/* What one token of a macro's body turns into. Moves `*body` past a # and its operand. */
/* NOLINTNEXTLINE(misc-no-recursion): MOST_TOKENS bounds the depth */
static struct token *replacement_of(struct expansion *expansion, const struct invocation *call,
                                    const struct token **body, bool pasted)
{
    const struct token *token = *body;
    const struct token_list *operand = argument_for(call, token->next);
    if (token_is(token, "#") && operand) {
        *body = token->next;
        return stringize(expansion, *operand).first;
    }
    struct token_list copy = {0};
    const struct token_list *argument = argument_for(call, token);
    if (!argument) {
        append(expansion, &copy, *token);
        return copy.first;
    }
    for (const struct token *each = argument->first; each; each = each->next)
        append(expansion, &copy, *each);
    if (!pasted && !token_is(token->next, "##"))
        return expand_list(expansion, copy.first);
    if (!copy.first)
        append(expansion, &copy, (struct token){.text = cudli_view_of("")});
    return copy.first;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static struct token_list substitute(struct expansion *expansion, const struct invocation *call,
                                    const struct token *body)
{
    struct token_list list = {0};
    for (bool pasted = false; body && !expansion->failed; body = body->next) {
        if (token_is(body, "##")) {
            /* In `, ## __VA_ARGS__` the operator has a meaning of its own. */
            expansion->failed |= !list.last || token_is(list.last, ",");
            pasted = true;
            continue;
        }
        bool spaced = list.last ? body->spaced : call->name->spaced;
        struct token *token = replacement_of(expansion, call, &body, pasted);
        if (token)
            token->spaced = spaced;
        if (token && pasted) {
            paste(expansion, list.last, token);
            token = token->next;
        }
        for (; token; token = token->next) {
            token->origin = call->name;
            append(expansion, &list, *token);
        }
        pasted = false;
    }
    return list;
}

static bool comes_from_itself(const struct token *token)
{
    const struct token *origin = token->origin;
    while (origin && !cudli_view_equal(origin->text, token->text))
        origin = origin->origin;
    return origin != NULL;
}

/* If `*place` is the use of a macro, puts the macro's replacement there and returns true. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool replace_macro(struct expansion *expansion, struct token **place)
{
    struct token *name = *place;
    if (name->painted || cudli_identifier_length(name->text.data) == 0)
        return false;
    const char *definition = expansion->lookup(name->text, expansion->user);
    if (!definition)
        return false;
    bool function_like = definition[0] == '(';
    bool called = token_is(name->next, "(");
    if (comes_from_itself(name)) {
        /* The standard leaves open whether a call that ends outside the macro expands. */
        expansion->failed |= function_like && called;
        name->painted = true;
        return false;
    }
    if (function_like && !called)
        return false;
    struct invocation call = {.name = name};
    struct token *body = tokenize(expansion, definition);
    struct token *end = name;
    if (function_like && body) {
        body = read_parameters(expansion, body, &call);
        end = read_arguments(expansion, name->next, &call);
    }
    if (!end)
        return false;
    struct token_list list = substitute(expansion, &call, body);
    if (list.last)
        list.last->next = end->next;
    *place = list.first ? list.first : end->next;
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static struct token *expand_list(struct expansion *expansion, struct token *first)
{
    for (struct token **place = &first; *place && !expansion->failed;) {
        if ((*place)->text.size == 0)
            *place = (*place)->next;
        else if (!replace_macro(expansion, place))
            place = &(*place)->next;
    }
    return first;
}

bool cudli_expand(const char *text, cudli_macro_lookup *lookup, void *user,
                  struct cudli_bytes *result)
{
    struct expansion *expansion = malloc(sizeof *expansion);
    if (!expansion)
        return false;
    expansion->lookup = lookup;
    expansion->user = user;
    expansion->failed = false;
    expansion->token_count = expansion->text_bytes = 0;
    spell(expand_list(expansion, tokenize(expansion, text)), false, result);
    bool expanded = !expansion->failed && !result->failed;
    free(expansion);
    return expanded;
}
