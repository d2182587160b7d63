#include "arguments.h"

#include <string.h>

static const struct {
    uint64_t flag;
    const char *spellings[CUDLI_DIALECT_COUNT];
} flags[] = {
    {CUDL_COMPILE_RELOCATABLE, {"-rdc=true", NULL, NULL}},
    {CUDL_COMPILE_FLUSH_TO_ZERO, {"-ftz=true", "-ftz=1", "-ftz=1"}},
    {CUDL_COMPILE_FAST_DIVISION, {"-prec-div=false", "-prec-div=0", "-prec-div=0"}},
    {CUDL_COMPILE_FAST_SQRT, {"-prec-sqrt=false", "-prec-sqrt=0", "-prec-sqrt=0"}},
    {CUDL_COMPILE_NO_FMA, {"-fmad=false", "-fma=0", "-fma=0"}},
    {CUDL_COMPILE_LINE_INFO, {"-lineinfo", NULL, "-lineinfo"}},
};

void cudli_arguments_add_flags(const struct cudli_job *job, enum cudli_dialect dialect,
                               struct cudli_bytes *arguments)
{
    for (size_t i = 0; i < CUDLI_COUNT_OF(flags); i++)
        if (cudli_job_has(job, flags[i].flag) && flags[i].spellings[dialect])
            cudli_string_list_add(arguments, "", flags[i].spellings[dialect]);
}

void cudli_arguments_add_given(const struct cudli_job *job, struct cudli_bytes *arguments)
{
    for (size_t i = 0; i < job->options.argument_count; i++)
        cudli_string_list_add(arguments, "", job->options.arguments[i]);
}

/* How ptxas spells those of nvJitLink's options that it does not share. NULL if it needs none. */
static const struct {
    const char *linker_prefix;
    const char *ptxas;
} translations[] = {
    {"-verbose", "-v"},
    {"-fma=0", "-fmad=false"},
    {"-fma=false", "-fmad=false"},
    {"-fma=", NULL},
    {"-ftz=", NULL},
    {"-prec-", NULL},
    {"-time", NULL},
    {"-no-cache", NULL},
    {"-kernels-used=", NULL},
    {"-variables-used=", NULL},
    {"-optimize-unused-variables", NULL},
    {"-jump-table-density=", NULL},
    {"-split-compile-extended=", NULL},
};

static const char *spell_for_ptxas(const char *argument)
{
    for (size_t i = 0; i < CUDLI_COUNT_OF(translations); i++)
        if (cudli_view_starts(cudli_view_of(argument), translations[i].linker_prefix))
            return translations[i].ptxas;
    return argument;
}

void cudli_arguments_add_for_assembler(const struct cudli_job *job, const char *prefix,
                                       struct cudli_bytes *arguments)
{
    if (cudli_job_has(job, CUDL_COMPILE_RELOCATABLE))
        cudli_string_list_add(arguments, prefix, "-c");
    if (cudli_job_has(job, CUDL_COMPILE_LINE_INFO))
        cudli_string_list_add(arguments, prefix, "-lineinfo");
    if (cudli_job_has(job, CUDL_COMPILE_NO_FMA))
        cudli_string_list_add(arguments, prefix, "-fmad=false");
    for (size_t i = 0; job->inputs[0].kind == CUDL_CODE_PTX && i < job->options.argument_count;
         i++) {
        const char *given = spell_for_ptxas(job->options.arguments[i]);
        if (given && cudli_view_starts(cudli_view_of(given), "-Xptxas"))
            for (const char *at = given + strcspn(given, "= "); *(at += strspn(at, "=, "));
                 at += strcspn(at, ", "))
                cudli_bytes_print(arguments, "%s%.*s%c", prefix, (int)strcspn(at, ", "), at, '\0');
        else if (given)
            cudli_string_list_add(arguments, prefix, given);
    }
}

