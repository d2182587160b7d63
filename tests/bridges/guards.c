/*
 * What the guards refuse and what they pass on. The driver here is a recorder that would accept any
 * value in silence, so every refusal is cudl's own.
 */
#include "recorder.h"

#include <string.h>

static const cudl_table *const cu = &cudli_direct;

/* The status for a value that an older driver rejects, and for one that it accepts in silence. */
#define LOUD CUDL_ERROR_INVALID_VALUE
#define SILENT CUDL_ERROR_NOT_SUPPORTED

enum {
    NEWEST = 13050,
};

static void guard(int version, size_t slot)
{
    publish_driver(version, slot);
    exercised[slot] = true;
}

#define GUARD(version, member) guard(version, CUDLI_SLOT(member))

/* The release before `since` refuses the call, with and without a cap, and `since` forwards it. */
static void check_since(size_t slot, int since, const char *name, cudl_status expected,
                        const uint64_t *arguments)
{
    guard(since - 10, slot);
    check_named(call_slot(slot, arguments), expected, name, since);
    assert_contains(cudl_last_error(), "Update the NVIDIA driver");
    cudli_state->search.version = NEWEST;
    check_named(call_slot(slot, arguments), expected, name, since);
    assert_contains(cudl_last_error(), "Raise the cap");
    guard(since, slot);
    assert_status(call_slot(slot, arguments), RECORDED);
    assert_int_equal(calls, 1);
}

#define SINCE(since, name, status, member, ...) \
    check_since(CUDLI_SLOT(member), since, name, status, (uint64_t[9]){__VA_ARGS__})
#define INTS(...) AT(((int[]){__VA_ARGS__}))
#define STRUCT(type, ...) AT((&(struct cudli_##type){__VA_ARGS__}))

TEST(context_values_are_refused_by_name)
{
    SINCE(12010, "CU_CTX_SYNC_MEMOPS", LOUD, CtxCreate_v2, 0, 0x84);
    SINCE(12010, "CU_CTX_COREDUMP_ENABLE", LOUD, CtxCreate_v3, 0, 0, 0, 0x20);
    SINCE(12010, "CU_CTX_SYNC_MEMOPS", LOUD, DevicePrimaryCtxSetFlags, 0, 0x80);
    SINCE(12010, "USER_COREDUMP_ENABLE", LOUD, DevicePrimaryCtxSetFlags_v2, 0, 0x40);
    SINCE(12090, "CIG_DATA_TYPE_NV_BLOB", LOUD, CtxCreate_v4, 0,
          STRUCT(context_params, .graphics = (int[]){2}));
    SINCE(12050, "CU_LIMIT_SHMEM_SIZE", LOUD, CtxGetLimit, 0, 7);
    SINCE(13040, "CU_LIMIT_PER_BLOCK_MEMORY_SIZE", LOUD, CtxSetLimit, 10);
    SINCE(13000, "ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED", LOUD, DeviceGetP2PAttribute, 0, 5);
    SINCE(13030, "CU_GREEN_CTX_NONE", LOUD, GreenCtxCreate, 0, 0, 0, 0);
    SINCE(13010, "TYPE_WORKQUEUE", 914, DeviceGetDevResource, 0, 0, 10000);
    SINCE(13010, "TYPE_WORKQUEUE", 914, CtxGetDevResource, 0, 0, 10000);
    SINCE(13010, "TYPE_WORKQUEUE_CONFIG", 914, GreenCtxGetDevResource, 0, 0, 1000);
    SINCE(12050, "IGNORE_SM_COSCHEDULING", LOUD, DevSmResourceSplitByCount, 0, 0, 0, 0, 1);
    struct cudli_sm_group groups[2] = {{.flags = 1}, {.flags = 2}};
    SINCE(13040, "GROUP_LOCALITY_DOMAIN_ID", LOUD, DevSmResourceSplit, 0, 2, 0, 0, 0, AT(groups));
    SINCE(12050, "CU_COREDUMP_GENERATION_FLAGS", LOUD, CoredumpGetAttribute, 7);
    SINCE(12050, "CU_COREDUMP_GENERATION_FLAGS", LOUD, CoredumpGetAttributeGlobal, 7);
    size_t size = sizeof(int);
    SINCE(13010, "GZIP_COMPRESS", SILENT, CoredumpSetAttribute, 7, INTS(0x41), AT(&size));
    SINCE(13030, "LOG_ONLY", SILENT, CoredumpSetAttributeGlobal, 7, INTS(INT32_MIN), AT(&size));
    SINCE(13040, "customStorageInfo_out", SILENT, CheckpointProcessCheckpoint, 0,
          AT((void *[8]){H(1)}));
    SINCE(13000, "gpuPairs", SILENT, CheckpointProcessRestore, 0,
          STRUCT(restore_arguments, .gpu_pair_count = 1));
    SINCE(13040, "customStorageInfo_out", SILENT, CheckpointProcessRestore, 0,
          STRUCT(restore_arguments, .custom_storage = H(1)));
}

