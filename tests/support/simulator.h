/* Reaching the simulated driver's controls from a test. */
#ifndef TEST_SIMULATOR_H
#define TEST_SIMULATOR_H

#include "base/library.h"

#include <cudl/loader.h>
#include <cudl/sim.h>

#include <string.h>

/* The controls of the driver that cudl uses, or NULL if that is a real one. */
static inline const cudl_sim *simulator(void)
{
    cudl_driver_info driver = {.size = sizeof driver};
    if (cudl_driver_get_info(&driver) != CUDL_SUCCESS || !driver.simulated)
        return NULL;
    void *library = cudli_library_open_loaded(driver.path);
    void *address = cudli_library_resolve("cudl_sim_control", library);
    cudli_library_close(library);
    cudl_sim_control_fn control;
    memcpy(&control, &address, sizeof control);
    return control();
}

#endif
