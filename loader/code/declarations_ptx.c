/* Reads what PTX declares. Instructions matter only for the barriers and variables that they name.
 */
#include "declarations.h"

#include "name_table.h"
#include "ptx_variable.h"

#include <stdlib.h>

struct ptx_reader {
    const char *ptx;
    struct cudli_declarations *declarations;
    int target;
    size_t function; /* the one whose heading was read last, counted from 1 */
    size_t depth;    /* of blocks */
    /*
     * Symbols whose uses matter, with their places in `declarations`: those that are only declared,
     * and the module's shared variables, which count towards each kernel that uses them.
     */
    struct cudli_name_table watched;
    struct cudli_name_table counted; /* the shared variables that this function has used */
};

static cudl_status fail_near(const struct ptx_reader *reader, struct cudli_view token)
{
    size_t line = cudli_ptx_line_of(reader->ptx, token.data);
    if (!token.size)
        return cudli_fail(CUDL_ERROR_INVALID_PTX, "the PTX is cut short at line %zu.", line);
    return cudli_fail(CUDL_ERROR_INVALID_PTX,
                      "the PTX has a syntax error at line %zu, near '%.*s'.", line,
                      (int)(token.size < 60 ? token.size : 60), token.data);
}

static struct cudli_symbol *current_function(const struct ptx_reader *reader)
{
    return &reader->declarations->symbols[reader->function - 1];
}

static void note_uses(struct ptx_reader *reader, struct cudli_view token, const char *end)
{
    for (; reader->watched.count && token.data < end; token = cudli_ptx_token_after(token)) {
        const struct cudli_name *found =
            cudli_ptx_is_name(token) ? cudli_name_table_find(&reader->watched, token) : NULL;
        if (!found)
            continue;
        struct cudli_symbol *symbol = &reader->declarations->symbols[found->value];
        symbol->unused = false;
        if (symbol->kind == CUDLI_SYMBOL_SHARED_VARIABLE && reader->depth > 0 &&
            !cudli_name_table_find(&reader->counted, token)) {
            cudli_name_table_add(&reader->counted, token, 0);
            struct cudli_ptx_variable variable = {.alignment = 1, .bytes = symbol->bytes};
            cudli_ptx_place(&variable, &current_function(reader)->shared_bytes);
        }
    }
}

static void watch_last_symbol(struct ptx_reader *reader, struct cudli_view name)
{
    size_t index = reader->declarations->count - 1;
    reader->declarations->symbols[index].unused = !reader->declarations->symbols[index].defined;
    cudli_name_table_add(&reader->watched, name, index);
}

/* The bits of a literal. An address comes out as 0. */
static uint64_t literal_bits(const char *text, const struct cudli_ptx_variable *variable)
{
    if (text[0] == '0' && text[1] && strchr("fFdD", text[1]))
        return strtoull(text + 2, NULL, 16);
    if (!variable->floating)
        return strtoull(text, NULL, 0);
    double wide = strtod(text, NULL);
    float narrow = (float)wide;
    return variable->element_bytes == 8 ? cudli_number_get((const char *)&wide, 8)
                                        : cudli_number_get((const char *)&narrow, 4);
}

/* Reads from after `=`, and leaves `*token` at the end of the values. */
static cudl_status read_initial_values(struct ptx_reader *reader, struct cudli_view *token,
                                       const struct cudli_ptx_variable *variable,
                                       struct cudli_symbol *symbol)
{
    struct cudli_bytes values = {0};
    size_t depth = 0;
    for (bool expects_value = true; token->size && *token->data != ';';
         *token = cudli_ptx_token_after(*token)) {
        char first = *token->data;
        if (first == ',' && depth == 0)
            break;
        depth += (size_t)((first == '{') - (first == '}'));
        if (first == ',' || first == '{') {
            expects_value = true;
        } else if (expects_value && first != '}') {
            expects_value = false;
            char value[16] = {0};
            cudli_number_put(value, 8, literal_bits(token->data, variable));
            size_t size = variable->element_bytes < 16 ? variable->element_bytes : 16;
            cudli_bytes_add(&values, (struct cudli_view){value, size});
        }
    }
    symbol->initial = values.data;
    symbol->initial_bytes = values.size;
    symbol->bytes = symbol->bytes ? symbol->bytes : values.size;
    if (values.failed)
        return cudli_declarations_fail_memory();
    return values.size <= symbol->bytes ? CUDL_SUCCESS : fail_near(reader, variable->name);
}

