#include "numerics.h"

#include "code/ptx_lexer.h"
#include "name_set.h"

#include <stdlib.h>
#include <string.h>

static const char note_start[] = "\n// " CUDLI_MARKER_PREFIX;

/* The name of an instruction: `add.rn.f32` has the opcode `add` and two modifiers. */
struct instruction {
    struct cudli_view opcode;
    struct cudli_view rounding;   /* empty if it has none */
    struct cudli_view first_type; /* empty if it has none */
    struct cudli_view last_type;
    const char *ftz_place; /* where .ftz belongs among the modifiers; NULL if it is there */
};

/* `list` has a space before and after each member. */
static bool is_among(struct cudli_view token, const char *list)
{
    for (const char *at = list; token.size > 0 && at[1]; at = strchr(at + 1, ' '))
        if (strncmp(at + 1, token.data, token.size) == 0 && at[1 + token.size] == ' ')
            return true;
    return false;
}

static bool is_type(struct cudli_view modifier)
{
    if (is_among(modifier, " .bf16 .bf16x2 .tf32 .ue8m0x2 "))
        return true;
    return modifier.size > 2 && strchr("bsufe", modifier.data[1]) && modifier.data[2] >= '0' &&
           modifier.data[2] <= '9';
}

static struct instruction read_instruction(struct cudli_view opcode)
{
    struct instruction instruction = {.opcode = opcode};
    bool flushes = false;
    for (struct cudli_view modifier = cudli_ptx_token_after(opcode); modifier.data[0] == '.';
         modifier = cudli_ptx_token_after(modifier)) {
        bool type = is_type(modifier);
        flushes |= cudli_ptx_token_is(modifier, ".ftz");
        if (is_among(modifier, " .rn .rz .rm .rp "))
            instruction.rounding = modifier;
        if (!instruction.ftz_place && (type || is_among(modifier, " .sat .NaN .xorsign .abs ")))
            instruction.ftz_place = modifier.data;
        if (type && instruction.first_type.size == 0)
            instruction.first_type = modifier;
        if (type)
            instruction.last_type = modifier;
    }
    if (flushes)
        instruction.ftz_place = NULL;
    return instruction;
}

/* An assembler fuses only those additions and multiplications that state no rounding. */
static bool may_be_fused(const struct instruction *instruction)
{
    return instruction->rounding.size == 0 && is_among(instruction->opcode, " add sub mul ") &&
           is_among(instruction->last_type, " .f16 .f16x2 .bf16 .bf16x2 .f32 .f32x2 .f64 ");
}

/* Returns the modifier that makes an exactly rounded instruction approximate, or NULL. */
static const char *approximation_of(const struct instruction *instruction, unsigned flags)
{
    if (!is_among(instruction->rounding, " .rn ") || !is_among(instruction->last_type, " .f32 "))
        return NULL;
    if (flags & CUDL_COMPILE_FAST_DIVISION && is_among(instruction->opcode, " div "))
        return ".full";
    if (flags & CUDL_COMPILE_FAST_DIVISION && is_among(instruction->opcode, " rcp "))
        return ".approx";
    return flags & CUDL_COMPILE_FAST_SQRT && is_among(instruction->opcode, " sqrt ") ? ".approx"
                                                                                     : NULL;
}

/* These are the instructions that NVRTC itself marks under -ftz=true. */
static bool can_flush(const struct instruction *instruction)
{
    bool reads_float = is_among(instruction->last_type, " .f32 .f32x2 ");
    if (is_among(instruction->opcode, " cvt "))
        return reads_float ? is_among(instruction->first_type,
                                      " .f32 .f64 .s8 .s16 .s32 .s64 .u8 .u16 .u32 .u64 ")
                           : is_among(instruction->first_type, " .f32 ") &&
                                 is_among(instruction->last_type, " .f64 ");
    return reads_float && is_among(instruction->opcode, " add sub mul fma mad div abs neg min max "
                                                        "rcp sqrt rsqrt sin cos lg2 ex2 set setp "
                                                        "slct ");
}