TEST(a_plain_context_never_goes_to_a_call_that_forbids_it)
{
    for (int version = 11000; version <= 13010; version += 10) {
        publish_driver(version, CUDLI_SLOT(CtxCreate_v2));
        FORWARDS(cu->CtxCreate_v4(H(1), NULL, 3, 4), 1, 3, 4);
        FORWARDS(cu->CtxCreate_v4(H(1), &(struct cudli_context_params){0}, 3, 4), 1, 3, 4);
    }
    GUARD(13020, CtxCreate_v4);
    FORWARDS(cu->CtxCreate_v4(H(1), NULL, 3, 4), 1, 0, 3, 4);
}

TEST(values_that_a_driver_would_ignore_are_refused_by_name)
{
    const char *fabric = "CU_MEM_HANDLE_TYPE_FABRIC";
    SINCE(12030, fabric, SILENT, MemCreate, 0, 0, STRUCT(allocation_properties, .handle_types = 9));
    SINCE(11010, "USAGE_TILE_POOL", SILENT, MemCreate, 0, 0,
          STRUCT(allocation_properties, .usage = 1));
    SINCE(12080, "CU_MEM_CREATE_USAGE_HW_DECOMPRESS", SILENT, MemCreate, 0, 0,
          STRUCT(allocation_properties, .usage = 3));
    SINCE(13040, "RDMA_OVER_PCIE", SILENT, MemCreate, 0, 0,
          STRUCT(allocation_properties, .usage = 4));
    SINCE(12030, fabric, SILENT, MemPoolCreate, 0, STRUCT(pool_properties, .handle_types = 8));
    SINCE(12020, "CUmemPoolProps.maxSize", SILENT, MemPoolCreate, 0,
          STRUCT(pool_properties, .max_size = (size_t)1 << 32));
    SINCE(12080, "CU_MEM_POOL_CREATE_USAGE_HW_DECOMPRESS", SILENT, MemPoolCreate, 0,
          STRUCT(pool_properties, .usage = 2));
    SINCE(12020, "maxSize", SILENT, GraphAddMemAllocNode, 0, 0, 0, 0,
          STRUCT(allocation_node, .pool.max_size = 1));
    SINCE(12030, fabric, SILENT, MemExportToShareableHandle, 0, 0, 8);
    SINCE(12030, fabric, SILENT, MemImportFromShareableHandle, 0, 0, 8);
    SINCE(12030, fabric, SILENT, MemPoolExportToShareableHandle, 0, 0, 8);
    SINCE(12030, fabric, SILENT, MemPoolImportFromShareableHandle, 0, 0, 8);
    SINCE(12030, fabric, SILENT, MulticastCreate, 0,
          STRUCT(multicast_properties, .handle_types = 8));
}

