/* Runs low_bits.ptx, which is too new for CUDA 11 and 12, on whatever driver this machine has. */
#include <cudl/cudl.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 32
};

static void check(cudl_status status)
{
    if (status == CUDL_SUCCESS)
        return;
    fprintf(stderr, "%s: %s\n", cudl_status_name(status), cudl_last_error());
    exit(1);
}

static void print_message(cudl_log_level level, const char *message, void *user)
{
    (void)level;
    (void)user;
    printf("  %s\n", message);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: new_kernel low_bits.ptx\n", stderr);
        return 2;
    }
    const cudl_table *cu;
    cudl_driver_info driver = {.size = sizeof driver};
    check(cudl_driver_get_info(&driver));
    check(cudl_table_get(sizeof *cu, &cu));
    printf("%s driver, CUDA %d.%d\n", driver.simulated ? "Simulated" : "NVIDIA",
           driver.version / 1000, driver.version % 1000 / 10);

    cudl_context context;
    cudl_module module;
    cudl_function kernel;
    cudl_device_ptr data;
    unsigned masks[COUNT];
    check(cu->Init(0));
    check(cu->CtxCreate_v4(&context, NULL, 0, 0));
    /* Nothing here asks for lowering. The log only shows that it happens. */
    cudl_log_set_callback(print_message, NULL);
    check(cu->ModuleLoad(&module, argv[1]));
    check(cu->ModuleGetFunction(&kernel, module, "low_bits"));
    check(cu->MemAlloc_v2(&data, sizeof masks));
    check(cu->LaunchKernel(kernel, 1, 1, 1, COUNT, 1, 1, 0, NULL, (void *[]){&data}, NULL));
    check(cu->MemcpyDtoH_v2(masks, data, sizeof masks));
    check(cu->CtxDestroy_v2(context));

    if (driver.simulated) {
        puts("  The kernel loaded and launched. The simulator computes no results to check.");
        return 0;
    }
    bool right = true;
    for (unsigned i = 0; i < COUNT; i++)
        right &= masks[i] == (1U << i) - 1;
    printf("  The GPU ran the kernel, and its results are %s.\n", right ? "right" : "WRONG");
    return !right;
}