/* The names, less their dashes, of the options that are known to touch no file. */
static const char switches[] =
    " dc device-c dw device-w rdc relocatable-device-code ewp extensible-whole-program dopt ftz"
    " prec-sqrt prec-div fmad fma use_fast_math extra-device-vectorization modify-stack-limit"
    " dlto dlink-time-opt gen-opt-lto jtd jump-table-density device-stack-protector no-cache"
    " frandom-seed builtin-move-forward builtin-initializer-list w disable-warnings Wreorder"
    " Wconversion restrict device-as-default-execution-space default-device device-int128"
    " device-float128 err-no display-error-number no-err-no no-display-error-number brief-diag"
    " brief-diagnostics minimal utf-8 fno-signed-zeros ffinite-math-only fmax-errors split-compile"
    " split-compile-extended opt opt-level O0 O1 O2 O3 g v verbose lto optimize-unused-variables"
    " kernels-used variables-used dlcm def-load-cache dscm def-store-cache warn-on-spills"
    " warn-spills warn-on-local-memory-usage warn-lmem-usage warn-on-double-precision-use"
    " warn-double-usage allow-expensive-optimizations ";

/* The same, of those whose value may be the next argument. */
static const char valued[] =
    " std maxrregcount Ofc Ofast-compile Werror warning-as-error opt-info optimization-info"
    " diag-error diag-suppress diag-warn undefine-macro ";

static const struct {
    const char *names;
    enum cudli_argument_role role;
    bool has_value;
} roles[] = {
    {switches, CUDLI_ARGUMENT_PLAIN, false},
    {valued, CUDLI_ARGUMENT_PLAIN, true},
    {" G device-debug lineinfo generate-line-info ", CUDLI_ARGUMENT_PLACES, false},
    {" define-macro ", CUDLI_ARGUMENT_DEFINE, true},
    {" include-path ", CUDLI_ARGUMENT_FOLDER, true},
    {" include pre-include ", CUDLI_ARGUMENT_PRE_INCLUDE, true},
    {" Xptxas ptxas-options ", CUDLI_ARGUMENT_UNKNOWN, true},
};

static const size_t role_count = CUDLI_COUNT_OF(roles);

/* The row for an option such as "--std=c++17", or `role_count`. */
static size_t find_row(const char *option, size_t length)
{
    char name[48];
    size_t dashes = strspn(option, "-");
    if (dashes == 0 || dashes >= length || length > sizeof name - 3)
        return role_count;
    snprintf(name, sizeof name, " %.*s ", (int)(length - dashes), option + dashes);
    size_t row = 0;
    while (row < role_count && !strstr(roles[row].names, name))
        row++;
    return row;
}

static bool ptxas_options_are_plain(const char *options)
{
    for (const char *at = options; *(at += strspn(at, ", ")); at += strcspn(at, ", ")) {
        size_t row = find_row(at, strcspn(at, "=, "));
        if (row == role_count || roles[row].role != CUDLI_ARGUMENT_PLAIN)
            return false;
    }
    return true;
}

bool cudli_arguments_next(const struct cudli_job *job, size_t *index,
                          struct cudli_argument *argument)
{
    if (*index >= job->options.argument_count)
        return false;
    const char *text = job->options.arguments[(*index)++];
    size_t length = strcspn(text, "= ");
    size_t row = find_row(text, length);
    bool known = row < role_count;
    bool has_value = known && roles[row].has_value;
    *argument = (struct cudli_argument){known ? roles[row].role : CUDLI_ARGUMENT_UNKNOWN, text,
                                        text + length + (text[length] != '\0')};
    if (text[0] == '-' && text[1] && strchr("DIU", text[1])) {
        argument->role = text[1] == 'D'   ? CUDLI_ARGUMENT_DEFINE
                         : text[1] == 'I' ? CUDLI_ARGUMENT_FOLDER
                                          : CUDLI_ARGUMENT_PLAIN;
        argument->value = text + 2 + (text[2] == '=' || text[2] == ' ');
        has_value = true;
    }
    if (has_value && !argument->value[0] && *index < job->options.argument_count)
        argument->value = job->options.arguments[(*index)++];
    if (known && argument->role == CUDLI_ARGUMENT_UNKNOWN &&
        ptxas_options_are_plain(argument->value))
        argument->role = CUDLI_ARGUMENT_PLAIN;
    return true;
}
