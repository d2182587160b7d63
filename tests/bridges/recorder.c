#include "recorder.h"

#include <stdio.h>
#include <string.h>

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

static void publish(int version, size_t recording, size_t absent)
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
                           i == recording ? (cudl_entry_fn)record : (cudl_entry_fn)unexpected);
        }
    }
    if (absent < CUDLI_SLOT_COUNT)
        cudli_state->states[absent] = CUDL_SYMBOL_MISSING;
    cudli_direct = cudli_state->native;
    cudli_bridge_all(&state, &cudli_direct);
    cudli_index_values(version);
    cudli_published = &cudli_direct;
    calls = 0;
}

void publish_driver(int version, size_t recording)
{
    publish(version, recording, CUDLI_SLOT_COUNT);
}

void bind_emulation(int version, size_t slot, size_t recording)
{
    /* The earliest 11.0 drivers lack this call. */
    publish(version, recording, slot == CUDLI_SLOT(IpcOpenMemHandle_v2) ? slot : CUDLI_SLOT_COUNT);
    assert_int_equal(cudli_state->states[slot], CUDL_SYMBOL_BRIDGED);
    exercised[slot] = true;
}

void bind_driver(int version, size_t slot, size_t older)
{
    bind_emulation(version, slot, older);
    assert_string_equal(cudli_slot_via(slot), cudli_row_name(&cudli_driver_registry, older));
}

cudl_status succeed(void)
{
    return CUDL_SUCCESS;
}

cudl_status call_slot(size_t slot, const uint64_t *a)
{
    typedef cudl_status any_fn(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                               uint64_t, uint64_t);
    return ((any_fn *)cudl_table_entry(slot))(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]);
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

void check_named(cudl_status status, cudl_status expected, const char *name, int since)
{
    char text[160];
    snprintf(text, sizeof text, "%s needs CUDA %d.%d; ", name, since / 1000, since % 1000 / 10);
    assert_contains(cudl_last_error(), text);
    assert_status(status, expected);
    assert_int_equal(calls, 0);
}

/* A call that CUDA added after 11.0, as opposed to a later version of an older call. */
static bool is_new_call(size_t slot)
{
    return cudli_driver_registry.rows[slot].since > 11000 &&
           !strstr(cudli_row_name(&cudli_driver_registry, slot), "_v");
}

void check_all_exercised(bool new_calls)
{
    for (int version = 11000; version < 14000; version += 10) {
        publish(version, CUDLI_SLOT_COUNT, CUDLI_SLOT(IpcOpenMemHandle_v2));
        for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++)
            if (cudli_state->states[slot] == CUDL_SYMBOL_BRIDGED && !exercised[slot] &&
                is_new_call(slot) == new_calls)
                fail_msg("%s has no test", cudli_row_name(&cudli_driver_registry, slot));
    }
}
