/* Hands out the table, and explains the calls in it that fail. */
#include "base/settings.h"
#include "state.h"

#include <stdarg.h>

cudl_status cudl_table_get(size_t size, const cudl_table **table)
{
    if (!table)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "cudl_table_get: table is NULL.");
    *table = NULL;
    if (size > sizeof(cudl_table))
        return cudli_fail(CUDL_ERROR_LIBRARY_TOO_OLD,
                          "cudl_table_get: the program needs a table of %zu bytes, and that of "
                          "cudl " CUDL_VERSION " has %zu. Update cudl.",
                          size, sizeof(cudl_table));
    if (size <= sizeof(cudl_table *))
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "cudl_table_get: size is %zu. Pass sizeof(cudl_table).", size);
    *table = cudli_load_for(__builtin_return_address(0));
    return CUDL_SUCCESS;
}

/* Stands for a slot that a newer drop-in has. Every supported ABI lets it ignore the arguments. */
static cudl_status beyond_the_table(void)
{
    return cudli_fail_entry(CUDL_ERROR_NOT_SUPPORTED,
                            "This driver call is newer than cudl " CUDL_VERSION ". Update cudl.");
}

cudl_entry_fn cudl_table_entry(size_t slot)
{
    const cudl_table *table = cudli_load_for(__builtin_return_address(0));
    return slot < CUDLI_SLOT_COUNT ? cudli_slot_get(table, slot) : (cudl_entry_fn)beyond_the_table;
}

bool cudli_slot_available(size_t slot)
{
    cudli_table();
    return cudli_state->states[slot] != CUDL_SYMBOL_MISSING;
}

bool cudli_slot_native(size_t slot)
{
    cudli_table();
    return cudli_state->states[slot] == CUDL_SYMBOL_NATIVE;
}

cudl_status cudli_fail_too_new(cudl_status status, const char *what, int since)
{
    const struct cudli_search *search = &cudli_state->search;
    bool capped = since <= search->version;
    return cudli_fail_entry(
        status, "%s needs CUDA %d.%d; %s is %s %d.%d. %s", what, CUDLI_VERSION_PARTS(since),
        search->path, capped ? "capped at CUDA" : "CUDA",
        CUDLI_VERSION_PARTS(capped ? cudli_state->version : search->version),
        capped ? "Raise the cap (CUDL_MAX_CUDA)." : "Update the NVIDIA driver.");
}

cudl_status cudli_missing(size_t slot)
{
    CUDLI_ASSERT(cudli_state && slot < CUDLI_SLOT_COUNT);
    const struct cudli_search *search = &cudli_state->search;
    const char *name = cudli_row_name(&cudli_driver_registry, slot);
    int since = cudli_driver_registry.rows[slot].since;
    if (search->status != CUDL_SUCCESS)
        return cudli_fail_entry(CUDL_ERROR_NO_DEVICE, "%s", search->failure);
    if (since <= cudli_state->version)
        return cudli_fail_entry(CUDL_ERROR_NOT_SUPPORTED, "%s is not exported by %s (CUDA %d.%d).",
                                name, search->path, CUDLI_VERSION_PARTS(search->version));
    return cudli_fail_too_new(CUDL_ERROR_NOT_SUPPORTED, name, since);
}

cudl_status cudli_fail_call(cudl_status status, size_t slot, const char *format, ...)
{
    char attempt[CUDLI_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(attempt, sizeof attempt, format, arguments);
    va_end(arguments);

    /* The driver sets no message, so after one of its calls the message is an earlier call's. */
    bool own_entry =
        cudli_state->states[slot] != CUDL_SYMBOL_NATIVE ||
        cudli_slot_get(&cudli_direct, slot) != cudli_slot_get(&cudli_state->native, slot);
    bool explained = own_entry && cudli_error_explains(status);
    if (!explained && cudli_check_process() != CUDL_SUCCESS)
        explained = true;
    cudli_set_error("%s: %s returned %s (%d): %s%s", attempt,
                    cudli_row_name(&cudli_driver_registry, slot), cudl_status_name(status), status,
                    explained ? cudl_last_error() : cudl_status_description(status),
                    explained ? "" : ".");
    return status;
}
