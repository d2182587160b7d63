#include "rewrite.h"

enum {
    MAX_OPERANDS = 10,
    FILTERED_LETTERS = 9,
};

/* A statement taken apart: `@!%p1 lop3.or.b32 d|p, a` has a guard, a head and three operands. */
struct statement_parts {
    struct cudli_view guard;
    struct cudli_view head;
    struct cudli_view type;
    struct cudli_view operands[MAX_OPERANDS];
    size_t operand_count; /* above MAX_OPERANDS if they do not fit */
};

static struct cudli_view span(const char *start, const char *end)
{
    return (struct cudli_view){start, (size_t)(end - start)};
}

/* Patterns. A pointer to a word points into the pattern, and a space or a NUL ends the word. */

static const char *next_word(const char *word)
{
    word += strcspn(word, " ");
    return word + (*word == ' ');
}

static const char *first_alternative(const char *word)
{
    return word + (*word == '-' || *word == '!');
}

static bool word_matches(const char *word, struct cudli_view token)
{
    for (const char *at = first_alternative(word);; at++) {
        size_t same = 0;
        while (same < token.size && at[same] == token.data[same] && !strchr(", *", at[same]))
            same++;
        if (at[same] == '*' || (same == token.size && strchr(", ", at[same])))
            return true;
        at += strcspn(at, ", ");
        if (*at != ',')
            return false;
    }
}

/* The first token of `text` that the word matches, or an empty view. */
static struct cudli_view find_word(const char *word, struct cudli_view text)
{
    for (struct cudli_view token = cudli_ptx_token_at(text.data);
         token.data < text.data + text.size; token = cudli_ptx_token_after(token))
        if (word_matches(word, token))
            return token;
    return cudli_view_of("");
}

static const char *marked_word(const struct cudli_rule *rule)
{
    const char *word = rule->pattern;
    while (*word && *word != '-')
        word = next_word(word);
    return word;
}

/* Only the start of a token counts, so that an alternative such as `.L1::evict*` has a bit too. */
static uint64_t filter_bit(struct cudli_view token)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < token.size && i < FILTERED_LETTERS; i++)
        hash = hash * 31 + (unsigned char)token.data[i];
    return (uint64_t)1 << (hash * 0x9e3779b1U >> 26);
}

/* Numbers, commas and ordinary registers are in no pattern, and would only fill a filter up. */
static bool is_filtered(struct cudli_view token)
{
    char first = *token.data;
    return first == '%' ? token.size >= FILTERED_LETTERS
                        : first != ',' && (first < '0' || first > ';');
}

static uint64_t filter_of_word(const char *word)
{
    uint64_t bits = 0;
    for (const char *at = first_alternative(word);; at++) {
        struct cudli_view letters = {at, strcspn(at, ", *")};
        bool too_short = at[letters.size] == '*' && letters.size < FILTERED_LETTERS;
        bits |=
            too_short || *word == '!' || !is_filtered(letters) ? UINT64_MAX : filter_bit(letters);
        at += strcspn(at, ", ");
        if (*at != ',')
            return bits;
    }
}

struct cudli_rule_filter cudli_filter_of_rule(const struct cudli_rule *rule)
{
    const char *last = rule->pattern;
    while (*next_word(last))
        last = next_word(last);
    return (struct cudli_rule_filter){filter_of_word(rule->pattern), filter_of_word(last)};
}

struct cudli_rule_filter cudli_filter_of_statement(const struct cudli_ptx_statement *statement)
{
    struct cudli_rule_filter filter = {.opcode = filter_bit(statement->opcode)};
    for (struct cudli_view token = statement->opcode; token.data < cudli_ptx_end_of(statement);
         token = cudli_ptx_token_after(token))
        filter.last_word |= is_filtered(token) ? filter_bit(token) : 0;
    return filter;
}

bool cudli_rule_matches(const struct cudli_rule *rule, const struct cudli_ptx_statement *statement,
                        const struct cudli_rule_context *context)
{
    if (!word_matches(rule->pattern, statement->opcode))
        return false;
    struct cudli_view text = span(statement->opcode.data, cudli_ptx_end_of(statement));
    for (const char *word = next_word(rule->pattern); *word; word = next_word(word))
        if ((find_word(word, text).size > 0) == (*word == '!'))
            return false;
    return !rule->when || rule->when(statement, context);
}

/* Writing. */

/* As cudli_ptx_add_tokens(), with `spelling` in place of each token that `word` matches. */
static void add_respelled(struct cudli_bytes *out, struct cudli_view text, const char *word,
                          const char *spelling)
{
    const char *previous_end = text.data;
    for (struct cudli_view token = cudli_ptx_token_at(text.data);
         token.data < text.data + text.size; token = cudli_ptx_token_after(token)) {
        if (token.data > previous_end)
            cudli_bytes_add(out, cudli_view_of(" "));
        cudli_bytes_add(out, word_matches(word, token) ? cudli_view_of(spelling) : token);
        previous_end = token.data + token.size;
    }
}

void cudli_ptx_add_tokens(struct cudli_bytes *out, struct cudli_view text)
{
    add_respelled(out, text, "", "");
}

static struct statement_parts take_apart(const struct cudli_ptx_statement *statement)
{
    const char *end = cudli_ptx_end_of(statement);
    struct statement_parts parts = {.guard = span(statement->text.data, statement->opcode.data),
                                    .type = statement->opcode};
    struct cudli_view token = cudli_ptx_token_after(statement->opcode);
    for (; token.data < end && *token.data == '.'; token = cudli_ptx_token_after(token))
        parts.type = token;
    parts.head = span(statement->opcode.data, parts.type.data + parts.type.size);