TEST(memory_values_are_refused_by_name)
{
    SINCE(11010, "ATTRIBUTE_ACCESS_FLAGS", LOUD, PointerGetAttribute, 0, 16);
    SINCE(12080, "IS_HW_DECOMPRESS_CAPABLE", LOUD, PointerGetAttributes, 3, INTS(1, 2, 21));
    SINCE(12020, "PREFERRED_LOCATION_TYPE", LOUD, MemRangeGetAttribute, 0, 0, 5);
    SINCE(12020, "LAST_PREFETCH_LOCATION_ID", LOUD, MemRangeGetAttributes, 0, 0, INTS(1, 8), 2);
    SINCE(11010, "CU_MEMHOSTREGISTER_READ_ONLY", LOUD, MemHostRegister_v2, 0, 0, 9);
    SINCE(13040, "gpuDirectRDMACapable", LOUD, MemPoolCreate, 0,
          STRUCT(pool_properties, .rdma_capable = 1));
    SINCE(13000, "TYPE_MANAGED", LOUD, MemPoolCreate, 0, STRUCT(pool_properties, .type = 2));
    SINCE(11030, "USED_MEM_HIGH", LOUD, MemPoolSetAttribute, 0, 8);
    SINCE(13020, "MAX_POOL_SIZE", LOUD, MemPoolGetAttribute, 0, 13);
    SINCE(12080, "MAPPING_TYPE_PCIE", LOUD, MemGetHandleForAddressRange, 0, 0, 0, 1, 1);
    SINCE(13000, "TYPE_DMABUF_FD", LOUD, ImportExternalMemory, 0, INTS(9));
    SINCE(11020, "TIMELINE_SEMAPHORE_FD", LOUD, ImportExternalSemaphore, 0, INTS(9));
    struct cudli_decompression list[2] = {{.algorithm = 1}, {.algorithm = 4}};
    SINCE(12090, "ALGORITHM_LZ4", LOUD, MemBatchDecompressAsync, AT(list), 2);
    SINCE(12090, "ALGORITHM_LZ4", LOUD, MemBatchDecompressAsync_ptsz, AT(list), 2);
}

TEST(locations_are_refused_by_name)
{
    const char *numa = "CU_MEM_LOCATION_TYPE_HOST_NUMA";
    const char *domain = "CU_MEM_LOCATION_TYPE_DEVICE_LOCALITY_DOMAIN";
    struct cudli_access access[2] = {{{1, 0}, 3}, {{3, 0}, 3}};
    SINCE(12020, numa, LOUD, MemCreate, 0, 0, STRUCT(allocation_properties, .location.type = 3));
    SINCE(12020, numa, LOUD, MemGetAllocationGranularity, 0,
          STRUCT(allocation_properties, .location.type = 3));
    SINCE(12020, numa, LOUD, MemSetAccess, 0, 0, AT(access), 2);
    SINCE(12020, numa, LOUD, MemPoolSetAccess, 0, AT(access), 2);
    SINCE(12020, numa, LOUD, MemGetAccess, 0, INTS(3, 0));
    SINCE(12020, numa, LOUD, MemPoolGetAccess, 0, 0, INTS(3, 0));
    SINCE(13040, domain, LOUD, MemAdvise_v2, 0, 0, 0, 6);
    SINCE(13040, domain, LOUD, MemPrefetchAsync_v2, 0, 0, 6);
    SINCE(13040, domain, LOUD, MemPrefetchAsync_v2_ptsz, 0, 0, 6);
    SINCE(13040, domain, LOUD, MemPrefetchBatchAsync, 0, 0, 0, INTS(1, 0, 6, 0), 0, 2);
    SINCE(13040, domain, LOUD, MemPrefetchBatchAsync_ptsz, 0, 0, 0, INTS(6, 0), 0, 1);
    SINCE(13040, domain, LOUD, MemDiscardAndPrefetchBatchAsync, 0, 0, 0, INTS(6, 0), 0, 1);
    SINCE(13040, domain, LOUD, MemDiscardAndPrefetchBatchAsync_ptsz, 0, 0, 0, INTS(6, 0), 0, 1);
    SINCE(13040, domain, LOUD, MemGetDefaultMemPool, 0, INTS(6, 0));
    SINCE(13040, domain, LOUD, MemGetMemPool, 0, INTS(6, 0));
    SINCE(13040, domain, LOUD, MemSetMemPool, INTS(6, 0));
}