/* `linkage` holds what the statement says of all its variables, such as `.visible .const`. */
static cudl_status add_ptx_variable(struct ptx_reader *reader, struct cudli_view *token,
                                    const struct cudli_ptx_variable *variable,
                                    const struct cudli_symbol *linkage)
{
    struct cudli_symbol *symbol =
        cudli_declarations_add(reader->declarations, linkage->kind, variable->name);
    if (!symbol)
        return cudli_declarations_fail_memory();
    symbol->defined = linkage->defined;
    symbol->exported = linkage->exported;
    symbol->constant = linkage->constant;
    symbol->managed = variable->managed;
    symbol->bytes = variable->bytes;
    if (!symbol->defined || symbol->kind == CUDLI_SYMBOL_SHARED_VARIABLE)
        watch_last_symbol(reader, variable->name);
    if (!cudli_ptx_take(token, "="))
        return CUDL_SUCCESS;
    struct cudli_view first = *token;
    CUDLI_RETURN_ON_ERROR(read_initial_values(reader, token, variable, symbol));
    note_uses(reader, first, token->data);
    return CUDL_SUCCESS;
}

/* One statement can declare several variables, as in `.global .u32 a, b[4];`. */
static cudl_status read_ptx_variables(struct ptx_reader *reader, struct cudli_view token,
                                      struct cudli_symbol *linkage)
{
    bool shared = cudli_ptx_token_is(token, ".shared");
    linkage->kind = shared ? CUDLI_SYMBOL_SHARED_VARIABLE : CUDLI_SYMBOL_VARIABLE;
    linkage->constant = cudli_ptx_token_is(token, ".const");
    struct cudli_ptx_variable variable;
    for (bool valid = cudli_ptx_read_variable(&token, &variable); valid;
         valid = cudli_ptx_read_next_variable(&token, &variable)) {
        CUDLI_RETURN_ON_ERROR(add_ptx_variable(reader, &token, &variable, linkage));
        if (*token.data == ';')
            return CUDL_SUCCESS;
        if (!cudli_ptx_take(&token, ","))
            break;
    }
    return fail_near(reader, token);
}

static cudl_status read_ptx_parameters(const struct ptx_reader *reader, struct cudli_view *token,
                                       struct cudli_symbol *kernel)
{
    struct cudli_bytes list = {0};
    bool valid = true;
    while (valid && !cudli_ptx_take(token, ")")) {
        struct cudli_ptx_variable variable;
        valid = (list.size == 0 || cudli_ptx_take(token, ",")) && cudli_ptx_take(token, ".param") &&
                cudli_ptx_read_variable(token, &variable);
        if (!valid)
            break;
        struct cudli_parameter parameter = {cudli_ptx_place(&variable, &kernel->bytes),
                                            variable.bytes};
        cudli_bytes_add(&list, (struct cudli_view){(const char *)&parameter, sizeof parameter});
    }
    kernel->parameters = (struct cudli_parameter *)list.data;
    kernel->parameter_count = list.size / sizeof(struct cudli_parameter);
    if (list.failed)
        return cudli_declarations_fail_memory();
    return valid ? CUDL_SUCCESS : fail_near(reader, *token);
}

static cudl_dim3 read_ptx_shape(struct cudli_view *token)
{
    cudl_dim3 shape = {.x = (unsigned)cudli_ptx_take_number(token)};
    shape.y = cudli_ptx_take(token, ",") ? (unsigned)cudli_ptx_take_number(token) : 1;
    shape.z = cudli_ptx_take(token, ",") ? (unsigned)cudli_ptx_take_number(token) : 1;
    return shape;
}

/* Reads the directives between a function's parameters and its body. */
static void read_tuning_directives(struct cudli_view token, const char *end,
                                   struct cudli_symbol *function)
{
    while (token.data < end) {
        if (cudli_ptx_take(&token, ".maxntid")) {
            cudl_dim3 shape = read_ptx_shape(&token);
            function->max_threads = shape.x * shape.y * shape.z;
        } else if (cudli_ptx_take(&token, ".reqntid")) {
            function->block = read_ptx_shape(&token);
        } else if (cudli_ptx_take(&token, ".reqnctapercluster")) {
            function->cluster = read_ptx_shape(&token);
        } else if (cudli_ptx_take(&token, ".maxclusterrank")) {
            function->max_cluster = (unsigned)cudli_ptx_take_number(&token);
        } else if (cudli_ptx_take(&token, ".maxnreg")) {
            function->max_registers = (int)cudli_ptx_take_number(&token);
        } else {
            function->needs_cluster |= cudli_ptx_token_is(token, ".explicitcluster");
            token = cudli_ptx_token_after(token);
        }
    }
}

/* `token` is .entry or .func. */
static cudl_status read_ptx_heading(struct ptx_reader *reader, struct cudli_view token,
                                    const char *end, bool exported)
{
    bool is_kernel = cudli_ptx_token_is(token, ".entry");
    struct cudli_view name = cudli_ptx_function_name(token, end);
    if (name.data >= end || !cudli_ptx_is_name(name))
        return fail_near(reader, name);
    struct cudli_symbol *function = cudli_declarations_add(
        reader->declarations, is_kernel ? CUDLI_SYMBOL_KERNEL : CUDLI_SYMBOL_DEVICE_FUNCTION, name);
    if (!function)
        return cudli_declarations_fail_memory();
    function->target = reader->target;
    function->exported = exported;
    function->defined = end[-1] != ';';
    token = cudli_ptx_token_after(name);
    if (is_kernel && cudli_ptx_take(&token, "("))
        CUDLI_RETURN_ON_ERROR(read_ptx_parameters(reader, &token, function));
    read_tuning_directives(token, end, function);
    if (function->defined)
        reader->function = reader->declarations->count;
    else
        watch_last_symbol(reader, name);
    return CUDL_SUCCESS;
}

