#include "ptx_variable.h"

#include <stdlib.h>

/* The bytes in a type such as .u32 or .f16x2, or 0 if the token is no type. */
static size_t type_bytes(struct cudli_view token)
{
    if (cudli_ptx_token_is(token, ".texref") || cudli_ptx_token_is(token, ".surfref") ||
        cudli_ptx_token_is(token, ".samplerref"))
        return 8;
    if (token.size < 3 || !strchr("bsuf", token.data[1]))
        return 0;
    char *end;
    size_t bits = strtoul(token.data + 2, &end, 10);
    return bits <= 128 ? bits / 8 * (*end == 'x' ? 2 : 1) : 0;
}

static void read_qualifiers(struct cudli_view *token, struct cudli_ptx_variable *variable)
{
    bool pointer = false; /* after .ptr, an alignment describes what the parameter points to */
    for (size_t depth = 0; *token->data == '.' || *token->data == '(' || (depth && token->size);) {
        if (cudli_ptx_take(token, ".align")) {
            uint64_t alignment = cudli_ptx_take_number(token);
            variable->alignment = pointer ? variable->alignment : (size_t)alignment;
            continue;
        }
        if (*token->data == ';')
            break;
        depth += (size_t)((*token->data == '(') - (*token->data == ')'));
        pointer |= cudli_ptx_token_is(*token, ".ptr");
        variable->managed |= cudli_ptx_token_is(*token, ".managed");
        if (token->size == 3 && token->data[1] == 'v' && strchr("248", token->data[2]))
            variable->lanes = (size_t)(token->data[2] - '0');
        if (*token->data == '.' && type_bytes(*token)) {
            variable->element_bytes = type_bytes(*token);
            variable->floating = token->data[1] == 'f';
        }
        *token = cudli_ptx_token_after(*token);
    }
    if (!variable->alignment)
        variable->alignment = variable->element_bytes * variable->lanes;
}

bool cudli_ptx_read_variable(struct cudli_view *token, struct cudli_ptx_variable *variable)
{
    *variable = (struct cudli_ptx_variable){.lanes = 1};
    read_qualifiers(token, variable);
    return cudli_ptx_read_next_variable(token, variable);
}

bool cudli_ptx_read_next_variable(struct cudli_view *token, struct cudli_ptx_variable *variable)
{
    variable->bytes = variable->element_bytes * variable->lanes;
    if (!variable->bytes || variable->alignment > CUDLI_VARIABLE_LIMIT ||
        !cudli_ptx_is_name(*token))
        return false;
    variable->name = *token;
    *token = cudli_ptx_token_after(*token);
    while (cudli_ptx_take(token, "["))
        if (__builtin_mul_overflow(variable->bytes, cudli_ptx_take_number(token),
                                   &variable->bytes) ||
            variable->bytes > CUDLI_VARIABLE_LIMIT || !cudli_ptx_take(token, "]"))
            return false;
    return true;
}

size_t cudli_ptx_place(const struct cudli_ptx_variable *variable, size_t *end)
{
    size_t offset = (*end + variable->alignment - 1) / variable->alignment * variable->alignment;
    *end = offset + variable->bytes;
    *end = *end < CUDLI_VARIABLE_LIMIT ? *end : CUDLI_VARIABLE_LIMIT;
    return offset;
}