    const char *start = NULL;
    for (int depth = 0; token.data < end && *token.data != ';';
         token = cudli_ptx_token_after(token)) {
        /* After the first operand, `|` joins two results. Elsewhere it is an operator. */
        if (depth == 0 &&
            (*token.data == ',' || (*token.data == '|' && parts.operand_count == 1))) {
            start = NULL;
            continue;
        }
        if (!start && ++parts.operand_count > MAX_OPERANDS)
            break;
        start = start ? start : token.data;
        depth += (strchr("[{(", *token.data) != NULL) - (strchr("]})", *token.data) != NULL);
        parts.operands[parts.operand_count - 1] = span(start, token.data + token.size);
    }
    return parts;
}

/* Appends the statement without the marked word. `temporaries` lists the operands to replace. */
static void add_statement(const struct cudli_rule *rule, const struct statement_parts *parts,
                          struct cudli_view temporaries, struct cudli_bytes *out)
{
    cudli_ptx_add_tokens(out, parts->guard);
    cudli_bytes_add(out, cudli_view_of(parts->guard.size ? " " : ""));
    add_respelled(out, parts->head, marked_word(rule), "");
    for (size_t i = 0; i < parts->operand_count; i++) {
        cudli_bytes_add(out, cudli_view_of(i ? ", " : " "));
        if (memchr(temporaries.data, (int)('0' + i), temporaries.size))
            cudli_bytes_print(out, "%%cudl_%zu", i);
        else
            cudli_ptx_add_tokens(out, parts->operands[i]);
    }
    cudli_bytes_add(out, cudli_view_of(";"));
}

/* Element `index` of the vector operand, `{a, b, c, d}`, of a load or a store. */
static struct cudli_view vector_element(const struct statement_parts *parts, int index)
{
    struct cudli_view vector = parts->operands[*parts->operands[0].data != '{'];
    const char *start = vector.data + 1;
    const char *end = vector.data + vector.size - 1;
    for (struct cudli_view token = cudli_ptx_token_at(start); token.data < end;
         token = cudli_ptx_token_after(token)) {
        if (*token.data == ',' && index-- == 0)
            end = token.data;
        else if (*token.data == ',')
            start = cudli_ptx_token_after(token).data;
    }
    return span(start, start < end && index <= 0 ? end : start);
}

/* What `$` and the character after it stand for, other than `$=`. */
static struct cudli_view named_part(const struct cudli_rule *rule,
                                    const struct statement_parts *parts, char name)
{
    if (name >= 'a' && name <= 'h')
        return vector_element(parts, name - 'a');
    if (name == '[') {
        struct cudli_view address = parts->operands[*parts->operands[0].data != '['];
        return span(address.data, address.data + address.size - 1);
    }
    if (name == '-')
        return find_word(marked_word(rule), parts->head);
    return name == '@' ? parts->guard : name == 'T' ? parts->type : parts->operands[name - '0'];
}

static void add_replacement(const struct cudli_rule *rule, const struct statement_parts *parts,
                            struct cudli_bytes *out)
{
    for (const char *at = rule->text; *at;) {
        size_t plain = strcspn(at, "$#");
        cudli_bytes_add(out, (struct cudli_view){at, plain});
        at += plain;
        if (*at == '#') {
            cudli_bytes_add(out, cudli_view_of("%cudl_"));
            at++;
        } else if (*at == '$' && at[1] == '=') {
            struct cudli_view temporaries = {at + 2, strspn(at + 2, "0123456789")};
            add_statement(rule, parts, temporaries, out);
            at += 2 + temporaries.size;
        } else if (*at == '$' && at[1] == 'V') {
            char vector[] = {'.', 'v', at[2], '\0'};
            add_respelled(out, parts->head, marked_word(rule), vector);
            at += 3;
        } else if (*at == '$') {
            cudli_ptx_add_tokens(out, named_part(rule, parts, at[1]));
            at += 2;
        }
    }
}

static bool has_operands_for(const struct cudli_rule *rule, const struct statement_parts *parts)
{
    for (const char *at = rule->text; at && (at = strchr(at, '$')); at++)
        if ((at[1] >= '0' && at[1] <= '9' && (size_t)(at[1] - '0') >= parts->operand_count) ||
            (at[1] == '[' && parts->operand_count != 2))
            return false;
    return parts->operand_count > 0 && parts->operand_count <= MAX_OPERANDS;
}

static void drop_marked_operands(const struct cudli_rule *rule, struct statement_parts *parts)
{
    size_t kept = 0;
    for (size_t i = 0; i < parts->operand_count; i++)
        if (!word_matches(marked_word(rule), parts->operands[i]))
            parts->operands[kept++] = parts->operands[i];
    parts->operand_count = kept;
}

void cudli_rule_apply(const struct cudli_rule *rule, const struct cudli_ptx_statement *statement,
                      struct cudli_bytes *out)
{
    struct statement_parts parts = take_apart(statement);
    if (rule->action == CUDLI_RULE_RESPELL) {
        add_respelled(out, statement->text, marked_word(rule), rule->text);
    } else if (!has_operands_for(rule, &parts)) {
        cudli_ptx_add_tokens(out, statement->text);
    } else if (rule->action == CUDLI_RULE_REPLACE) {
        add_replacement(rule, &parts, out);
    } else {
        if (rule->action == CUDLI_RULE_DROP_PRAGMA)
            drop_marked_operands(rule, &parts);
        else
            parts.operand_count--;
        if (parts.operand_count > 0)
            add_statement(rule, &parts, cudli_view_of(""), out);
    }
}