/* A directive that this reader does not know is passed over, since newer PTX adds some. */
static cudl_status read_module_directive(struct ptx_reader *reader,
                                         const struct cudli_ptx_statement *statement)
{
    const char *end = cudli_ptx_end_of(statement);
    struct cudli_view token = statement->opcode;
    if (reader->function) {
        read_tuning_directives(token, end, current_function(reader));
        return CUDL_SUCCESS;
    }
    if (cudli_ptx_token_is(token, ".section"))
        return end[-1] == '}' ? CUDL_SUCCESS : fail_near(reader, cudli_ptx_token_at(end));
    struct cudli_symbol linkage = {.defined = true};
    for (; token.data < end; token = cudli_ptx_token_after(token)) {
        linkage.defined &= !cudli_ptx_token_is(token, ".extern");
        linkage.exported |= cudli_ptx_token_is(token, ".visible");
        if (cudli_ptx_token_is(token, ".entry") || cudli_ptx_token_is(token, ".func"))
            return read_ptx_heading(reader, token, end, linkage.exported);
        if (cudli_ptx_token_is(token, ".global") || cudli_ptx_token_is(token, ".const") ||
            cudli_ptx_token_is(token, ".shared"))
            return read_ptx_variables(reader, token, &linkage);
    }
    return CUDL_SUCCESS;
}

static cudl_status read_body_statement(struct ptx_reader *reader,
                                       const struct cudli_ptx_statement *statement)
{
    struct cudli_symbol *function = current_function(reader);
    struct cudli_view token = statement->opcode;
    bool shared = cudli_ptx_token_is(token, ".shared");
    if (shared || cudli_ptx_token_is(token, ".local")) {
        struct cudli_ptx_variable variable;
        bool valid = cudli_ptx_read_variable(&token, &variable);
        for (; valid; valid = cudli_ptx_read_next_variable(&token, &variable)) {
            cudli_ptx_place(&variable, shared ? &function->shared_bytes : &function->local_bytes);
            if (!cudli_ptx_take(&token, ","))
                break;
        }
        return valid ? CUDL_SUCCESS : fail_near(reader, token);
    }
    if ((cudli_ptx_take(&token, "bar") || cudli_ptx_take(&token, "barrier")) &&
        !cudli_ptx_token_is(token, ".warp") && !cudli_ptx_token_is(token, ".cluster")) {
        while (*token.data == '.')
            token = cudli_ptx_token_after(token);
        int used = (int)(cudli_ptx_take_number(&token) % 16) + 1;
        function->barriers = used > function->barriers ? used : function->barriers;
    }
    note_uses(reader, token, cudli_ptx_end_of(statement));
    return CUDL_SUCCESS;
}

static cudl_status read_ptx_statement(struct ptx_reader *reader,
                                      const struct cudli_ptx_statement *statement)
{
    if (statement->kind == CUDLI_PTX_BLOCK_START && reader->function) {
        reader->depth++;
    } else if (statement->kind == CUDLI_PTX_BLOCK_END && reader->depth > 0) {
        if (--reader->depth == 0)
            reader->function = 0;
        while (reader->depth == 0 && reader->counted.count)
            cudli_name_table_pop(&reader->counted);
    } else if (reader->depth > 0) {
        return read_body_statement(reader, statement);
    } else if (statement->kind == CUDLI_PTX_DIRECTIVE) {
        return read_module_directive(reader, statement);
    } else {
        return fail_near(reader, statement->opcode);
    }
    return CUDL_SUCCESS;
}

static cudl_status read_ptx_module(struct ptx_reader *reader)
{
    struct cudli_ptx_statement statement = cudli_ptx_statement_at(reader->ptx);
    for (; statement.kind != CUDLI_PTX_END;
         statement = cudli_ptx_statement_at(cudli_ptx_end_of(&statement)))
        CUDLI_RETURN_ON_ERROR(read_ptx_statement(reader, &statement));
    if (reader->watched.failed || reader->counted.failed)
        return cudli_declarations_fail_memory();
    return reader->function ? fail_near(reader, statement.text) : CUDL_SUCCESS;
}

cudl_status cudli_declarations_read_ptx(const char *ptx, struct cudli_declarations *declarations)
{
    struct cudli_ptx_header header;
    if (!cudli_ptx_read_header(ptx, &header))
        return cudli_ptx_fail_header();
    struct ptx_reader reader = {
        .ptx = ptx, .declarations = declarations, .target = header.target.architecture};
    cudl_status status = read_ptx_module(&reader);
    cudli_name_table_free(&reader.watched);
    cudli_name_table_free(&reader.counted);
    return status;
}
