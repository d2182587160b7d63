/* What the simulated NVML's calls share. Facts about a device come from the simulated driver. */
#ifndef SIM_NVML_DEVICES_H
#define SIM_NVML_DEVICES_H

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include "registry/headers/nvml.h"

#include "abi/constants.h"
#include "device/report.h"

/* Returns from the calling function if an NVML call fails. */
#define SIM_NVML_RETURN_ON_ERROR(call)  \
    do {                                \
        nvmlReturn_t returned = (call); \
        if (returned != NVML_SUCCESS)   \
            return returned;            \
    } while (0)

/* What a call that is not modelled returns. */
nvmlReturn_t sim_nvml_unsupported(void);

/* Checks that NVML is initialised, and that the call's `output` pointer is not NULL. */
nvmlReturn_t sim_nvml_enter(const void *output);

/* Makes the checks of sim_nvml_enter(), then fills `report` for `device`. */
nvmlReturn_t sim_nvml_describe(nvmlDevice_t device, const void *output,
                               struct sim_device_report *report);

/* Returns a string through the caller's buffer of `size` bytes. */
nvmlReturn_t sim_nvml_copy_text(const char *text, char *buffer, unsigned size);

/* The handle of the machine's device `number`, and the reverse. */
nvmlDevice_t sim_nvml_handle(unsigned number);
unsigned sim_nvml_number(nvmlDevice_t device);

#endif
