/* Stream-ordered and virtual memory. */
#include "fixture.h"

static const size_t mebibyte = 1 << 20;
static const char no_pools[] = "the driver or the device has no memory pools";

static uint64_t attribute(cudl_memory_pool pool, cudl_memory_pool_attribute which)
{
    uint64_t value = UINT64_MAX;
    assert_ok(cudl_memory_pool_get_attribute(pool, which, &value));
    return value;
}

TEST(stream_ordered_memory_works_or_names_the_version)
{
    cudl_device_ptr address;
    if (driver_version() < 11020) {
        assert_refused(cudl_memory_allocate_async(64, NULL, given.stream, &address),
                       CUDL_ERROR_NOT_SUPPORTED, "needs CUDA 11.2");
        return;
    }
    skip_without(CUDL_FEATURE_MEMORY_POOLS, no_pools);
    assert_ok(cudl_memory_allocate_async(64, NULL, given.stream, &address));
    assert_ok(cudl_memory_fill_async(address, 9, 4, 16, given.stream));
    assert_ok(cudl_memory_copy_async(given.words, address, 64, given.stream));
    assert_ok(cudl_memory_free_async(address, given.stream));
    assert_int_equal(word_at(given.words + 60), 9);
}

TEST(a_pool_keeps_memory_until_it_is_trimmed)
{
    skip_without(CUDL_FEATURE_MEMORY_POOLS, no_pools);
    cudl_memory_pool_options options = {.size = sizeof options, .release_threshold = 1ULL << 40};
    cudl_memory_pool pool;
    cudl_device_ptr address;
    assert_ok(cudl_memory_pool_create(0, &options, &pool));
    assert_int_equal(attribute(pool, CUDL_MEMPOOL_ATTR_RELEASE_THRESHOLD), 1ULL << 40);
    assert_ok(cudl_memory_allocate_async(mebibyte, pool, given.stream, &address));
    assert_int_equal(attribute(pool, CUDL_MEMPOOL_ATTR_USED_MEM_CURRENT), mebibyte);
    assert_ok(cudl_memory_free_async(address, given.stream));
    assert_ok(cudl_stream_synchronize(given.stream));
    assert_true(attribute(pool, CUDL_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) >= mebibyte);
    assert_ok(cudl_memory_pool_trim(pool, 0));
    assert_int_equal(attribute(pool, CUDL_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), 0);
    assert_ok(cudl_memory_pool_destroy(pool));
}

TEST(a_pool_can_become_the_current_one)
{
    skip_without(CUDL_FEATURE_MEMORY_POOLS, no_pools);
    cudl_memory_pool original;
    cudl_memory_pool pool;
    cudl_memory_pool current;
    cudl_memory_access access;
    assert_ok(cudl_memory_pool_get_default(0, &original));
    assert_ok(cudl_memory_pool_create(0, NULL, &pool));
    assert_ok(cudl_memory_pool_set_current(0, pool));
    assert_ok(cudl_memory_pool_get_current(0, &current));
    assert_true(current == pool && pool != original);
    assert_ok(cudl_memory_pool_get_access(pool, 0, &access));
    assert_int_equal(access, CUDL_MEM_ACCESS_FLAGS_PROT_READWRITE);
    assert_int_equal(attribute(pool, CUDL_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC), 1);
    assert_ok(cudl_memory_pool_set_attribute(pool, CUDL_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, 0));
    assert_int_equal(attribute(pool, CUDL_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC), 0);
    assert_ok(cudl_memory_pool_set_current(0, original));
    assert_ok(cudl_memory_pool_destroy(pool));
}

TEST(a_limit_on_a_pool_holds_or_is_refused)
{
    skip_without(CUDL_FEATURE_MEMORY_POOLS, no_pools);
    cudl_memory_pool_options options = {.size = sizeof options, .max_bytes = 64 * mebibyte};
    cudl_memory_pool pool;
    cudl_device_ptr address;
    if (driver_version() < 12020) {
        assert_refused(cudl_memory_pool_create(0, &options, &pool), CUDL_ERROR_NOT_SUPPORTED,
                       "CUDA 12.2");
        return;
    }
    assert_ok(cudl_memory_pool_create(0, &options, &pool));
    assert_refused(cudl_memory_allocate_async(256 * mebibyte, pool, given.stream, &address),
                   CUDL_ERROR_OUT_OF_MEMORY, "268435456 bytes");
    assert_ok(cudl_memory_pool_destroy(pool));
}

static void back(cudl_device_ptr address, size_t bytes)
{
    cudl_physical_memory memory;
    cudl_memory_access access;
    assert_ok(cudl_physical_allocate(0, bytes, &memory));
    assert_ok(cudl_virtual_map(address, bytes, memory));
    assert_ok(cudl_physical_release(memory));
    assert_ok(cudl_virtual_get_access(address, 0, &access));
    assert_int_equal(access, CUDL_MEM_ACCESS_FLAGS_PROT_NONE);
    assert_ok(cudl_virtual_set_access(address, bytes, 0, CUDL_MEM_ACCESS_FLAGS_PROT_READWRITE));
    assert_ok(cudl_virtual_get_access(address, 0, &access));
    assert_int_equal(access, CUDL_MEM_ACCESS_FLAGS_PROT_READWRITE);
}

TEST(a_buffer_grows_in_place)
{
    skip_without(CUDL_FEATURE_VIRTUAL_MEMORY, "the device has no virtual memory");
    size_t unit;
    size_t best;
    cudl_device_ptr address;
    assert_ok(cudl_virtual_get_granularity(0, &unit, &best));
    assert_true(unit > 0 && best >= unit);
    assert_ok(cudl_virtual_reserve(2 * unit, 4 * unit, 0, &address));
    assert_int_equal(address % (4 * unit), 0);
    back(address, unit);
    assert_ok(cudl_memory_fill(address, 3, 4, 1));
    back(address + unit, unit);
    assert_ok(cudl_memory_fill(address + unit - 4, 4, 4, 2));
    assert_int_equal(word_at(address), 3);
    assert_int_equal(word_at(address + unit), 4);
    assert_ok(cudl_virtual_unmap(address, unit));
    assert_ok(cudl_virtual_unmap(address + unit, unit));
    assert_ok(cudl_virtual_free(address, 2 * unit));
}

TEST(an_odd_size_is_told_the_granularity)
{
    skip_without(CUDL_FEATURE_VIRTUAL_MEMORY, "the device has no virtual memory");
    cudl_physical_memory memory;
    assert_invalid(cudl_physical_allocate(0, 1000, &memory), "granularity");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(stream_ordered_memory_works_or_names_the_version),
        CASE(a_pool_keeps_memory_until_it_is_trimmed),
        CASE(a_pool_can_become_the_current_one),
        CASE(a_limit_on_a_pool_holds_or_is_refused),
        CASE(a_buffer_grows_in_place),
        CASE(an_odd_size_is_told_the_granularity),
    };
    return RUN(tests);
}
