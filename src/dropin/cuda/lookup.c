/*
 * cuGetProcAddress of the shared libcuda.so.1. It is the table's, with one exception under the cap.
 *
 * NVIDIA's libcudart verifies the version that it is told against the driver, and fails with error
 * 103 if they differ. So libcudart is told the driver's true version. The cap still holds for its
 * calls, arguments and device code. libcudart may be linked into any file, so it is known by its
 * first look-ups: cuInit, and then cuGetProcAddress. That was seen in releases from 11.7 to 13.5.
 */
#include "state.h"

#include <string.h>

cudl_status cuGetProcAddress(const char *name, void **address, int version, uint64_t flags);
cudl_status cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags,
                                void *outcome);

/* What this thread's look-ups have shown so far. */
static _Thread_local struct {
    bool after_init;  /* the last one was for cuInit */
    bool in_runtime;  /* libcudart has begun its look-ups, and not yet reached cuDriverGetVersion */
    int newest_asked; /* the highest version since libcudart began, which tells its major version */
} seen;

/* A runtime of a newer major version gets the cap, and refuses it as it would that real driver. */
static cudl_status version_for_runtime(int *version)
{
    CUDLI_RETURN_ON_ERROR(cudli_table()->DriverGetVersion(version));
    if (seen.newest_asked / 1000 <= *version / 1000)
        *version = cudli_state->search.version;
    return CUDL_SUCCESS;
}

static void adjust(const char *name, void **address, int version)
{
    if (cudli_state->version == cudli_state->search.version)
        return;
    if (seen.after_init && strcmp(name, "cuGetProcAddress") == 0) {
        seen.in_runtime = true;
        seen.newest_asked = 0;
    }
    seen.after_init = strcmp(name, "cuInit") == 0;
    if (version > seen.newest_asked)
        seen.newest_asked = version;

    /* Later look-ups must come here too. */
    const cudl_table *table = cudli_table();
    cudl_entry_fn found = cudli_entry_from_address(*address);
    if (found == (cudl_entry_fn)table->GetProcAddress) {
        found = (cudl_entry_fn)cuGetProcAddress;
    } else if (found == (cudl_entry_fn)table->GetProcAddress_v2) {
        found = (cudl_entry_fn)cuGetProcAddress_v2;
    } else if (found == (cudl_entry_fn)table->DriverGetVersion && seen.in_runtime) {
        found = (cudl_entry_fn)version_for_runtime;
        seen.in_runtime = false;
    }
    *address = cudli_entry_to_address(found);
}

cudl_status cuGetProcAddress(const char *name, void **address, int version, uint64_t flags)
{
    CUDLI_RETURN_ON_ERROR(cudli_table()->GetProcAddress(name, address, version, flags));
    adjust(name, address, version);
    return CUDL_SUCCESS;
}

cudl_status cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags,
                                void *outcome)
{
    CUDLI_RETURN_ON_ERROR(cudli_table()->GetProcAddress_v2(name, address, version, flags, outcome));
    adjust(name, address, version);
    return CUDL_SUCCESS;
}
