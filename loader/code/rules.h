/*
 * The PTX constructs that are newer than PTX 7.0, the version of CUDA 11.0, and what lowering does
 * with each. docs/internals/lowering.md shows how to add one.
 */
#ifndef CUDLI_CODE_RULES_H
#define CUDLI_CODE_RULES_H

#include "name_table.h"
#include "ptx_lexer.h"

enum cudli_rule_action {
    /* The construct has no older form, so code that uses it cannot be lowered below `since`. */
    CUDLI_RULE_REFUSE,
    /* Replaces the pattern's marked word by `text`. Later rules then see the result. */
    CUDLI_RULE_RESPELL,
    /* Removes the marked word, and the statement's last operand with it. */
    CUDLI_RULE_DROP_WITH_OPERAND,
    /* Removes the marked string from a .pragma, and the .pragma too if no string is left. */
    CUDLI_RULE_DROP_PRAGMA,
    /*
     * Replaces the whole statement by `text`, and no later rule applies. In `text`:
     *   $0 to $9  an operand; `a|b` counts as two
     *   $@        the statement's guard, such as `@!%p1`, if it has one
     *   $T        the statement's last modifier, which is its type
     *   $-        the token that the marked word matched
     *   $=        the whole statement without the marked word. For each digit N that follows, the
     *             temporary #N takes the place of operand N
     *   $a to $h  an element of the vector that a load or store moves
     *   $[        its address, without the closing bracket
     *   $V2, $V4  its opcode and modifiers, with .v2 or .v4 in place of the marked word
     *   #name     a temporary register, which `text` declares
     */
    CUDLI_RULE_REPLACE,
};

enum {
    CUDLI_REGISTER_PREDICATE = 1,
    CUDLI_REGISTER_NUMBERED = 2, /* `%p<3>` declares %p0 to %p2, and is listed as "%p" */
    CUDLI_REGISTER_DEPTH = 4,    /* times the depth of the block that declares it */
};

/* What a rule's condition can ask about, beside the statement itself. */
struct cudli_rule_context {
    struct cudli_code_target target;
    struct cudli_name_table registers; /* those in scope, with the flags above as their values */
};

struct cudli_rule {
    uint8_t since; /* the first PTX version that has the construct: 76 for 7.6 */
    uint8_t action;
    /*
     * Words, with spaces between them. The first matches the opcode, and each of the others must
     * match some token of the statement. A word lists alternatives, with commas between them, and
     * an alternative that ends in `*` matches any ending. A word that starts with `!` must match no
     * token. A word that starts with `-` is the marked word.
     */
    const char *pattern;
    const char *text;
    /* A further condition, for what a pattern cannot say. */
    bool (*when)(const struct cudli_ptx_statement *, const struct cudli_rule_context *);
    /* The driver's own version decides whether it takes the construct, whatever .version says. */
    bool by_driver;
};

enum {
    CUDLI_MAX_RULES = 128
};

/* In the order in which they apply. */
extern const struct cudli_rule cudli_rules[];
extern const size_t cudli_rule_count;

#endif
