/* Cuts PTX into tokens and statements. All text here ends in a NUL. */
#ifndef CUDLI_CODE_PTX_LEXER_H
#define CUDLI_CODE_PTX_LEXER_H

#include "base/bytes.h"
#include "target.h"

#include <string.h>

/*
 * The first token at or after `text`, past white space and comments. A token is a name, a number, a
 * string, a dotted word or one other character, so `ld.shared::cta.u32` is three tokens: `ld`,
 * `.shared::cta` and `.u32`. At the end of the text the token is empty.
 */
struct cudli_view cudli_ptx_token_at(const char *text);

static inline struct cudli_view cudli_ptx_token_after(struct cudli_view token)
{
    return cudli_ptx_token_at(token.data + token.size);
}

bool cudli_ptx_token_is(struct cudli_view token, const char *word);

/* Moves `token` on, and returns true, if it is `word`. */
bool cudli_ptx_take(struct cudli_view *token, const char *word);

/* Moves `token` on, and returns its value, if it is a whole number. Otherwise returns 0. */
uint64_t cudli_ptx_take_number(struct cudli_view *token);

/* Whether the token can name a function, a variable or a register. */
bool cudli_ptx_is_name(struct cudli_view token);

/* The line of `ptx`, counted from 1, on which `place` lies. */
size_t cudli_ptx_line_of(const char *ptx, const char *place);

enum cudli_ptx_statement_kind {
    CUDLI_PTX_END,
    CUDLI_PTX_BLOCK_START,
    CUDLI_PTX_BLOCK_END,
    CUDLI_PTX_INSTRUCTION,
    CUDLI_PTX_DIRECTIVE, /* also a declaration, a function's heading, or a whole .section */
};

struct cudli_ptx_statement {
    enum cudli_ptx_statement_kind kind;
    struct cudli_view text;   /* from the first token to the last, with any semicolon */
    struct cudli_view opcode; /* the first token, or the one after a guard such as `@!%p1` */
};

/* The first statement at or after `text`. Labels are passed over. Any text gives some statement. */
struct cudli_ptx_statement cudli_ptx_statement_at(const char *text);

static inline const char *cudli_ptx_end_of(const struct cudli_ptx_statement *statement)
{
    return statement->text.data + statement->text.size;
}

/* The name in the heading that goes from `keyword` (.entry or .func) to `end`, if it is valid. */
struct cudli_view cudli_ptx_function_name(struct cudli_view keyword, const char *end);

/* The .version and .target directives, which open every PTX file. */
struct cudli_ptx_header {
    int version; /* 84 for PTX 8.4 */
    struct cudli_code_target target;
    struct cudli_view version_token;
    struct cudli_view target_token;
};

/* Returns false if the text does not start with the two directives. Sets no message. */
bool cudli_ptx_read_header(const char *ptx, struct cudli_ptx_header *header);

/* Fails with CUDL_ERROR_INVALID_PTX, for text that cudli_ptx_read_header() refused. */
cudl_status cudli_ptx_fail_header(void);

/*
 * Appends PTX as a user saved it, in the form that NVIDIA's assemblers take: as cudli_text_add()
 * does, and with `?` for each byte outside ASCII, which they refuse even in a comment.
 */
bool cudli_ptx_add_text(struct cudli_bytes *ptx, struct cudli_view raw);

#endif
