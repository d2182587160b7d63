/* Runs a kernel through raw CUDA 13 calls, on any driver, and shows which symbol served each. */
#include <cudl/cudl.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 32
};

static const char ptx[] = ".version 6.0\n.target sm_30\n.address_size 64\n"
                          ".visible .entry twice(.param .u64 data)\n{\n"
                          "  .reg .u32 value;\n  .reg .u64 place;\n"
                          "  mov.u32 value, %tid.x;\n"
                          "  ld.param.u64 place, [data];\n"
                          "  mad.wide.u32 place, value, 4, place;\n"
                          "  ld.u32 value, [place];\n"
                          "  add.u32 value, value, value;\n"
                          "  st.u32 [place], value;\n"
                          "  ret;\n}\n";

static void show(const char *name, cudl_status status)
{
    cudl_symbol_info symbol = {.size = sizeof symbol};
    if (status != CUDL_SUCCESS || cudl_symbol_find(name, &symbol) != CUDL_SUCCESS) {
        fprintf(stderr, "%s gave %s. %s\n", name, cudl_status_name(status), cudl_last_error());
        exit(1);
    }
    printf("  %-26s %s%s\n", name, symbol.via ? "bridged to " : "native",
           symbol.via ? symbol.via : "");
}

#define CALL(member, ...) show("cu" #member, cu->member(__VA_ARGS__))

int main(void)
{
    const cudl_table *cu;
    cudl_driver_info driver = {.size = sizeof driver};
    if (cudl_driver_get_info(&driver) || cudl_table_get(sizeof *cu, &cu)) {
        fprintf(stderr, "%s\n", cudl_last_error());
        return 1;
    }
    printf("%s driver, CUDA %d.%d\n", driver.simulated ? "Simulated" : "NVIDIA",
           driver.version / 1000, driver.version % 1000 / 10);

    unsigned numbers[COUNT];
    for (unsigned i = 0; i < COUNT; i++)
        numbers[i] = i + 1;
    cudl_context context;
    cudl_module module;
    cudl_function kernel;
    cudl_device_ptr data;
    int capturing;
    CALL(Init, 0);
    CALL(CtxCreate_v4, &context, NULL, 0, 0);
    CALL(ModuleLoadData, &module, ptx);
    CALL(ModuleGetFunction, &kernel, module, "twice");
    CALL(MemAlloc_v2, &data, sizeof numbers);
    CALL(MemcpyHtoD_v2, data, numbers, sizeof numbers);
    CALL(StreamGetCaptureInfo_v3, NULL, &capturing, NULL, NULL, NULL, NULL, NULL);
    CALL(LaunchKernel, kernel, 1, 1, 1, COUNT, 1, 1, 0, NULL, (void *[]){&data}, NULL);
    CALL(CtxSynchronize_v2, context);
    CALL(MemcpyDtoH_v2, numbers, data, sizeof numbers);
    CALL(CtxDestroy_v2, context);

    if (driver.simulated) {
        puts("Every call worked. The simulator runs no device code, so no result is checked.");
        return 0;
    }
    bool right = true;
    for (unsigned i = 0; i < COUNT; i++)
        right &= numbers[i] == 2 * (i + 1);
    printf("The GPU ran the kernel, and its results are %s.\n", right ? "right" : "WRONG");
    return !right;
}
