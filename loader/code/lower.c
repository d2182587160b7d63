#include "lower.h"

#include "arch/targets.h"
#include "base/settings.h"
#include "rewrite.h"

#include <stdio.h>

/* One pass over PTX, which either lowers it or only looks for constructs that are too new. */
struct lowering {
    const char *ptx;
    struct cudli_bytes *out; /* NULL when only looking */
    const char *copied;      /* `out` holds the text up to here */
    struct cudli_rule_context context;
    bool tracks_registers;
    size_t depth; /* of blocks */

    const struct cudli_rule *rules[CUDLI_MAX_RULES]; /* those that apply at this version */
    struct cudli_rule_filter filters[CUDLI_MAX_RULES];
    size_t rule_count;
    struct cudli_bytes drafts[2]; /* a statement after one rule, and after the next */

    int needed; /* the highest PTX version that a refused statement needs, or 0 */
    struct cudli_ptx_statement refused;
};

static void use_rule(struct lowering *pass, const struct cudli_rule *rule)
{
    pass->rules[pass->rule_count] = rule;
    pass->filters[pass->rule_count++] = cudli_filter_of_rule(rule);
}

/* Only the rule for cp.async asks for a register's type, and few programs have that instruction. */
static void track_registers(struct lowering *pass, const struct cudli_ptx_statement *statement)
{
    struct cudli_name_table *registers = &pass->context.registers;
    if (statement->kind == CUDLI_PTX_BLOCK_START) {
        pass->depth++;
    } else if (statement->kind == CUDLI_PTX_BLOCK_END && pass->depth > 0) {
        pass->depth--;
        while (registers->count &&
               registers->names[registers->count - 1].value / CUDLI_REGISTER_DEPTH > pass->depth)
            cudli_name_table_pop(registers);
    } else if (statement->kind == CUDLI_PTX_DIRECTIVE) {
        /* A function's heading can declare registers too, which belong to its body. */
        size_t depth = pass->depth ? pass->depth : 1;
        bool is_register = false;
        bool is_predicate = false;
        for (struct cudli_view token = statement->opcode; token.data < cudli_ptx_end_of(statement);
             token = cudli_ptx_token_after(token)) {
            if (cudli_ptx_token_is(token, ".reg") || cudli_ptx_token_is(token, ".param")) {
                is_register = token.data[1] == 'r';
                is_predicate = false;
            }
            is_predicate |= cudli_ptx_token_is(token, ".pred");
            if (!is_register || !cudli_ptx_is_name(token))
                continue;
            size_t flags = is_predicate ? CUDLI_REGISTER_PREDICATE : 0;
            flags |= *cudli_ptx_token_after(token).data == '<' ? CUDLI_REGISTER_NUMBERED : 0;
            cudli_name_table_add(registers, token, depth * CUDLI_REGISTER_DEPTH + flags);
        }
    }
}

/* Puts `text` in the place of `old`, followed by the line ends that `old` had within it. */
static void substitute(struct lowering *pass, struct cudli_view old, struct cudli_view text)
{
    cudli_bytes_add(pass->out,
                    (struct cudli_view){pass->copied, (size_t)(old.data - pass->copied)});
    cudli_bytes_add(pass->out, text);
    for (size_t i = 0; i < old.size; i++)
        if (old.data[i] == '\n')
            cudli_bytes_add(pass->out, cudli_view_of("\n"));
    pass->copied = old.data + old.size;
}

static void lower_statement(struct lowering *pass, const struct cudli_ptx_statement *original)
{
    struct cudli_ptx_statement statement = *original;
    struct cudli_rule_filter filter = cudli_filter_of_statement(&statement);
    struct cudli_bytes *draft = NULL;
    for (size_t i = 0; i < pass->rule_count; i++) {
        if (!(pass->filters[i].opcode & filter.opcode) ||
            !(pass->filters[i].last_word & filter.last_word))
            continue;
        const struct cudli_rule *rule = pass->rules[i];
        if (!cudli_rule_matches(rule, &statement, &pass->context))
            continue;
        if (rule->action == CUDLI_RULE_REFUSE || !pass->out) {
            pass->refused = rule->since > pass->needed ? *original : pass->refused;
            pass->needed = rule->since > pass->needed ? rule->since : pass->needed;
            continue;
        }
        draft = &pass->drafts[draft == pass->drafts];
        draft->size = 0;
        cudli_rule_apply(rule, &statement, draft);
        if (rule->action == CUDLI_RULE_REPLACE || draft->size == 0)
            break;
        statement = cudli_ptx_statement_at(draft->data);
        filter = cudli_filter_of_statement(&statement);
    }
    if (draft)
        substitute(pass, original->text, cudli_bytes_view(draft));
}

