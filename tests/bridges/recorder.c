#include "recorder.h"

#include <string.h>

enum {
    RECORDED = 77
};

uint64_t recorded[9];
int calls;
bool exercised[CUDLI_SLOT_COUNT];

/* It reads more arguments than most calls pass, which on the stack may be anything. */
__attribute__((no_sanitize("address"))) cudl_status record(uint64_t a, uint64_t b, uint64_t c,
                                                           uint64_t d, uint64_t e, uint64_t f,
                                                           uint64_t g, uint64_t h, uint64_t i)
{
    memcpy(recorded, (uint64_t[]){a, b, c, d, e, f, g, h, i}, sizeof recorded);
    calls++;
    return RECORDED;
}

static cudl_status unexpected(void)
{
    return CUDL_ERROR_UNKNOWN;
}

void bind_driver(int version, size_t slot, size_t older)
{
    static struct cudli_state state;
    memset(&state, 0, sizeof state);
    cudli_state = &state;
    cudli_state->version = cudli_state->search.version = version;
    cudli_state->search.path = "the recorder";
    cudli_fill_missing(&cudli_state->native);
    for (size_t i = 0; i < CUDLI_SLOT_COUNT; i++) {
        if (cudli_driver_registry.rows[i].since <= version) {
            cudli_state->states[i] = CUDL_SYMBOL_NATIVE;
            cudli_slot_set(&cudli_state->native, i,
                           i == older ? (cudl_entry_fn)record : (cudl_entry_fn)unexpected);
        }
    }
    if (slot == CUDLI_SLOT(IpcOpenMemHandle_v2)) /* as on the earliest 11.0 drivers */
        cudli_state->states[slot] = CUDL_SYMBOL_MISSING;
    cudli_direct = cudli_state->native;
    cudli_bridge_all(&state, &cudli_direct);
    cudli_published = &cudli_direct;
    assert_string_equal(cudli_slot_via(slot), cudli_row_name(&cudli_driver_registry, older));
    exercised[slot] = true;
    calls = 0;
}

/* The upper half of a register that holds an int is undefined, so small values compare as such. */
void check_forwarded(cudl_status status, const uint64_t *expected, size_t count)
{
    assert_status(status, RECORDED);
    assert_int_equal(calls, 1);
    for (size_t i = 0; i < count; i++)
        if (expected[i] != ANY)
            assert_int_equal(expected[i] >> 32 ? recorded[i] : (uint32_t)recorded[i], expected[i]);
    calls = 0;
}

void check_refused(cudl_status status, const char *reason)
{
    assert_status(status, CUDL_ERROR_NOT_SUPPORTED);
    assert_int_equal(calls, 0);
    assert_contains(cudl_last_error(), reason);
    assert_contains(cudl_last_error(), "needs CUDA");
}
