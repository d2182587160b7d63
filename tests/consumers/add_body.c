/* Linked beside docs/examples/dropin.c, to play its kernel on the simulator. */
#include <cudl/sim.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static cudl_status add(const cudl_sim_launch *launch, void *user)
{
    (void)user;
    unsigned *data =
        launch->memory(*(cudl_device_ptr *)launch->arguments[0], launch->block.x * sizeof *data);
    for (unsigned i = 0; data && i < launch->block.x; i++)
        data[i] += *(unsigned *)launch->arguments[1];
    return CUDL_SUCCESS;
}

__attribute__((constructor)) static void register_body(void)
{
    void *driver = dlopen(getenv("CUDL_DRIVER"), RTLD_NOW);
    void *address = driver ? dlsym(driver, "cudl_sim_control") : NULL;
    cudl_sim_control_fn control;
    memcpy(&control, &address, sizeof control);
    if (control)
        control()->set_kernel("add", add, NULL);
}
