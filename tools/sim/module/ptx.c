/* Reads what PTX declares. Of an instruction it checks the name alone. */
#include "code.h"
#include "ptx_tokens.h"

#include <ctype.h>

struct sim_ptx {
    struct sim_token token;
    struct sim_jit *jit;
    struct sim_image *image;
    size_t first_symbol;
    int target;
    bool wrong; /* an error is logged; reading went on to find more */
};

struct sim_declaration {
    struct sim_token name;
    size_t element;
    size_t alignment;
    size_t bytes;
    bool managed;
    bool floating;
};

/* What a kernel is taken to use, since only a compiler could tell. */
enum {
    REGISTERS = 16
};

static cudl_status reject(struct sim_ptx *ptx, const char *problem)
{
    sim_log(&ptx->jit->error, "ptxas application ptx input, line %d; error   : %s '%.*s'",
            ptx->token.line, problem, (int)ptx->token.length, ptx->token.text);
    ptx->wrong = true;
    return CUDL_ERROR_INVALID_PTX;
}

static cudl_status expect(struct sim_ptx *ptx, const char *word)
{
    return sim_token_take(&ptx->token, word) ? CUDL_SUCCESS
                                             : reject(ptx, "Parsing error: syntax error near");
}

static cudl_status skip_past(struct sim_ptx *ptx, const char *word)
{
    while (ptx->token.length && !sim_token_is(&ptx->token, word))
        sim_token_next(&ptx->token);
    return expect(ptx, word);
}

static cudl_status read_name(struct sim_ptx *ptx, struct sim_token *name)
{
    *name = ptx->token;
    if (!name->length || !(isalpha((unsigned char)*name->text) || strchr("_$%", *name->text)))
        return expect(ptx, "a name");
    sim_token_next(&ptx->token);
    return CUDL_SUCCESS;
}

/* Reads from after the state space, up to any initial value. */
static cudl_status read_declaration(struct sim_ptx *ptx, struct sim_declaration *found)
{
    struct sim_token *token = &ptx->token;
    size_t lanes = 1;
    bool pointer = false;
    *found = (struct sim_declaration){0};
    while (token->length && strchr(".()", *token->text)) {
        if (sim_token_take(token, ".align")) {
            size_t alignment = sim_token_number(token);
            found->alignment = pointer ? found->alignment : alignment;
            continue;
        }
        pointer |= sim_token_is(token, ".ptr");
        found->managed |= sim_token_is(token, ".managed");
        if (sim_token_is(token, ".v2") || sim_token_is(token, ".v4"))
            lanes = (size_t)(token->text[2] - '0');
        if (sim_token_type_size(token)) {
            found->element = sim_token_type_size(token);
            found->floating = token->text[1] == 'f';
        }
        sim_token_next(token);
    }
    if (!found->element || found->alignment > SIM_MAX_MEMORY)
        return reject(ptx, "No valid type or alignment for");
    CUDLI_RETURN_ON_ERROR(read_name(ptx, &found->name));
    found->bytes = found->element * lanes;
    found->alignment = found->alignment ? found->alignment : found->bytes;
    while (sim_token_take(token, "[")) {
        if (__builtin_mul_overflow(found->bytes, sim_token_number(token), &found->bytes) ||
            found->bytes > SIM_MAX_MEMORY)
            return reject(ptx, "Too large an array before");
        CUDLI_RETURN_ON_ERROR(expect(ptx, "]"));
    }
    return CUDL_SUCCESS;
}

/* The bits of a literal. An address comes out as 0. */
static uint64_t literal(const char *text, const struct sim_declaration *variable)
{
    if (text[0] == '0' && text[1] && strchr("fFdD", text[1]))
        return strtoull(text + 2, NULL, 16);
    if (!variable->floating)
        return strtoull(text, NULL, 0);
    double wide = strtod(text, NULL);
    float narrow = (float)wide;
    return variable->element == 8 ? sim_number_at((const char *)&wide, 8)
                                  : sim_number_at((const char *)&narrow, 4);
}