/* Returns false if memory ran out. */
static bool run_pass(struct lowering *pass, const struct cudli_ptx_header *header)
{
    pass->context.target = header->target;
    pass->tracks_registers = strstr(pass->ptx, ".async") != NULL;
    struct cudli_ptx_statement statement =
        cudli_ptx_statement_at(header->version_token.data + header->version_token.size);
    /* The first statement is .target, which the caller has dealt with. */
    while ((statement = cudli_ptx_statement_at(cudli_ptx_end_of(&statement))).kind !=
           CUDLI_PTX_END) {
        if (pass->tracks_registers)
            track_registers(pass, &statement);
        if (statement.kind == CUDLI_PTX_INSTRUCTION ||
            (statement.kind == CUDLI_PTX_DIRECTIVE &&
             !cudli_ptx_token_is(statement.opcode, ".section")))
            lower_statement(pass, &statement);
    }
    bool failed =
        pass->context.registers.failed || pass->drafts[0].failed || pass->drafts[1].failed;
    cudli_name_table_free(&pass->context.registers);
    cudli_bytes_free(&pass->drafts[0]);
    cudli_bytes_free(&pass->drafts[1]);
    return !failed;
}

static cudl_status fail_construct(const struct lowering *pass, cudl_status status)
{
    enum {
        LONGEST_QUOTE = 120
    };
    struct cudli_view text = pass->refused.text;
    size_t line = cudli_ptx_line_of(pass->ptx, text.data);
    struct cudli_bytes words = {0};
    cudli_ptx_add_owner(&words, pass->ptx, line);
    if (pass->needed == 81 && pass->refused.kind == CUDLI_PTX_DIRECTIVE) {
        cudli_bytes_print(&words, " has more than 4352 bytes of parameters");
    } else {
        bool cut = text.size > LONGEST_QUOTE;
        cudli_bytes_print(&words, " uses `");
        text.size = cut ? LONGEST_QUOTE : text.size - (text.data[text.size - 1] == ';');
        cudli_ptx_add_tokens(&words, text);
        cudli_bytes_print(&words, "%s`", cut ? "..." : "");
    }
    cudli_set_error("%s (line %zu of the PTX), which needs PTX %d.%d, of CUDA %d.%d.",
                    cudli_bytes_view(&words).data, line, pass->needed / 10, pass->needed % 10,
                    CUDLI_VERSION_PARTS(cudli_cuda_of_ptx(pass->needed)));
    cudli_bytes_free(&words);
    return status;
}

static cudl_status fail_lowering_memory(void)
{
    return cudli_fail(CUDL_ERROR_OUT_OF_MEMORY, "the host has no room to lower the PTX.");
}

cudl_status cudli_ptx_lower(const char *ptx, int version, int architecture, struct cudli_bytes *out)
{
    struct cudli_ptx_header header;
    if (!cudli_ptx_read_header(ptx, &header))
        return cudli_ptx_fail_header();
    struct lowering pass = {.ptx = ptx, .out = out, .copied = ptx};
    for (size_t i = 0; i < cudli_rule_count; i++)
        if (cudli_rules[i].since > version)
            use_rule(&pass, &cudli_rules[i]);

    /* Room is taken once, since doubling the block would hold twice the text. */
    size_t size = strlen(ptx);
    size_t start = out->size;
    if (cudli_bytes_extend(out, size + size / 4))
        out->size = start;

    char word[32];
    snprintf(word, sizeof word, "%d.%d", version / 10, version % 10);
    substitute(&pass, header.version_token, cudli_view_of(word));
    snprintf(word, sizeof word, "sm_%d", architecture);
    if (architecture != header.target.architecture)
        substitute(&pass, header.target_token, cudli_view_of(word));
    bool finished = run_pass(&pass, &header);
    substitute(&pass, (struct cudli_view){ptx + size, 0}, cudli_view_of(""));
    if (!finished || out->failed)
        return fail_lowering_memory();
    return pass.needed ? fail_construct(&pass, CUDL_ERROR_UNSUPPORTED_PTX_VERSION) : CUDL_SUCCESS;
}

cudl_status cudli_ptx_check(const char *ptx, int release)
{
    struct cudli_ptx_header header;
    if (!cudli_ptx_read_header(ptx, &header))
        return cudli_ptx_fail_header();
    int newest = cudli_ptx_of_cuda(release);
    struct lowering pass = {.ptx = ptx};
    for (size_t i = 0; i < cudli_rule_count; i++) {
        const struct cudli_rule *rule = &cudli_rules[i];
        bool ignored = rule->action == CUDLI_RULE_DROP_PRAGMA && rule->since > newest;
        if (rule->since > (rule->by_driver ? newest : header.version) && !ignored)
            use_rule(&pass, rule);
    }
    if (!run_pass(&pass, &header))
        return fail_lowering_memory();
    return pass.needed ? fail_construct(&pass, CUDL_ERROR_INVALID_PTX) : CUDL_SUCCESS;
}
