#include "fixture.h"

static const cudl_memory_location first_device = {CUDL_MEM_LOCATION_TYPE_DEVICE, 0};

static uint64_t attribute_of(cudl_device_ptr address, int attribute)
{
    uint64_t value = 0;
    expect_ok(cu->PointerGetAttribute(&value, attribute, address));
    return value;
}

TEST(allocations_are_checked_and_their_addresses_recycled)
{
    cudl_device_ptr address;
    cudl_device_ptr again;
    size_t bytes;
    expect(cu->MemAlloc_v2(&address, 0), CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemAlloc_v2(&address, (size_t)1 << 50), CUDL_ERROR_OUT_OF_MEMORY);
    expect_ok(cu->MemAlloc_v2(&address, 100));
    expect(address % 256, 0);
    expect_ok(cu->MemGetAddressRange_v2(&again, &bytes, address + 99));
    expect(again == address && bytes == 100, true);
    expect(cu->MemFree_v2(address + 4), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->MemFree_v2(address));
    expect(cu->MemFree_v2(address), CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemGetAddressRange_v2(&again, &bytes, address), CUDL_ERROR_NOT_FOUND);
    expect_ok(cu->MemAlloc_v2(&again, 100));
    expect(again == address, true);
    expect_ok(cu->MemAllocPitch_v2(&address, &bytes, 513, 3, 4));
    expect(bytes, 1024);
    expect(cu->MemAllocPitch_v2(&address, &bytes, 513, 3, 3), CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemAllocManaged(&address, 64, 0), CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemAllocManaged(&address, 0, CUDL_MEM_ATTACH_GLOBAL), CUDL_ERROR_INVALID_VALUE);
}

