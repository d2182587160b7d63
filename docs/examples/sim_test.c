/* Tests a fallback with no GPU. Run it as: cudl sim -- ./sim_test */
#include <cudl/loader.h>
#include <cudl/sim.h>
#include <cudl/table.h>

#include <dlfcn.h>
#include <stdio.h>

/* The code under test: it settles for half of what it cannot have. */
static size_t allocate_most(const cudl_table *cu, size_t bytes, cudl_device_ptr *address)
{
    while (bytes && cu->MemAlloc_v2(address, bytes) != CUDL_SUCCESS)
        bytes /= 2;
    return bytes;
}

int main(void)
{
    const cudl_table *cu;
    cudl_driver_info driver = {.size = sizeof driver};
    if (cudl_table_get(sizeof *cu, &cu) || cudl_driver_get_info(&driver) || !driver.simulated) {
        fputs("Run this under `cudl sim`.\n", stderr);
        return 1;
    }
    cudl_sim_control_fn control;
    *(void **)&control = dlsym(dlopen(driver.path, RTLD_NOW), "cudl_sim_control");
    const cudl_sim *sim = control();

    cudl_context context;
    cudl_device_ptr address = 0;
    if (cu->Init(0) || cu->CtxCreate_v2(&context, 0, 0))
        return 1;
    sim->inject("cuMemAlloc", 1, CUDL_ERROR_OUT_OF_MEMORY);
    size_t bytes = allocate_most(cu, 4096, &address);
    cu->MemFree_v2(address);
    uint64_t leaked = sim->count(CUDL_SIM_ALLOCATIONS);
    cu->CtxDestroy_v2(context);

    printf("Got %zu bytes; %d allocations leaked.\n", bytes, (int)leaked);
    return bytes != 2048 || leaked;
}