static cudl_status read_initial(struct sim_ptx *ptx, const struct sim_declaration *variable,
                                struct sim_symbol *symbol)
{
    size_t count = 1;
    for (const char *text = ptx->token.text; *text && *text != ';'; text++)
        count += *text == ',';
    symbol->bytes = symbol->bytes ? symbol->bytes : count * variable->element;
    if (!symbol->bytes || count * variable->element > symbol->bytes)
        return reject(ptx, "Too many initial values from");
    symbol->initial = calloc(1, symbol->bytes);
    if (!symbol->initial)
        return CUDL_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0; i < count; i++) {
        while (sim_token_take(&ptx->token, "{"))
            continue;
        uint64_t bits = literal(ptx->token.text, variable);
        memcpy(symbol->initial + i * variable->element, &bits,
               variable->element < 8 ? variable->element : 8);
        if (i + 1 < count)
            CUDLI_RETURN_ON_ERROR(skip_past(ptx, ","));
    }
    return CUDL_SUCCESS;
}

static cudl_status read_variable(struct sim_ptx *ptx, bool external, bool exported)
{
    bool shared = sim_token_is(&ptx->token, ".shared");
    bool constant = sim_token_is(&ptx->token, ".const");
    struct sim_declaration variable;
    CUDLI_RETURN_ON_ERROR(read_declaration(ptx, &variable));
    struct sim_symbol *symbol =
        sim_symbol_add(ptx->image, shared ? SIM_SHARED_VARIABLE : SIM_VARIABLE, variable.name.text,
                       variable.name.length);
    if (!symbol)
        return CUDL_ERROR_OUT_OF_MEMORY;
    symbol->defined = !external;
    symbol->exported = exported;
    symbol->managed = variable.managed;
    symbol->constant = constant;
    symbol->bytes = variable.bytes;
    if (sim_token_take(&ptx->token, "="))
        CUDLI_RETURN_ON_ERROR(read_initial(ptx, &variable, symbol));
    return skip_past(ptx, ";");
}

static cudl_status read_parameters(struct sim_ptx *ptx, struct sim_symbol *kernel)
{
    while (!sim_token_take(&ptx->token, ")")) {
        struct sim_declaration parameter;
        if (kernel->parameter_count)
            CUDLI_RETURN_ON_ERROR(expect(ptx, ","));
        CUDLI_RETURN_ON_ERROR(expect(ptx, ".param"));
        CUDLI_RETURN_ON_ERROR(read_declaration(ptx, &parameter));
        if (!sim_grow(&kernel->parameters, kernel->parameter_count, sizeof *kernel->parameters))
            return CUDL_ERROR_OUT_OF_MEMORY;
        size_t offset = sim_round_up(kernel->bytes, parameter.alignment);
        kernel->parameters[kernel->parameter_count++] =
            (struct sim_parameter){offset, parameter.bytes};
        kernel->bytes = offset + parameter.bytes;
        if (kernel->bytes > (sim_release >= 12010 ? 32764U : 4352U))
            return reject(ptx, "The entry function uses too much parameter space before");
    }
    return CUDL_SUCCESS;
}

static cudl_dim3 read_shape(struct sim_token *token)
{
    cudl_dim3 shape = {.x = (unsigned)sim_token_number(token)};
    shape.y = sim_token_take(token, ",") ? (unsigned)sim_token_number(token) : 1;
    shape.z = sim_token_take(token, ",") ? (unsigned)sim_token_number(token) : 1;
    return shape;
}

/* Reads what stands between the parameters and the body. */
static cudl_status read_tuning(struct sim_ptx *ptx, struct sim_symbol *function)
{
    struct sim_token *token = &ptx->token;
    int most = ptx->jit->max_registers;
    while (*token->text == '.') {
        if (sim_token_take(token, ".maxntid"))
            function->max_threads = (unsigned)sim_volume(read_shape(token));
        else if (sim_token_take(token, ".reqntid"))
            function->block = read_shape(token);
        else if (sim_token_take(token, ".reqnctapercluster"))
            function->cluster = read_shape(token);
        else if (sim_token_take(token, ".maxnreg"))
            most = (int)sim_token_number(token);
        else if (sim_token_take(token, ".pragma"))
            CUDLI_RETURN_ON_ERROR(skip_past(ptx, ";"));
        else {
            function->needs_cluster |= sim_token_is(token, ".explicitcluster");
            sim_token_next(token);
            read_shape(token);
        }
    }
    function->registers = most > 0 && most < REGISTERS ? most : REGISTERS;
    return CUDL_SUCCESS;
}

