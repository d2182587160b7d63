/* Checks in front of the calls that start the driver, report its version and name its errors. */
#include "checks.h"

#include "base/process.h"
#include "base/status_names.h"

atomic_bool cudli_in_forked_child;

static void note_fork(void)
{
    cudli_in_forked_child = true;
}

cudl_status cudli_fail_lost_threads(void)
{
    if (cudli_process_is_ending())
        return cudli_fail_entry(CUDL_ERROR_DEINITIALIZED,
                                "The process is exiting, and the system will free what it holds. "
                                "Finish CUDA work before exit(), not in a DLL's destructor.");
    return cudli_fail_entry(CUDL_ERROR_NOT_INITIALIZED,
                            "This process was made by fork() after its parent initialised CUDA, so "
                            "it cannot use CUDA. Fork first, or start workers with exec.");
}

/* From CUDA 12.9, cuInit crashes in a child whose parent's cuInit failed. */
static cudl_status init(unsigned flags)
{
    static atomic_flag watching = ATOMIC_FLAG_INIT;
    CUDLI_RETURN_ON_ERROR(cudli_check_process());
    if (!atomic_flag_test_and_set(&watching))
        cudli_process_on_fork(note_fork);
    cudl_status status = cudli_state->native.Init(flags);
    if (status == CUDL_ERROR_NOT_INITIALIZED) /* other code in a parent may have initialised it */
        return cudli_fail_entry(status,
                                "%s did not start. If this process was made by fork() after "
                                "its parent initialised CUDA, that is why; else see `cudl doctor`.",
                                cudli_state->search.path);
    if (status != CUDL_SUCCESS)
        return cudli_fail_entry(status, "%s did not start: %s. `cudl doctor` finds the cause.",
                                cudli_state->search.path, cudl_status_description(status));
    return CUDL_SUCCESS;
}

static cudl_status capped_version(int *version)
{
    CUDLI_RETURN_ON_ERROR(cudli_state->native.DriverGetVersion(version));
    *version = cudli_state->version;
    return CUDL_SUCCESS;
}

typedef cudl_status describe_fn(cudl_status, const char **);

/* Returns the driver's text for `code`, or cudl's own if the driver is too old to know the code. */
static cudl_status describe(size_t slot, cudl_status code, const char *own, const char **text)
{
    if (!text)
        return CUDL_ERROR_INVALID_VALUE;
    describe_fn *native = (describe_fn *)cudli_slot_get(&cudli_state->native, slot);
    if (cudli_state->states[slot] == CUDL_SYMBOL_NATIVE && native(code, text) == CUDL_SUCCESS)
        return CUDL_SUCCESS;
    *text = own;
    return own ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

static cudl_status error_name(cudl_status code, const char **text)
{
    return describe(CUDLI_SLOT(GetErrorName), code, cudli_status_name(code), text);
}

static cudl_status error_string(cudl_status code, const char **text)
{
    return describe(CUDLI_SLOT(GetErrorString), code, cudli_status_description(code), text);
}

void cudli_guard_all(struct cudli_state *state, cudl_table *table)
{
    cudli_index_values(state->version);
    table->GetErrorName = error_name;
    table->GetErrorString = error_string;
    if (state->states[CUDLI_SLOT(Init)] == CUDL_SYMBOL_NATIVE)
        table->Init = init;
    if (state->version < state->search.version)
        table->DriverGetVersion = capped_version;
}
