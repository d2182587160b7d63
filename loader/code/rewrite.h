/* Matches one PTX statement against one rule of rules.c, and applies the rule. */
#ifndef CUDLI_CODE_REWRITE_H
#define CUDLI_CODE_REWRITE_H

#include "rules.h"

/*
 * Nearly all statements match no rule, so a quick test comes first. A filter has one bit set for
 * each token of a statement, or for each alternative of a pattern's word, chosen by the first
 * characters. A rule can match only if both of its filters share a bit with the statement's.
 */
struct cudli_rule_filter {
    uint64_t opcode;
    uint64_t last_word;
};

struct cudli_rule_filter cudli_filter_of_rule(const struct cudli_rule *rule);
struct cudli_rule_filter cudli_filter_of_statement(const struct cudli_ptx_statement *statement);

bool cudli_rule_matches(const struct cudli_rule *rule, const struct cudli_ptx_statement *statement,
                        const struct cudli_rule_context *context);

/*
 * Appends what the rule makes of a statement that it matches, on one line. A statement with too few
 * operands is appended as it is, for the assembler to report.
 */
void cudli_rule_apply(const struct cudli_rule *rule, const struct cudli_ptx_statement *statement,
                      struct cudli_bytes *out);

/* Appends the tokens of `text` on one line, without comments. */
void cudli_ptx_add_tokens(struct cudli_bytes *out, struct cudli_view text);

#endif