/* How often `name` stands from `token` up to `end`. */
static size_t mentions(struct sim_token token, const char *end, const char *name)
{
    size_t count = 0;
    for (; token.text < end; sim_token_next(&token))
        count += sim_token_is(&token, name);
    return count;
}

/* Adds the shared variables of the module that the body names. */
static void add_shared_variables(const struct sim_ptx *ptx, struct sim_token body,
                                 struct sim_symbol *function)
{
    for (const struct sim_symbol *symbol = ptx->image->symbols + ptx->first_symbol;
         symbol != function; symbol++) {
        if (symbol->kind == SIM_SHARED_VARIABLE && mentions(body, ptx->token.text, symbol->name))
            function->shared_bytes += symbol->bytes;
    }
}

static cudl_status read_statement(struct sim_ptx *ptx, struct sim_symbol *function)
{
    struct sim_token *token = &ptx->token;
    if (sim_token_take(token, "@")) {
        sim_token_take(token, "!");
        sim_token_next(token);
    }
    struct sim_token after = *token;
    sim_token_next(&after);
    if (sim_token_take(&after, ":")) {
        *token = after;
        return CUDL_SUCCESS;
    }
    if (sim_token_is(token, ".loc")) {
        sim_token_skip_line(token);
        return CUDL_SUCCESS;
    }
    if (sim_token_is(token, ".shared") || sim_token_is(token, ".local")) {
        size_t *total =
            sim_token_is(token, ".shared") ? &function->shared_bytes : &function->local_bytes;
        struct sim_declaration variable;
        CUDLI_RETURN_ON_ERROR(read_declaration(ptx, &variable));
        *total = sim_round_up(*total, variable.alignment) + variable.bytes;
    } else if (strncmp(token->text, "bar", 3) == 0 && strncmp(token->text, "bar.warp", 8) != 0) {
        int used = (int)(sim_token_number(&after) % 16) + 1;
        function->barriers = used > function->barriers ? used : function->barriers;
    } else if (token->length && *token->text != '.' && *token->text != ';' &&
               !sim_token_is_instruction(token)) {
        reject(ptx, "Not a name of any known instruction:");
    }
    return skip_past(ptx, ";");
}

static cudl_status read_body(struct sim_ptx *ptx, struct sim_symbol *function)
{
    struct sim_token body = ptx->token;
    CUDLI_RETURN_ON_ERROR(expect(ptx, "{"));
    for (size_t depth = 1; depth;) {
        if (sim_token_take(&ptx->token, "{"))
            depth++;
        else if (sim_token_take(&ptx->token, "}"))
            depth--;
        else
            CUDLI_RETURN_ON_ERROR(read_statement(ptx, function));
    }
    add_shared_variables(ptx, body, function);
    if (function->shared_bytes > 48 << 10)
        return reject(ptx, "The entry function uses too much shared data before");
    if (ptx->jit->verbose && function->kind == SIM_KERNEL)
        sim_log(&ptx->jit->info,
                "ptxas info    : Simulating entry function '%s' for 'sm_%d'\nptxas info    : Used "
                "%d registers, %zu bytes smem",
                function->name, ptx->image->capability, function->registers,
                function->shared_bytes);
    return CUDL_SUCCESS;
}

static cudl_status read_function(struct sim_ptx *ptx, enum sim_symbol_kind kind, bool exported)
{
    struct sim_token name;
    if (sim_token_take(&ptx->token, "("))
        CUDLI_RETURN_ON_ERROR(skip_past(ptx, ")"));
    CUDLI_RETURN_ON_ERROR(read_name(ptx, &name));
    struct sim_symbol *function = sim_symbol_add(ptx->image, kind, name.text, name.length);
    if (!function)
        return CUDL_ERROR_OUT_OF_MEMORY;
    function->target = ptx->target;
    if (sim_token_take(&ptx->token, "("))
        CUDLI_RETURN_ON_ERROR(kind == SIM_KERNEL ? read_parameters(ptx, function)
                                                 : skip_past(ptx, ")"));
    CUDLI_RETURN_ON_ERROR(read_tuning(ptx, function));
    function->defined = !sim_token_take(&ptx->token, ";");
    function->exported = exported;
    return function->defined ? read_body(ptx, function) : CUDL_SUCCESS;
}

