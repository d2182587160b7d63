#include "fixture.h"

#include <stdlib.h>

enum {
    PAGE = 1 << 16
};

static const cudl_memory_location device_0 = {CUDL_MEM_LOCATION_TYPE_DEVICE, 0};

static cudl_pointer_info describe(cudl_device_ptr address)
{
    cudl_pointer_info info = {.size = sizeof info};
    assert_ok(cudl_memory_describe(address, &info));
    return info;
}

static void add_at(cudl_device_ptr address, uint32_t amount)
{
    cudl_launch_config config = adding(0);
    config.arguments = (void *[]){&address, &amount};
    assert_ok(cudl_launch(&config, given.stream));
    assert_ok(cudl_stream_synchronize(given.stream));
}

static int range_attribute(cudl_device_ptr address, cudl_range_attribute attribute)
{
    int value;
    assert_ok(cudl_memory_get_range_attribute(address, PAGE, attribute, 1, &value));
    return value;
}

TEST(an_allocation_takes_memory_until_it_is_freed)
{
    const size_t bytes = (size_t)64 << 20;
    cudl_device_ptr address = 0;
    bool taken = false;
    /* The figure is the whole device's, so another process can hide the change by freeing memory.
     */
    for (int attempt = 0; attempt < 50 && !taken; attempt++) {
        size_t before;
        size_t during;
        size_t total;
        assert_ok(cudl_memory_get_info(&before, &total));
        assert_ok(cudl_memory_allocate(bytes, &address));
        assert_ok(cudl_memory_get_info(&during, NULL));
        assert_ok(cudl_memory_free(address));
        taken = before <= total && during + bytes <= before;
    }
    assert_true(taken);
    assert_int_equal(describe(address).type, 0);
    assert_invalid(cudl_memory_free(address), "cuMemFree_v2");
}

TEST(running_out_names_the_size_and_what_is_free)
{
    cudl_device_ptr address = 1;
    assert_refused(cudl_memory_allocate(1000000000000000, &address), CUDL_ERROR_OUT_OF_MEMORY,
                   "1000000000000000 bytes");
    assert_contains(cudl_last_error(), "CUDA_ERROR_OUT_OF_MEMORY (2)");
    assert_contains(cudl_last_error(), "bytes free");
    assert_int_equal(address, 0);
}

TEST(no_bytes_give_a_null_address)
{
    cudl_device_ptr address[4] = {1, 1, 1, 1};
    size_t pitch = 1;
    void *host = &pitch;
    assert_ok(cudl_memory_allocate(0, &address[0]));
    assert_ok(cudl_memory_allocate_managed(0, 0, &address[1]));
    assert_ok(cudl_memory_allocate_pitched(8, 0, &address[2], &pitch));
    assert_ok(cudl_memory_allocate_async(0, NULL, NULL, &address[3]));
    assert_ok(cudl_host_allocate(0, 0, &host));
    assert_true(!address[0] && !address[1] && !address[2] && !address[3] && !pitch && !host);
}

TEST(pitched_rows_are_padded)
{
    cudl_device_ptr address;
    size_t pitch;
    size_t bytes;
    assert_ok(cudl_memory_allocate_pitched(100, 7, &address, &pitch));
    assert_true(pitch >= 100 && pitch % 32 == 0);
    assert_ok(cudl_memory_get_range(address, NULL, &bytes));
    assert_true(bytes >= 7 * pitch);
    assert_ok(cudl_memory_free(address));
    assert_invalid(cudl_memory_allocate_pitched(SIZE_MAX / 2, 4, &address, &pitch), "overflow");
}

TEST(an_inner_address_leads_to_its_allocation)
{
    cudl_pointer_info info = describe(given.words + 40);
    assert_int_equal(info.type, CUDL_MEMORYTYPE_DEVICE);
    assert_ptr_equal(info.context, given.context);
    assert_int_equal(info.device, 0);
    assert_int_equal(info.device_address, given.words + 40);
    assert_int_equal(info.base, given.words);
    assert_int_equal(info.bytes, WORDS * 4);
    assert_true(!info.managed && !info.host_address && info.id);
    cudl_device_ptr base;
    assert_ok(cudl_memory_get_range(given.words + 40, &base, NULL));
    assert_int_equal(base, given.words);
}

TEST(an_unknown_address_is_described_as_such)
{
    int local = 0;
    cudl_pointer_info info = describe((uintptr_t)&local);
    assert_true(info.type == 0 && !info.context && !info.base && !info.device_address);
    assert_int_equal(info.device, CUDL_DEVICE_INVALID);
    assert_int_equal(describe(0).type, 0);
}

