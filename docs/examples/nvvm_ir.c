/* A tiny compiler back end: it writes NVVM IR that calls libdevice, runs it, and checks it. */
#include <cudl/cudl.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 256
};

static void check(cudl_status status)
{
    if (status != CUDL_SUCCESS) {
        fprintf(stderr, "%s\n", cudl_last_error());
        exit(1);
    }
}

/* The triple, the data layout and the version depend on the installed libnvvm, so ask for them. */
static void write_module(char *text, size_t size)
{
    cudl_nvvm_info nvvm = {.size = sizeof nvvm};
    check(cudl_nvvm_get_info(NULL, &nvvm));
    snprintf(text, size,
             "target triple = \"%s\"\n"
             "target datalayout = \"%s\"\n"
             "declare float @__nv_sinf(float)\n"
             "declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"
             "define void @sines(float* %%values) {\n"
             "  %%index = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"
             "  %%place = getelementptr float, float* %%values, i32 %%index\n"
             "  %%angle = load float, float* %%place\n"
             "  %%sine = call float @__nv_sinf(float %%angle)\n"
             "  store float %%sine, float* %%place\n"
             "  ret void\n"
             "}\n"
             "!nvvm.annotations = !{!0}\n"
             "!0 = !{void (float*)* @sines, !\"kernel\", i32 1}\n"
             "!nvvmir.version = !{!1}\n"
             "!1 = !{i32 %d, i32 %d}\n",
             nvvm.triple, nvvm.data_layout, nvvm.ir_major, nvvm.ir_minor);
}

static cudl_module build_module(void)
{
    char text[2048];
    cudl_compilation *compilation;
    cudl_compilation_info code = {.size = sizeof code};
    cudl_module module;
    write_module(text, sizeof text);
    check(cudl_compile(CUDL_CODE_NVVM_IR, text, 0, NULL, &compilation));
    check(cudl_compilation_get_info(compilation, &code));
    printf("%s made %zu bytes for %s\n", code.compiler, code.image_bytes, code.arch);
    check(cudl_module_load(code.image, code.image_bytes, NULL, &module, NULL));
    cudl_compilation_destroy(compilation);
    return module;
}

int main(void)
{
    cudl_context context;
    check(cudl_context_retain_primary(0, &context));
    check(cudl_context_set_current(context));
    cudl_module module = build_module();

    float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i / 8;
    cudl_device_ptr address;
    cudl_launch_config launch = {
        .size = sizeof launch,
        .grid = {1, 1, 1},
        .block = {COUNT, 1, 1},
        .arguments = (void *[]){&address},
    };
    check(cudl_module_get_function(module, "sines", &launch.function));
    check(cudl_memory_allocate(sizeof values, &address));
    check(cudl_memory_upload(address, values, sizeof values));
    check(cudl_launch(&launch, NULL));
    check(cudl_memory_download(values, address, sizeof values));
    check(cudl_memory_free(address));
    check(cudl_module_unload(module));
    check(cudl_context_release_primary(0));

    int right = 0;
    for (int i = 0; i < COUNT; i++)
        right += fabs(values[i] - sin(i / 8.0)) < 1e-6;
    if (right < COUNT)
        printf("%d of %d sines are wrong\n", COUNT - right, COUNT);
    else
        printf("all %d sines are right\n", COUNT);
    return right < COUNT;
}