TEST(host_memory_is_pinned_and_registered_once)
{
    static _Alignas(4096) char own[8192];
    void *pinned;
    unsigned flags;
    cudl_device_ptr address;
    expect_ok(cu->MemHostAlloc(&pinned, 0, 0));
    expect(cu->MemHostAlloc(&pinned, 64, 8), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->MemHostAlloc(&pinned, 64, CUDL_MEMHOSTALLOC_PORTABLE));
    expect_ok(cu->MemHostGetFlags(&flags, pinned));
    expect(flags, CUDL_MEMHOSTALLOC_PORTABLE | CUDL_MEMHOSTALLOC_DEVICEMAP);
    expect(attribute_of((uintptr_t)pinned, CUDL_POINTER_ATTRIBUTE_MEMORY_TYPE),
           CUDL_MEMORYTYPE_HOST);
    expect(cu->MemHostRegister_v2(pinned, 64, 0), CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemHostUnregister(pinned), CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemFreeHost(own), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->MemFreeHost(pinned));
    expect(cu->MemHostGetDevicePointer_v2(&address, own, 0), CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemHostUnregister(own), CUDL_ERROR_HOST_MEMORY_NOT_REGISTERED);
    expect(cu->MemHostRegister_v2(own, 0, 0), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->MemHostRegister_v2(own, 4096, 0));
    expect(cu->MemHostRegister_v2(own + 64, 64, 0), CUDL_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    expect_ok(cu->MemHostGetDevicePointer_v2(&address, own + 8, 0));
    expect(address == (uintptr_t)own + 8, true);
    expect(cu->MemHostUnregister(own + 8), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->MemHostUnregister(own));
}

TEST(a_pointer_tells_what_it_points_to)
{
    int attributes[] = {CUDL_POINTER_ATTRIBUTE_MEMORY_TYPE, CUDL_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                        CUDL_POINTER_ATTRIBUTE_HOST_POINTER, CUDL_POINTER_ATTRIBUTE_RANGE_SIZE};
    int type = 9;
    int ordinal = 9;
    void *host = NULL;
    size_t bytes = 9;
    expect(attribute_of(cells + 8, CUDL_POINTER_ATTRIBUTE_CONTEXT) == (uintptr_t)context, true);
    expect(attribute_of(cells + 8, CUDL_POINTER_ATTRIBUTE_RANGE_START_ADDR) == cells, true);
    expect(attribute_of(cells + 8, CUDL_POINTER_ATTRIBUTE_RANGE_SIZE), 4096);
    expect(attribute_of(cells, CUDL_POINTER_ATTRIBUTE_MEMORY_TYPE), CUDL_MEMORYTYPE_DEVICE);
    expect(attribute_of(cells, CUDL_POINTER_ATTRIBUTE_ACCESS_FLAGS), 3);
    expect(cu->PointerGetAttribute(&host, CUDL_POINTER_ATTRIBUTE_HOST_POINTER, cells),
           CUDL_ERROR_INVALID_VALUE);
    expect(cu->PointerGetAttribute(&type, attributes[0], (uintptr_t)&type),
           CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->PointerGetAttributes(4, attributes, (void *[]){&type, &ordinal, &host, &bytes},
                                       (uintptr_t)&type));
    expect(type, 0);
    expect(ordinal, CUDL_DEVICE_INVALID);
    expect(host == &type, true);
    expect(bytes, 9);
}

TEST(copies_and_fills_stay_inside_their_allocations)
{
    unsigned host[CELL_COUNT + 1] = {1, 2, 3, 4, 5, 6};
    expect(cu->MemcpyHtoD_v2(cells, host, sizeof host), CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemcpyDtoH_v2(host, cells + 4096 - 4, 8), CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemcpyHtoD_v2(cells, NULL, 4), CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemcpyHtoD_v2((uintptr_t)host, host, 4), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->MemcpyHtoD_v2(0, NULL, 0));
    expect(cu->MemsetD32_v2(cells + 2, 0, 1), CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemsetD32_v2(cells, 0, CELL_COUNT + 1), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->MemsetD2D16_v2(cells + 512, 64, 0x102, 3, 2));
    expect(cell(128), 0x1020102);
    expect(cell(128 + 17), 0x102);
    struct cudli_copy3d copy = {
        .from = {.type = CUDL_MEMORYTYPE_HOST, .host = host, .x_bytes = 4, .pitch = 8, .height = 1},
        .to = {.type = CUDL_MEMORYTYPE_DEVICE, .device = cells, .y = 1, .pitch = 16, .height = 2},
        .width_bytes = 4,
        .height = 1,
        .depth = 3};
    expect_ok(cu->Memcpy3D_v2(&copy));
    expect(cell(4) * 100 + cell(12) * 10 + cell(20), 246);
    copy.width_bytes = 12;
    expect(cu->Memcpy3D_v2(&copy), CUDL_ERROR_INVALID_VALUE);
    expect(cu->Memcpy2D_v2(&(struct sim_copy2d){.from_type = CUDL_MEMORYTYPE_HOST,
                                                .from_host = host,
                                                .to_type = CUDL_MEMORYTYPE_DEVICE,
                                                .to_device = cells,
                                                .width_bytes = 8,
                                                .height = 1}),
           CUDL_SUCCESS);
    expect_ok(cu->Memcpy((uintptr_t)&host[0], (uintptr_t)&host[5], 4));
    expect(host[0], 6);
}

TEST(managed_pages_remember_advice)
{
    cudl_device_ptr managed;
    int values[2];
    assert_ok(cu->MemAllocManaged(&managed, 1 << 17, CUDL_MEM_ATTACH_GLOBAL));
    expect(attribute_of(managed, CUDL_POINTER_ATTRIBUTE_IS_MANAGED), 1);
    expect(attribute_of(managed, CUDL_POINTER_ATTRIBUTE_MEMORY_TYPE), CUDL_MEMORYTYPE_DEVICE);
    expect_ok(
        cu->MemAdvise(managed, 1 << 16, CUDL_MEM_ADVISE_SET_PREFERRED_LOCATION, CUDL_DEVICE_CPU));
    expect_ok(cu->MemRangeGetAttribute(values, 4, CUDL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION,
                                       managed, 1 << 16));
    expect(values[0], CUDL_DEVICE_CPU);
    expect_ok(cu->MemRangeGetAttribute(values, 4, CUDL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION,
                                       managed, 1 << 17));
    expect(values[0], CUDL_DEVICE_INVALID);
    expect_ok(cu->MemAdvise(managed, 1 << 17, CUDL_MEM_ADVISE_SET_ACCESSED_BY, 0));
    expect_ok(
        cu->MemRangeGetAttribute(values, 8, CUDL_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, managed, 64));
    expect(values[0] == 0 && values[1] == CUDL_DEVICE_INVALID, true);
    expect_ok(cu->MemPrefetchAsync_v2(managed, 1 << 16, first_device, 0, stream));
    expect_ok(cu->StreamSynchronize(stream));
    expect_ok(cu->MemRangeGetAttribute(values, 4, CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION,
                                       managed, 64));
    expect(values[0], 0);
    expect(cu->MemAdvise(cells, 64, CUDL_MEM_ADVISE_SET_READ_MOSTLY, 0), CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemAdvise(managed, 64, CUDL_MEM_ADVISE_SET_ACCESSED_BY, 99),
           CUDL_ERROR_INVALID_DEVICE);
    expect(cu->MemPrefetchAsync(managed, 64, 99, stream), CUDL_ERROR_INVALID_DEVICE);
    expect(cu->MemPrefetchAsync(managed, 0, 0, stream), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->StreamAttachMemAsync(stream, managed, 0, CUDL_MEM_ATTACH_SINGLE));
    expect(cu->StreamAttachMemAsync(NULL, managed, 0, CUDL_MEM_ATTACH_SINGLE),
           CUDL_ERROR_INVALID_VALUE);
}

static uint64_t pool_figure(cudl_memory_pool pool, int attribute)
{
    uint64_t value = 0;
    expect_ok(cu->MemPoolGetAttribute(pool, attribute, &value));
    return value;
}

TEST(a_pool_counts_what_it_lends_and_keeps)
{
    cudl_memory_pool pool;
    cudl_device_ptr address;
    struct cudli_pool_properties properties = {
        .type = CUDL_MEM_ALLOCATION_TYPE_PINNED, .location = first_device, .max_size = 32 << 20};
    assert_ok(cu->MemPoolCreate(&pool, &properties));
    expect(cu->MemAllocFromPoolAsync(&address, 128 << 20, pool, stream), CUDL_ERROR_OUT_OF_MEMORY);
    expect_ok(cu->MemAllocFromPoolAsync(&address, 0, pool, stream));
    expect_ok(cu->MemAllocFromPoolAsync(&address, 1000, pool, stream));
    expect(pool_figure(pool, CUDL_MEMPOOL_ATTR_USED_MEM_CURRENT), 1000);
    expect(pool_figure(pool, CUDL_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), 32 << 20);
    expect(attribute_of(address, CUDL_POINTER_ATTRIBUTE_MEMPOOL_HANDLE) == (uintptr_t)pool, true);
    expect_ok(cu->MemFreeAsync(address, stream));
    expect_ok(cu->StreamSynchronize(stream));
    expect(pool_figure(pool, CUDL_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), 0);
    expect(pool_figure(pool, CUDL_MEMPOOL_ATTR_USED_MEM_HIGH), 1000);
    expect(cu->MemPoolSetAttribute(pool, CUDL_MEMPOOL_ATTR_USED_MEM_HIGH, &(uint64_t){5}),
           CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemPoolSetAccess(pool, &(struct cudli_access){first_device, 0}, 1),
           CUDL_ERROR_INVALID_DEVICE);
    expect_ok(cu->MemPoolDestroy(pool));
    expect_ok(cu->DeviceGetDefaultMemPool(&pool, 0));
    expect(cu->MemPoolDestroy(pool), CUDL_ERROR_INVALID_VALUE);
}

TEST(one_block_mapped_twice_is_seen_through_both)
{
    const size_t granule = 2 << 20;
    struct cudli_allocation_properties properties = {.type = CUDL_MEM_ALLOCATION_TYPE_PINNED,
                                                     .location = first_device};
    unsigned long long physical;
    cudl_device_ptr range;
    unsigned values[2] = {11, 12};
    expect(cu->MemCreate(&physical, 4096, &properties, 0), CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemAddressReserve(&range, 100, 0, 0, 0), CUDL_ERROR_INVALID_VALUE);
    assert_ok(cu->MemCreate(&physical, granule, &properties, 0));
    assert_ok(cu->MemAddressReserve(&range, 2 * granule, 0, 0, 0));
    expect(cu->MemMap(range, 2 * granule, 0, physical, 0), CUDL_ERROR_NOT_SUPPORTED);
    expect_ok(cu->MemMap(range, granule, 0, physical, 0));
    expect(cu->MemMap(range, granule, 0, physical, 0), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->MemMap(range + granule, granule, 0, physical, 0));
    expect_ok(cu->MemRelease(physical));
    expect(cu->MemcpyHtoD_v2(range, values, 8), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->MemSetAccess(range, 2 * granule, &(struct cudli_access){first_device, 3}, 1));
    expect_ok(cu->MemcpyHtoD_v2(range + granule - 4, values, 8));
    expect_ok(cu->MemcpyDtoH_v2(values, range, 4));
    expect(values[0], 12);
    expect(attribute_of(range + granule, CUDL_POINTER_ATTRIBUTE_RANGE_START_ADDR) - range, 0);
    expect(cu->MemFree_v2(range), CUDL_ERROR_INVALID_VALUE);
    expect(cu->MemAddressFree(range, 2 * granule), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->MemUnmap(range, 2 * granule));
    expect_ok(cu->MemAddressFree(range, 2 * granule));
}

TEST(an_array_holds_its_contents_and_backs_textures)
{
    cudl_array array;
    cudl_array level;
    cudl_mipmapped_array mipmap;
    unsigned long long object;
    unsigned values[4] = {1, 2, 3, 4};
    struct cudli_array3d shape = {4, 2, 0, CUDL_AD_FORMAT_UNSIGNED_INT32, 3, 0};
    expect(cu->Array3DCreate_v2(&array, &shape), CUDL_ERROR_INVALID_VALUE);
    shape.channels = 1;
    assert_ok(cu->Array3DCreate_v2(&array, &shape));
    struct sim_copy2d copy = {.from_type = CUDL_MEMORYTYPE_HOST,
                              .from_host = values,
                              .from_pitch = 8,
                              .to_type = CUDL_MEMORYTYPE_ARRAY,
                              .to_array = array,
                              .to_x_bytes = 8,
                              .width_bytes = 8,
                              .height = 2};
    expect_ok(cu->Memcpy2D_v2(&copy));
    expect_ok(cu->MemcpyAtoH_v2(values, array, 12, 4));
    expect(values[0], 2);
    copy.to_y = 1;
    expect(cu->Memcpy2D_v2(&copy), CUDL_ERROR_INVALID_VALUE);
    struct cudli_resource resource = {.type = CUDL_RESOURCE_TYPE_ARRAY, .array = array};
    expect_ok(cu->SurfObjectCreate(&object, &resource));
    expect_ok(cu->TexObjectCreate(&object, &resource, &(struct cudli_sampler){0}, NULL));
    resource.array = NULL;
    expect_ok(cu->TexObjectGetResourceDesc(&resource, object));
    expect(resource.array == array, true);
    expect_ok(cu->TexObjectDestroy(object));
    resource = (struct cudli_resource){.type = CUDL_RESOURCE_TYPE_LINEAR,
                                       .address = cells + 4,
                                       .format = CUDL_AD_FORMAT_FLOAT,
                                       .channels = 1,
                                       .bytes = 64};
    expect(cu->TexObjectCreate(&object, &resource, &(struct cudli_sampler){0}, NULL),
           CUDL_ERROR_INVALID_VALUE);
    assert_ok(cu->MipmappedArrayCreate(&mipmap, &shape, 9));
    expect_ok(cu->MipmappedArrayGetLevel(&level, mipmap, 2));
    expect(cu->MipmappedArrayGetLevel(&array, mipmap, 3), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->Array3DGetDescriptor_v2(&shape, level));
    expect(shape.width * 10 + shape.height, 11);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(allocations_are_checked_and_their_addresses_recycled),
        CASE(host_memory_is_pinned_and_registered_once),
        CASE(a_pointer_tells_what_it_points_to),
        CASE(copies_and_fills_stay_inside_their_allocations),
        CASE(managed_pages_remember_advice),
        CASE(a_pool_counts_what_it_lends_and_keeps),
        CASE(one_block_mapped_twice_is_seen_through_both),
        CASE(an_array_holds_its_contents_and_backs_textures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