/* Appends the text from `*copied` to `place`, then `inserted`, and passes over `removed` bytes. */
static void edit(const char **copied, const char *place, size_t removed, const char *inserted,
                 struct cudli_bytes *result)
{
    if (place < *copied)
        place = *copied;
    cudli_bytes_add(result, (struct cudli_view){*copied, (size_t)(place - *copied)});
    cudli_bytes_add(result, cudli_view_of(inserted));
    *copied = place + removed;
}

static unsigned noted_flags(const char *ptx)
{
    unsigned flags = 0;
    for (const char *at = ptx; (at = strstr(at, note_start)); at++)
        flags |= (unsigned)strtoul(at + strlen(note_start), NULL, 16);
    return flags;
}

void cudli_numerics_apply(const char *ptx, unsigned flags, struct cudli_bytes *result)
{
    const char *copied = ptx;
    flags &= ~noted_flags(ptx);
    for (struct cudli_ptx_statement statement = cudli_ptx_statement_at(ptx);
         flags && statement.kind != CUDLI_PTX_END;
         statement = cudli_ptx_statement_at(cudli_ptx_end_of(&statement))) {
        if (statement.kind != CUDLI_PTX_INSTRUCTION)
            continue;
        struct instruction instruction = read_instruction(statement.opcode);
        const char *approximation = approximation_of(&instruction, flags);
        if (approximation)
            edit(&copied, instruction.rounding.data, instruction.rounding.size, approximation,
                 result);
        if (flags & CUDL_COMPILE_NO_FMA && may_be_fused(&instruction))
            edit(&copied, instruction.opcode.data + instruction.opcode.size, 0, ".rn", result);
        if (flags & CUDL_COMPILE_FLUSH_TO_ZERO && instruction.ftz_place && can_flush(&instruction))
            edit(&copied, instruction.ftz_place, 0, ".ftz", result);
    }
    cudli_bytes_add(result, cudli_view_of(copied));
}

void cudli_numerics_note(struct cudli_bytes *ptx, unsigned flags)
{
    if (flags & ~noted_flags(cudli_bytes_view(ptx).data))
        cudli_bytes_print(ptx, "%s%x\n", note_start, flags);
}

bool cudli_numerics_name_marker(const struct cudli_job *job, char name[CUDLI_MARKER_SIZE])
{
    /* The checksum keeps the markers of different sources apart, so that a link can count them. */
    snprintf(name, CUDLI_MARKER_SIZE, CUDLI_MARKER_PREFIX "%x_%llx", cudli_numerics_of(job),
             (unsigned long long)cudli_checksum(job->inputs[0].code));
    return job->options.output == CUDL_CODE_LTO_IR && cudli_numerics_of(job) != 0;
}

void cudli_numerics_add_marker(const struct cudli_job *job, struct cudli_bytes *source)
{
    char name[CUDLI_MARKER_SIZE];
    if (cudli_numerics_name_marker(job, name))
        cudli_bytes_print(source, "\n\nstatic __device__ __attribute__((used)) char %s;\n", name);
}

struct cudli_markers cudli_numerics_find_markers(struct cudli_view image)
{
    struct cudli_markers markers = {.in_all = CUDLI_NUMERIC_FLAGS};
    struct cudli_name_set seen = {0};
    const char *end = image.data + image.size;
    for (const char *at = image.data; (at = memchr(at, 'c', (size_t)(end - at))); at++) {
        if (!cudli_view_starts((struct cudli_view){at, (size_t)(end - at)}, CUDLI_MARKER_PREFIX))
            continue;
        /* The linker appends a suffix, such as $2, to the second marker of one name. */
        const char *digits = at + strlen(CUDLI_MARKER_PREFIX);
        struct cudli_view name = {digits, strspn(digits, "0123456789abcdef_$.")};
        if (!cudli_name_set_add(&seen, 'm', name))
            continue;
        unsigned flags = (unsigned)strtoul(digits, NULL, 16) & CUDLI_NUMERIC_FLAGS;
        markers.count++;
        markers.in_any |= flags;
        markers.in_all &= flags;
    }
    cudli_name_set_free(&seen);
    return markers;
}