TEST(a_value_of_uncertain_date_is_refused_only_under_a_cap)
{
    struct cudli_allocation_properties on_host = {.location.type = CUDL_MEM_LOCATION_TYPE_HOST};
    GUARD(12040, MemCreate);
    FORWARDS(cu->MemCreate(H(1), 2, &on_host, 0), 1, 2, AT(&on_host));
    cudli_state->search.version = 13000;
    check_named(cu->MemCreate(H(1), 2, &on_host, 0), LOUD, "TYPE_HOST", 13000);
}

TEST(array_and_texture_values_are_refused_by_name)
{
    SINCE(11020, "CU_AD_FORMAT_NV12", LOUD, ArrayCreate_v2, 0, STRUCT(array2d, .format = 0xb0));
    SINCE(11050, "CU_AD_FORMAT_BC7_UNORM", LOUD, Array3DCreate_v2, 0,
          STRUCT(array3d, .format = 0x9d));
    SINCE(11060, "CUDA_ARRAY3D_DEFERRED_MAPPING", LOUD, Array3DCreate_v2, 0,
          STRUCT(array3d, .flags = 0x82));
    SINCE(12050, "VIDEO_ENCODE_DECODE", LOUD, MipmappedArrayCreate, 0,
          STRUCT(array3d, .flags = 0x100));
    SINCE(12050, "CU_AD_FORMAT_P010", LOUD, ExternalMemoryGetMappedMipmappedArray, 0, 0,
          STRUCT(external_array, .array.format = 0x9f));
    SINCE(12080, "UNORM_INT_101010_2", LOUD, DeviceGetTexture1DLinearMaxWidth, 0, 0x50);
    SINCE(11050, "UNORM_INT8X1", LOUD, TexObjectCreate, 0,
          STRUCT(resource, .type = 2, .format = 0xc0));
    SINCE(11060, "CU_TRSF_SEAMLESS_CUBEMAP", LOUD, TexObjectCreate, 0, 0,
          STRUCT(sampler, .flags = 0x40));
    SINCE(11060, "CU_TRSF_SEAMLESS_CUBEMAP", LOUD, TexRefSetFlags, 0, 0x40);
    SINCE(11050, "UNORM_INT8X1", LOUD, TexRefSetFormat, 0, 0xc0);

    GUARD(12060, TensorMapEncodeTiled);
    check_named(cu->TensorMapEncodeTiled(0, 13, 0, 0, 0, 0, 0, 0, 0, 3, 0, 0), LOUD, "16U4_ALIGN8B",
                12080);
    check_named(cu->TensorMapEncodeTiled(0, 12, 0, 0, 0, 0, 0, 0, 0, 4, 0, 0), LOUD,
                "128B_ATOM_32B", 12080);
    FORWARDS(cu->TensorMapEncodeTiled(H(1), 12, 5, 0, 0, 0, 0, 0, 4, 3, 4, 4), 1, 12, 5);
    GUARD(12060, TensorMapEncodeIm2col);
    check_named(cu->TensorMapEncodeIm2col(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 6, 0, 0), LOUD,
                "128B_ATOM_64B", 12080);
}

TEST(stream_values_are_refused_by_name)
{
    struct cudli_memory_op list[2] = {{.operation = 1}, {.operation = 8}};
    struct cudli_operations_node node = {.count = 2, .list = list};
    const char *reduction = "CU_STREAM_MEM_OP_ATOMIC_REDUCTION";
    int *cig_data = (int[]){2};
    SINCE(11010, "CU_EVENT_WAIT_EXTERNAL", LOUD, StreamWaitEvent, 0, 0, 1);
    SINCE(11010, "CU_EVENT_WAIT_EXTERNAL", LOUD, StreamWaitEvent_ptsz, 0, 0, 1);
    SINCE(13010, reduction, LOUD, StreamBatchMemOp_v2, 0, 2, AT(list));
    SINCE(13010, reduction, LOUD, StreamBatchMemOp_v2_ptsz, 0, 2, AT(list));
    SINCE(13010, reduction, LOUD, GraphAddBatchMemOpNode, 0, 0, 0, 0, AT(&node));
    SINCE(13010, reduction, LOUD, GraphBatchMemOpNodeSetParams, 0, AT(&node));
    SINCE(13010, reduction, LOUD, GraphExecBatchMemOpNodeSetParams, 0, 0, AT(&node));
    SINCE(13050, "COMMAND_BUFFER_HANDLE_NV", LOUD, StreamBeginCaptureToCig, 0, AT(&cig_data));
    SINCE(13050, "COMMAND_BUFFER_HANDLE_NV", LOUD, StreamBeginCaptureToCig_ptsz, 0, AT(&cig_data));
    GUARD(11060, StreamBatchMemOp);
    check_named(cu->StreamBatchMemOp(0, 2, list, 0), LOUD, reduction, 13010);
    GUARD(11060, StreamBatchMemOp_ptsz);
    check_named(cu->StreamBatchMemOp_ptsz(0, 2, list, 0), LOUD, reduction, 13010);
}

