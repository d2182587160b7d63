/* Cuts PTX into words and marks. */
#ifndef SIM_PTX_TOKENS_H
#define SIM_PTX_TOKENS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The token at hand, in text that a NUL ends. At the end its length is 0. */
struct sim_token {
    const char *text;
    size_t length;
    int line;
};

void sim_token_next(struct sim_token *token);
bool sim_token_is(const struct sim_token *token, const char *word);
/* Moves on if the token is `word`. */
bool sim_token_take(struct sim_token *token, const char *word);
/* Moves on if the token is a whole number, and gives it. Otherwise gives 0. */
uint64_t sim_token_number(struct sim_token *token);
void sim_token_skip_line(struct sim_token *token);
bool sim_token_is_instruction(const struct sim_token *token);
/* The bytes in a type such as .u32, or 0 if it is none. */
size_t sim_token_type_size(const struct sim_token *token);

#endif
