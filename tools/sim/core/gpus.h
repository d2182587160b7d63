/* Which GPUs a simulated release can drive. `cudl sim` and the simulator both apply these rules. */
#ifndef SIM_GPUS_H
#define SIM_GPUS_H

#include <cudl/architecture.h>
#include <cudl/status.h>

/* The architecture that is simulated when the user names none, such as "sm_90". */
const char *sim_gpu_default(int release);

/*
 * Fails if `release` came out before the GPU did, so that no real driver of that release could
 * drive it. cudl_last_error() then names the first release that can.
 */
cudl_status sim_gpu_check(int release, const cudl_architecture *architecture);

#endif
