/* Adds two vectors on the best GPU. Build: cc vector_add.c $(pkg-config --cflags --libs cudl) */
#include <cudl/cudl.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 100000,
    BLOCK = 256
};

/* sum[i] = a[i] + b[i], for each i below count. */
static const char ptx[] =
    ".version 7.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".entry add(.param .u64 sum, .param .u64 a, .param .u64 b, .param .u32 count) {\n"
    "  .reg .pred %done; .reg .b32 %i, %n, %t; .reg .b64 %p; .reg .f32 %a, %b;\n"
    "  mov.u32 %i, %ctaid.x; mov.u32 %n, %ntid.x; mov.u32 %t, %tid.x;\n"
    "  mad.lo.u32 %i, %i, %n, %t;\n"
    "  ld.param.u32 %n, [count]; setp.ge.u32 %done, %i, %n; @%done ret;\n"
    "  ld.param.u64 %p, [a]; mad.wide.u32 %p, %i, 4, %p; ld.f32 %a, [%p];\n"
    "  ld.param.u64 %p, [b]; mad.wide.u32 %p, %i, 4, %p; ld.f32 %b, [%p];\n"
    "  add.f32 %a, %a, %b;\n"
    "  ld.param.u64 %p, [sum]; mad.wide.u32 %p, %i, 4, %p; st.f32 [%p], %a;\n"
    "  ret;\n"
    "}\n";

static void check(cudl_status status)
{
    if (status != CUDL_SUCCESS) {
        fprintf(stderr, "%s\n", cudl_last_error());
        exit(1);
    }
}

int main(void)
{
    static float a[COUNT], b[COUNT], sum[COUNT];
    for (int i = 0; i < COUNT; i++) {
        a[i] = (float)i;
        b[i] = (float)(2 * i + 1);
    }

    cudl_device device;
    cudl_context context;
    cudl_module module;
    check(cudl_device_choose(NULL, &device));
    check(cudl_context_retain_primary(device, &context));
    check(cudl_context_push(context));
    check(cudl_module_load(ptx, sizeof ptx, NULL, &module, NULL));

    cudl_device_ptr device_a, device_b, device_sum;
    check(cudl_memory_allocate(sizeof a, &device_a));
    check(cudl_memory_allocate(sizeof b, &device_b));
    check(cudl_memory_allocate(sizeof sum, &device_sum));
    check(cudl_memory_upload(device_a, a, sizeof a));
    check(cudl_memory_upload(device_b, b, sizeof b));

    unsigned count = COUNT;
    cudl_launch_config launch = {
        .size = sizeof launch,
        .grid = {.x = (COUNT + BLOCK - 1) / BLOCK},
        .block = {.x = BLOCK},
        .arguments = (void *[]){&device_sum, &device_a, &device_b, &count},
    };
    check(cudl_module_get_function(module, "add", &launch.function));
    check(cudl_launch(&launch, NULL));
    check(cudl_memory_download(sum, device_sum, sizeof sum));

    check(cudl_memory_free(device_a));
    check(cudl_memory_free(device_b));
    check(cudl_memory_free(device_sum));
    check(cudl_module_unload(module));
    check(cudl_context_pop(NULL));
    check(cudl_context_release_primary(device));

    for (int i = 0; i < COUNT; i++) {
        if (sum[i] != a[i] + b[i]) {
            fprintf(stderr, "wrong: sum[%d] is %g\n", i, sum[i]);
            return 1;
        }
    }
    printf("All %d sums are right.\n", COUNT);
    return 0;
}