TEST(graph_values_are_refused_by_name)
{
    uint64_t conditional = STRUCT(node, .type = 13);
    SINCE(11070, "USE_NODE_PRIORITY", LOUD, GraphInstantiateWithFlags, 0, 0, 9);
    SINCE(12030, "NODE_TYPE_CONDITIONAL", LOUD, GraphAddNode, 0, 0, 0, 0, conditional);
    SINCE(12030, "NODE_TYPE_CONDITIONAL", LOUD, GraphNodeSetParams, 0, conditional);
    SINCE(12030, "NODE_TYPE_CONDITIONAL", LOUD, GraphExecNodeSetParams, 0, 0, conditional);
    SINCE(12080, "COND_TYPE_SWITCH", LOUD, GraphAddNode_v2, 0, 0, 0, 0, 0,
          STRUCT(node, .type = 13, .conditional_type = 2, .body_count = 2));
    SINCE(12080, "NODE_PARAMS.size", LOUD, GraphAddNode_v2, 0, 0, 0, 0, 0,
          STRUCT(node, .type = 13, .body_count = 2));
    SINCE(12090, "OWNERSHIP_MOVE", LOUD, GraphAddNode_v2, 0, 0, 0, 0, 0,
          STRUCT(node, .type = 4, .ownership = 1));
    SINCE(12080, "HW_DECOMPRESS", SILENT, GraphAddNode_v2, 0, 0, 0, 0, 0,
          STRUCT(node, .type = 10, .allocation.pool.usage = 2));
    SINCE(13050, "MEMCPY_BATCH", LOUD, GraphAddNode_v3, 0, 0, 0, 0, 0, STRUCT(node, .type = 14));
    SINCE(13050, "MEMCPY_BATCH", LOUD, GraphNodeSetParams_v2, 0, STRUCT(node, .type = 14));
    GUARD(11070, GraphDebugDotPrint);
    FORWARDS(cu->GraphDebugDotPrint(H(1), H(2), 0x3e401), 1, 2, 0x2401);
}

#define ATTRIBUTE(...)                                                                 \
    STRUCT(launch_config, .attributes = &(struct cudli_launch_attribute){__VA_ARGS__}, \
           .attribute_count = 1)

