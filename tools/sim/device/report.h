/*
 * How the simulated NVML, which is a library of its own, sees the simulated driver's devices. NVML
 * opens the libcuda.so.1 in its own folder and looks up "cudl_sim_report_device". The two libraries
 * are built together, so this is not a public interface.
 */
#ifndef SIM_DEVICE_REPORT_H
#define SIM_DEVICE_REPORT_H

#include <cudl/status.h>

struct sim_device_report {
    char name[256];
    const char *family; /* such as "Hopper"; a static string */
    unsigned char uuid[16];
    int attributes[256]; /* indexed by CUdevice_attribute, whether or not the release has it */
    uint64_t total_bytes;
    uint64_t used_bytes; /* by this process */
    int context_count;   /* live contexts of this process */
};

/*
 * Describes the machine's device `number`. As in NVML, CUDA_VISIBLE_DEVICES does not apply and
 * cuInit is not needed. Returns CUDL_ERROR_INVALID_DEVICE past the last device, and
 * CUDL_ERROR_INVALID_VALUE if a CUDL_SIM_* variable cannot be used.
 */
typedef cudl_status (*sim_report_device_fn)(int number, struct sim_device_report *report);

#endif
