#include "nvvm_kernels.h"

#include "compile/name_set.h"

#include <stdlib.h>
#include <string.h>

/* Where `part` starts, or NULL. */
static const char *find(struct cudli_view whole, const char *part)
{
    size_t length = strlen(part);
    for (size_t i = 0; i + length <= whole.size; i++)
        if (whole.data[i] == part[0] && memcmp(whole.data + i, part, length) == 0)
            return whole.data + i;
    return NULL;
}

/* The name after the @ at `at`, less any quotes. */
static struct cudli_view global_name(const char *at)
{
    if (at[1] == '"')
        return (struct cudli_view){at + 2, strcspn(at + 2, "\"")};
    return (struct cudli_view){at + 1, strcspn(at + 1, " \t\n,=;()[]{}")};
}

static bool is_list(struct cudli_view name)
{
    return cudli_view_equal(name, cudli_view_of("llvm.used")) ||
           cudli_view_equal(name, cudli_view_of("llvm.compiler.used"));
}

/* The list's type and its members each stand in brackets, over any number of lines. */
static void read_list(const char *at, struct cudli_name_set *kept)
{
    for (int depth = 0, closed = 0; *at && closed < 2; at += *at != '\0') {
        depth += (*at == '[') - (*at == ']');
        closed += *at == ']' && depth == 0;
        if (*at == '@')
            cudli_name_set_add(kept, 'k', global_name(at));
        else if (*at == '"')
            at += 1 + strcspn(at + 1, "\"");
        else if (*at == ';')
            at += strcspn(at, "\n");
    }
}

static bool marks_kernel(struct cudli_view line)
{
    if (cudli_view_starts(line, "define"))
        return find(line, " ptx_kernel ") != NULL;
    const char *key = line.data[0] == '!' ? find(line, "!\"kernel\"") : NULL;
    const char *value = key ? strstr(key, "i32") : NULL;
    return value && strtol(value + 3, NULL, 10) != 0;
}

void cudli_nvvm_list_unkept(const char *text, struct cudli_bytes *names)
{
    struct cudli_name_set kept = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (const char *at = text; *(at += strspn(at, " \t\n")); at += strcspn(at, "\n")) {
            struct cudli_view line = {at, strcspn(at, ";\n")};
            const char *global = memchr(line.data, '@', line.size);
            if (!global)
                continue;
            struct cudli_view name = global_name(global);
            if (pass == 0 && global == at && is_list(name))
                read_list(at, &kept);
            if (pass == 1 && marks_kernel(line) && cudli_name_set_add(&kept, 'k', name))
                cudli_bytes_print(names, "%.*s%c", (int)name.size, name.data, '\0');
        }
    }
    names->failed |= kept.names.failed;
    cudli_name_set_free(&kept);
}

bool cudli_nvvm_bitcode_keeps_none(struct cudli_view bitcode)
{
    return find(bitcode, "kernel") && !find(bitcode, "llvm.used") &&
           !find(bitcode, "llvm.compiler.used");
}

/* LLVM casts a declaration to the type of the definition, so every kernel can be `void ()` here. */
void cudli_nvvm_write_keeper(const cudl_nvvm_info *ir, const struct cudli_bytes *kernels,
                             const char *variable, struct cudli_bytes *module)
{
    struct cudli_bytes members = {0};
    size_t count = variable != NULL;
    cudli_bytes_print(module, "target triple = \"%s\"\ntarget datalayout = \"%s\"\n", ir->triple,
                      ir->data_layout);
    if (variable) {
        cudli_bytes_print(module, "@%s = internal addrspace(1) global i8 0\n", variable);
        cudli_bytes_print(&members, "i8* addrspacecast (i8 addrspace(1)* @%s to i8*)", variable);
    }
    for (const char *name = NULL; (name = cudli_string_list_next(kernels, name)); count++) {
        cudli_bytes_print(module, "declare void @\"%s\"()\n", name);
        cudli_bytes_print(&members, "%si8* bitcast (void ()* @\"%s\" to i8*)", count ? ", " : "",
                          name);
    }
    cudli_bytes_print(module,
                      "@llvm.used = appending global [%zu x i8*] [%s], section \"llvm.metadata\"\n"
                      "!nvvmir.version = !{!0}\n!0 = !{i32 %d, i32 %d}\n",
                      count, cudli_bytes_view(&members).data, ir->ir_major, ir->ir_minor);
    module->failed |= members.failed;
    cudli_bytes_free(&members);
}