TEST(launch_and_function_attributes_are_refused_by_name)
{
    SINCE(12030, "LAUNCH_COMPLETION_EVENT", LOUD, LaunchKernelEx, ATTRIBUTE(.id = 12));
    SINCE(13020, "SHARED_MEMORY_MODE", LOUD, LaunchKernelEx_ptsz, ATTRIBUTE(.id = 18, .number = 2));
    SINCE(13040, "ALLOW_OVERSIZED_SHARED_MEMORY", LOUD, LaunchKernelEx,
          ATTRIBUTE(.id = 18, .number = 3));
    SINCE(13020, "PORTABLE_CLUSTER_SIZE_MODE", LOUD, OccupancyMaxActiveClusters, 0, 0,
          ATTRIBUTE(.id = 17, .number = 1));
    SINCE(12040, "DEVICE_UPDATABLE_KERNEL_NODE", LOUD, OccupancyMaxPotentialClusterSize, 0, 0,
          ATTRIBUTE(.id = 13, .number = 1));
    SINCE(11080, "CLUSTER_DIMENSION", LOUD, GraphKernelNodeSetAttribute, 0, 4, INTS(1, 2, 1));
    SINCE(11070, "CU_LAUNCH_ATTRIBUTE_PRIORITY", LOUD, GraphKernelNodeGetAttribute, 0, 8);
    SINCE(12000, "CU_STREAM_ATTRIBUTE_PRIORITY", LOUD, StreamGetAttribute, 0, 8);
    SINCE(12000, "MEM_SYNC_DOMAIN", LOUD, StreamGetAttribute_ptsz, 0, 10);
    SINCE(13020, "SHARED_MEMORY_MODE", LOUD, StreamSetAttribute, 0, 18, INTS(1));
    SINCE(13020, "SHARED_MEMORY_MODE", LOUD, StreamSetAttribute_ptsz, 0, 18, INTS(1));
    SINCE(11080, "REQUIRED_CLUSTER_WIDTH", LOUD, FuncGetAttribute, 0, 11);
    SINCE(11080, "NON_PORTABLE_CLUSTER_SIZE_ALLOWED", LOUD, FuncSetAttribute, 0, 14, 1);
    SINCE(13030, "DEVICE_NODE_UPDATE_SUPPORTED", LOUD, KernelGetAttribute, 0, 16);
    SINCE(13040, "CU_FUNC_ATTRIBUTE_SHARED_MEMORY_MODE", LOUD, KernelSetAttribute, 17, 1);
}

TEST(jit_options_are_refused_by_name)
{
    uint64_t ones = AT(((void *[]){H(1), H(1)}));
    SINCE(11040, "CU_JIT_LTO", LOUD, LinkCreate, 2, INTS(7, 20), ones);
    SINCE(11070, "CU_JIT_REFERENCED_KERNEL_COUNT", LOUD, LinkCreate_v2, 1, INTS(26), ones);
    SINCE(12000, "CU_JIT_POSITION_INDEPENDENT_CODE", LOUD, ModuleLoadDataEx, 0, 0, 1, INTS(30),
          ones);
    SINCE(12030, "CU_JIT_MIN_CTA_PER_SM", LOUD, LibraryLoadData, 0, 0, INTS(31), ones, 1);
    SINCE(12040, "MAX_THREADS_PER_BLOCK", LOUD, LibraryLoadFromFile, 0, 0, INTS(32), ones, 1);
    SINCE(11040, "CU_JIT_INPUT_NVVM", LOUD, LinkAddData, 0, 5);
    SINCE(11040, "CU_JIT_INPUT_NVVM", LOUD, LinkAddFile, 0, 5);
    SINCE(11040, "CU_JIT_FMA", LOUD, LinkAddData_v2, 0, 1, 0, 0, 0, 1, INTS(24), ones);
    SINCE(11040, "CU_JIT_FTZ", LOUD, LinkAddFile_v2, 0, 1, 0, 1, INTS(21), ones);
    SINCE(11010, "CU_JIT_TARGET sm_86", LOUD, LinkCreate_v2, 1, INTS(9), AT((void *[]){H(86)}));
    SINCE(12000, "CU_JIT_TARGET sm_90a", LOUD, LinkCreate_v2, 1, INTS(9),
          AT((void *[]){H(0x1005a)}));
}

static cudl_status one_hopper(int *major, int *minor, cudl_device device)
{
    *major = 9;
    *minor = 0;
    return device == 0 ? CUDL_SUCCESS : CUDL_ERROR_INVALID_DEVICE;
}

TEST(a_cap_lets_the_gpus_own_target_through)
{
    int target = CUDL_JIT_TARGET;
    GUARD(11040, LinkCreate_v2);
    REPLACE(DeviceComputeCapability, one_hopper);
    FORWARDS(cu->LinkCreate_v2(1, &target, (void *[]){H(90)}, H(1)), 1, AT(&target));
    check_named(cu->LinkCreate_v2(1, &target, (void *[]){H(89)}, H(1)), LOUD, "sm_89", 11080);
}

static cudl_status function_of_kernel_5(cudl_function *function, cudl_library_kernel kernel)
{
    *function = H(6);
    return kernel == H(5) ? CUDL_SUCCESS : CUDL_ERROR_INVALID_HANDLE;
}