static cudl_status read_item(struct sim_ptx *ptx)
{
    struct sim_token *token = &ptx->token;
    bool external = sim_token_take(token, ".extern");
    bool exported = sim_token_take(token, ".visible");
    if (!sim_token_take(token, ".weak"))
        sim_token_take(token, ".common");
    if (sim_token_take(token, ".entry"))
        return read_function(ptx, SIM_KERNEL, exported);
    if (sim_token_take(token, ".func"))
        return read_function(ptx, SIM_DEVICE_FUNCTION, exported);
    if (sim_token_is(token, ".global") || sim_token_is(token, ".const") ||
        sim_token_is(token, ".shared"))
        return read_variable(ptx, external, exported);
    if (sim_token_take(token, ".section"))
        return skip_past(ptx, "}");
    if (sim_token_take(token, ".pragma") || sim_token_take(token, ".alias"))
        return skip_past(ptx, ";");
    if (sim_token_take(token, ".address_size"))
        return expect(ptx, "64");
    if (!sim_token_is(token, ".file"))
        return expect(ptx, "a directive");
    sim_token_skip_line(token);
    return CUDL_SUCCESS;
}

/* As 87 for PTX 8.7. CUDA 12.6 brought no new one. */
static long newest_ptx(void)
{
    return (sim_release / 1000 - 4) * 10 + sim_release % 1000 / 10 -
           (sim_release >= 12060 && sim_release < 13000);
}

static cudl_status read_header(struct sim_ptx *ptx)
{
    char *end;
    CUDLI_RETURN_ON_ERROR(expect(ptx, ".version"));
    long major = strtol(ptx->token.text, &end, 10);
    long minor = *end == '.' ? strtol(end + 1, NULL, 10) : -1;
    if (major < 1 || major > 999 || minor < 0 || minor > 99)
        return expect(ptx, "a version");
    if (major * 10 + minor > newest_ptx()) {
        sim_log(&ptx->jit->error,
                "ptxas application ptx input, line %d; fatal   : Unsupported .version %ld.%ld; "
                "current version is '%ld.%ld'",
                ptx->token.line, major, minor, newest_ptx() / 10, newest_ptx() % 10);
        return sim_release >= 11010 ? CUDL_ERROR_UNSUPPORTED_PTX_VERSION : CUDL_ERROR_INVALID_PTX;
    }
    sim_token_next(&ptx->token);
    CUDLI_RETURN_ON_ERROR(expect(ptx, ".target"));
    long target =
        strncmp(ptx->token.text, "sm_", 3) == 0 ? strtol(ptx->token.text + 3, &end, 10) : 0;
    int capability = ptx->image->capability;
    if (target < 10 || target > capability || (*end == 'a' && target != capability) ||
        (*end == 'f' && target / 10 != capability / 10))
        return reject(ptx, "The device cannot run code for the target");
    ptx->target = (int)target;
    do
        sim_token_next(&ptx->token);
    while (sim_token_take(&ptx->token, ","));
    return CUDL_SUCCESS;
}

static cudl_status read_all(struct sim_ptx *ptx)
{
    if (!strstr(ptx->token.text, ".version"))
        return CUDL_ERROR_INVALID_IMAGE;
    sim_token_next(&ptx->token);
    struct sim_token start = ptx->token;
    CUDLI_RETURN_ON_ERROR(read_header(ptx));
    while (ptx->token.length)
        CUDLI_RETURN_ON_ERROR(read_item(ptx));
    for (size_t i = ptx->first_symbol; i < ptx->image->count; i++) {
        struct sim_symbol *symbol = &ptx->image->symbols[i];
        symbol->unused = !symbol->defined && mentions(start, ptx->token.text, symbol->name) == 1;
    }
    return ptx->wrong ? CUDL_ERROR_INVALID_PTX : CUDL_SUCCESS;
}

cudl_status sim_ptx_read(const char *text, size_t size, struct sim_jit *jit,
                         struct sim_image *image)
{
    char *ended = sim_duplicate(text, size == SIZE_MAX ? strlen(text) : size);
    if (!ended)
        return CUDL_ERROR_OUT_OF_MEMORY;
    cudl_status status = read_all(&(struct sim_ptx){.token = {.text = ended, .line = 1},
                                                    .jit = jit,
                                                    .image = image,
                                                    .first_symbol = image->count});
    free(ended);
    return status;
}