TEST(an_allocation_can_be_made_synchronous)
{
    assert_false(describe(given.words).synchronous);
    assert_ok(cudl_memory_set_synchronous(given.words, true));
    assert_true(describe(given.words).synchronous);
    assert_ok(cudl_memory_set_synchronous(given.words, false));
}

TEST(kernels_reach_pinned_memory)
{
    void *memory;
    cudl_device_ptr address;
    assert_ok(cudl_host_allocate(PAGE, CUDL_MEMHOSTALLOC_DEVICEMAP, &memory));
    memset(memory, 0, PAGE);
    assert_ok(cudl_host_get_device_address(memory, &address));
    assert_int_equal(describe(address).type, CUDL_MEMORYTYPE_HOST);
    assert_ptr_equal(describe(address).host_address, memory);
    add_at(address, 5);
    assert_int_equal(((uint32_t *)memory)[WORDS - 1], 5);
    assert_ok(cudl_host_free(memory));
}

TEST(kernels_reach_registered_memory_until_it_is_unregistered)
{
    static uint32_t memory[PAGE];
    cudl_device_ptr address;
    assert_ok(cudl_host_register(memory, sizeof memory, CUDL_MEMHOSTREGISTER_DEVICEMAP));
    assert_refused(cudl_host_register(memory, sizeof memory, 0),
                   CUDL_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "262144 bytes");
    assert_ok(cudl_host_get_device_address(memory, &address));
    add_at(address, 6);
    assert_int_equal(memory[WORDS - 1], 6);
    assert_ok(cudl_host_unregister(memory));
    assert_invalid(cudl_host_get_device_address(memory, &address), "pinned");
}

TEST(host_and_kernels_share_managed_memory)
{
    cudl_device_ptr address;
    assert_ok(cudl_memory_allocate_managed(PAGE, CUDL_MEM_ATTACH_HOST, &address));
    assert_true(describe(address).managed);
    uint32_t *words = (uint32_t *)(uintptr_t)address;
    words[3] = 10;
    assert_ok(cudl_memory_attach(address, 0, given.stream));
    add_at(address, 7);
    assert_int_equal(words[3], 17);
    assert_ok(cudl_memory_free(address));
    assert_invalid(cudl_memory_attach(given.words, 0, given.stream), "attach");
}

TEST(advice_and_prefetches_can_be_read_back)
{
    skip_without(CUDL_FEATURE_MANAGED_PREFETCH, "the device cannot prefetch");
    cudl_device_ptr address;
    int users[2];
    assert_ok(cudl_memory_allocate_managed(PAGE, 0, &address));
    assert_int_equal(range_attribute(address, CUDL_MEM_RANGE_ATTRIBUTE_READ_MOSTLY), 0);
    assert_ok(cudl_memory_advise(address, PAGE, CUDL_MEM_ADVISE_SET_READ_MOSTLY,
                                 (cudl_memory_location){0}));
    assert_int_equal(range_attribute(address, CUDL_MEM_RANGE_ATTRIBUTE_READ_MOSTLY), 1);
    assert_ok(cudl_memory_advise(address, PAGE, CUDL_MEM_ADVISE_SET_ACCESSED_BY, device_0));
    assert_ok(cudl_memory_get_range_attribute(address, PAGE, CUDL_MEM_RANGE_ATTRIBUTE_ACCESSED_BY,
                                              2, users));
    assert_true(users[0] == 0 && users[1] == CUDL_DEVICE_INVALID);

    assert_ok(cudl_memory_prefetch(address, PAGE, device_0, given.stream));
    assert_ok(cudl_stream_synchronize(given.stream));
    assert_int_equal(range_attribute(address, CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION), 0);
    assert_ok(cudl_memory_prefetch(
        address, PAGE, (cudl_memory_location){CUDL_MEM_LOCATION_TYPE_HOST, 0}, given.stream));
    assert_ok(cudl_stream_synchronize(given.stream));
    assert_int_equal(range_attribute(address, CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION),
                     CUDL_DEVICE_CPU);
    assert_ok(cudl_memory_free(address));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_allocation_takes_memory_until_it_is_freed),
        CASE(running_out_names_the_size_and_what_is_free),
        CASE(no_bytes_give_a_null_address),
        CASE(pitched_rows_are_padded),
        CASE(an_inner_address_leads_to_its_allocation),
        CASE(an_unknown_address_is_described_as_such),
        CASE(an_allocation_can_be_made_synchronous),
        CASE(kernels_reach_pinned_memory),
        CASE(kernels_reach_registered_memory_until_it_is_unregistered),
        CASE(host_and_kernels_share_managed_memory),
        CASE(advice_and_prefetches_can_be_read_back),
    };
    return RUN(tests);
}