static cudl_status needs_function_6(uint64_t first, uint64_t second, uint64_t third)
{
    (void)first;
    return second == 6 || third == 6 ? CUDL_SUCCESS : CUDL_ERROR_INVALID_HANDLE;
}

TEST(occupancy_calls_take_a_library_kernel_from_12_0)
{
    const size_t slots[] = {
        CUDLI_SLOT(OccupancyAvailableDynamicSMemPerBlock),
        CUDLI_SLOT(OccupancyMaxActiveBlocksPerMultiprocessor),
        CUDLI_SLOT(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags),
        CUDLI_SLOT(OccupancyMaxActiveClusters),
        CUDLI_SLOT(OccupancyMaxPotentialBlockSize),
        CUDLI_SLOT(OccupancyMaxPotentialBlockSizeWithFlags),
    };
    for (size_t i = 0; i < CUDLI_COUNT_OF(slots); i++) {
        uint64_t arguments[9] = {0};
        guard(12040, slots[i]);
        cudli_slot_set(&cudli_state->native, slots[i], (cudl_entry_fn)needs_function_6);
        REPLACE(FuncGetAttribute, needs_function_6);
        REPLACE(KernelGetFunction, function_of_kernel_5);
        arguments[i < 4 ? 1 : 2] = 5;
        assert_ok(call_slot(slots[i], arguments));
        arguments[i < 4 ? 1 : 2] = 7;
        assert_status(call_slot(slots[i], arguments), CUDL_ERROR_INVALID_HANDLE);
    }
}

static bool is_guarded(size_t slot)
{
    return cudli_state->states[slot] == CUDL_SYMBOL_NATIVE &&
           cudli_slot_get(cu, slot) != cudli_slot_get(&cudli_state->native, slot);
}

static bool is_always_guarded(size_t slot)
{
    const char *name = cudli_row_name(&cudli_driver_registry, slot);
    return slot == CUDLI_SLOT(DeviceGetAttribute) || strstr(name, "cuGetProcAddress");
}

TEST(the_newest_driver_gets_its_own_entries)
{
    publish_driver(NEWEST, CUDLI_SLOT_COUNT);
    for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++) {
        const char *name = cudli_row_name(&cudli_driver_registry, slot);
        bool takes_code = strstr(name, "Load") || strstr(name, "cuLink");
        if (is_guarded(slot) && !takes_code && !is_always_guarded(slot))
            fail_msg("%s has a guard", name);
    }
}

/* Runs last. The guards that every driver gets are tested with the behaviour of their calls. */
TEST(no_guard_lacks_a_test)
{
    for (int version = 11000; version <= NEWEST; version += 10) {
        publish_driver(version, CUDLI_SLOT_COUNT);
        for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++)
            if (is_guarded(slot) && !exercised[slot] && !is_always_guarded(slot))
                fail_msg("%s has no test", cudli_row_name(&cudli_driver_registry, slot));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(context_values_are_refused_by_name),
        cmocka_unit_test(a_plain_context_never_goes_to_a_call_that_forbids_it),
        cmocka_unit_test(values_that_a_driver_would_ignore_are_refused_by_name),
        cmocka_unit_test(memory_values_are_refused_by_name),
        cmocka_unit_test(locations_are_refused_by_name),
        cmocka_unit_test(a_value_of_uncertain_date_is_refused_only_under_a_cap),
        cmocka_unit_test(array_and_texture_values_are_refused_by_name),
        cmocka_unit_test(stream_values_are_refused_by_name),
        cmocka_unit_test(graph_values_are_refused_by_name),
        cmocka_unit_test(launch_and_function_attributes_are_refused_by_name),
        cmocka_unit_test(jit_options_are_refused_by_name),
        cmocka_unit_test(a_cap_lets_the_gpus_own_target_through),
        cmocka_unit_test(occupancy_calls_take_a_library_kernel_from_12_0),
        cmocka_unit_test(the_newest_driver_gets_its_own_entries),
        cmocka_unit_test(no_guard_lacks_a_test),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
