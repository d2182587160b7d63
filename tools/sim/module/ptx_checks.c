/*
 * The checks of the driver's PTX compiler that need no compiling: the names of instructions, and
 * the limits on a kernel's memory. loader/code has already checked the syntax of declarations, and
 * each construct against the .version.
 */
#include "image.h"

#include "code/ptx_lexer.h"

enum {
    ASSUMED_REGISTERS = 16, /* only a compiler could tell how many a kernel uses */
    MAX_STATIC_SHARED = 48 << 10,
    MAX_STATIC_SHARED_HOPPER = 227 << 10, /* what driver 580 allows on an H200 */
    MAX_CONSTANT_BYTES = 64 << 10,
    MAX_PARAMETER_BYTES = 32764,
};

static bool is_instruction(struct cudli_view opcode)
{
    static const char known[] =
        " abs activemask add addc alloca and applypriority atom bar barrier bfe bfi bfind bmsk bra "
        "brev brkpt brx call clmad clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt "
        "cvta discard div dp2a dp4a elect ex2 exit fabric fence fma fns getctarank griddepcontrol "
        "isspacep istypep ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max mbarrier membar "
        "min mma mov movmatrix mul mul24 multimem nanosleep neg not or pmevent popc prefetch "
        "prefetchu prmt rcp red redux rem ret rsqrt sad selp set setmaxnreg setp shf shfl shl shr "
        "sin slct sqrt st stackrestore stacksave stmatrix sub subc suld suq sured sust szext tanh "
        "tcgen05 tensormap testp tex tld4 trap txq vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 "
        "vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vote vset vset2 vset4 vshl vshr vsub "
        "vsub2 vsub4 wgmma wmma xor ";
    char word[32] = " ";
    if (opcode.size > sizeof word - 3)
        return false;
    memcpy(word + 1, opcode.data, opcode.size);
    word[opcode.size + 1] = ' ';
    return strstr(known, word) != NULL;
}

/* What is wrong with the statement, or NULL. */
static const char *fault_in(const struct cudli_ptx_statement *statement)
{
    struct cudli_view token = statement->opcode;
    if (statement->kind == CUDLI_PTX_INSTRUCTION && !is_instruction(token) && *token.data != ';')
        return "Not a name of any known instruction:";
    if (cudli_ptx_take(&token, ".address_size") && !cudli_ptx_token_is(token, "64"))
        return "A 64-bit process cannot load 32-bit code:";
    return NULL;
}

/* The compiler refuses such bytes even in a comment. */
static cudl_status check_ascii(const char *ptx, struct sim_jit *jit)
{
    for (const char *next = ptx; *next; next++) {
        if ((unsigned char)*next < 0x80)
            continue;
        sim_log(&jit->error, "ptxas fatal   : Unexpected non-ASCII character on line %zu",
                cudli_ptx_line_of(ptx, next));
        return next == ptx ? CUDL_ERROR_INVALID_IMAGE : CUDL_ERROR_INVALID_PTX;
    }
    return CUDL_SUCCESS;
}

/* Like the compiler, this reports every fault. */
static cudl_status check_statements(const char *ptx, struct sim_jit *jit)
{
    cudl_status status = CUDL_SUCCESS;
    size_t line = 1;
    const char *counted = ptx; /* `line` is the line of this character */
    for (struct cudli_ptx_statement statement = cudli_ptx_statement_at(ptx);
         statement.kind != CUDLI_PTX_END;
         statement = cudli_ptx_statement_at(cudli_ptx_end_of(&statement))) {
        const char *fault = fault_in(&statement);
        struct cudli_view opcode = statement.opcode;
        if (!fault)
            continue;
        line += cudli_ptx_line_of(counted, opcode.data) - 1;
        counted = opcode.data;
        sim_log(&jit->error, "ptxas application ptx input, line %zu; error   : %s '%.*s'", line,
                fault, (int)(opcode.size < 1024 ? opcode.size : 1024), opcode.data);
        status = CUDL_ERROR_INVALID_PTX;
    }
    return status;
}

/* What is wrong with the kernel, or NULL. */
static const char *fault_in_kernel(const struct cudli_symbol *kernel, int capability)
{
    bool roomy = capability == 90 && sim_release >= 13000;
    if (kernel->shared_bytes > (roomy ? MAX_STATIC_SHARED_HOPPER : MAX_STATIC_SHARED))
        return "uses too much shared data";
    if (kernel->bytes > MAX_PARAMETER_BYTES)
        return "uses too much parameter space";
    if (kernel->block.x && kernel->max_threads)
        return "has both .reqntid and .maxntid";
    if ((kernel->cluster.x || kernel->needs_cluster) && kernel->target < 90)
        return "has a cluster directive, which needs .target sm_90 or higher";
    return NULL;
}

static cudl_status compile_kernel(struct cudli_symbol *kernel, int capability, struct sim_jit *jit)
{
    const char *fault = fault_in_kernel(kernel, capability);
    if (fault) {
        sim_log(&jit->error, "ptxas error   : Entry function '%s' %s", kernel->name, fault);
        return CUDL_ERROR_INVALID_PTX;
    }
    int most = kernel->max_registers ? kernel->max_registers : jit->max_registers;
    kernel->registers = most > 0 && most < ASSUMED_REGISTERS ? most : ASSUMED_REGISTERS;
    if (jit->verbose)
        sim_log(&jit->info,
                "ptxas info    : Simulating entry function '%s' for 'sm_%d'\n"
                "ptxas info    : Used %d registers, %zu bytes smem",
                kernel->name, capability, kernel->registers, kernel->shared_bytes);
    return CUDL_SUCCESS;
}

cudl_status sim_ptx_check_text(const char *ptx, struct sim_jit *jit)
{
    CUDLI_RETURN_ON_ERROR(check_ascii(ptx, jit));
    return check_statements(ptx, jit);
}

cudl_status sim_ptx_check_symbols(struct sim_image *image, size_t first, struct sim_jit *jit)
{
    struct cudli_name_table defined = {0};
    size_t constant_bytes = 0;
    cudl_status status = CUDL_SUCCESS;
    for (size_t i = first; i < image->declared.count && status == CUDL_SUCCESS; i++) {
        struct cudli_symbol *symbol = &image->declared.symbols[i];
        if (!symbol->defined)
            continue;
        constant_bytes += symbol->constant ? symbol->bytes : 0;
        bool repeated = cudli_name_table_find(&defined, cudli_view_of(symbol->name)) != NULL;
        cudli_name_table_add(&defined, cudli_view_of(symbol->name), i);
        if (repeated || constant_bytes > MAX_CONSTANT_BYTES) {
            sim_log(&jit->error, "ptxas error   : %s '%s'",
                    repeated ? "Duplicate definition of" : "Too much constant data, up to",
                    symbol->name);
            status = CUDL_ERROR_INVALID_PTX;
        } else if (symbol->kind == CUDLI_SYMBOL_KERNEL) {
            status = compile_kernel(symbol, image->capability, jit);
        }
    }
    cudli_name_table_free(&defined);
    return status;
}
