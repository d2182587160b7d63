/* Fills cudaDeviceProp from the driver's attributes, once for each device. */
#include "calls.h"

#include <stdlib.h>
#include <string.h>

/* How cudaDeviceProp starts in every major version. */
struct identity {
    char name[256];
    cudaUUID_t uuid;
    char luid[8];
    unsigned luid_node_mask;
    size_t memory;
};

/* The size of cudaDeviceProp in CUDA 11, which is the start of CUDA 12's. */
#define V1_SIZE ((size_t)728)

static cudaError_t fill_member(char *properties, const struct cudli_rt_property *member, int device)
{
    int value = 0;
    cudaError_t status = cudli_rt_table->DeviceGetAttribute(&value, member->attribute, device);
    /* An attribute that is newer than the driver stays 0. */
    if (status != cudaSuccess && status != cudaErrorInvalidValue && status != cudaErrorNotSupported)
        return status;
    size_t wide = (unsigned)value;
    memcpy(properties + member->offset, member->size == sizeof wide ? (void *)&wide : &value,
           member->size);
    return cudaSuccess;
}

static cudaError_t query(char *properties, int device)
{
    struct identity *identity = (struct identity *)properties;
    CUDLI_RETURN_ON_ERROR(
        cudli_rt_table->DeviceGetName(identity->name, sizeof identity->name, device));
    /* The first form of the call gives a MIG instance its parent's UUID, where the second cannot.
     */
    if (cudli_rt_table->DeviceGetUuid_v2(&identity->uuid, device) != CUDL_SUCCESS)
        CUDLI_RETURN_ON_ERROR(cudli_rt_table->DeviceGetUuid(&identity->uuid, device));
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->DeviceTotalMem_v2(&identity->memory, device));
    for (size_t i = 0; i < cudli_rt_release.property_count; i++)
        CUDLI_RETURN_ON_ERROR(fill_member(properties, &cudli_rt_release.properties[i], device));
    return cudaSuccess;
}

static cudaError_t stored_properties(int device, const char **properties)
{
    CUDLI_RETURN_ON_ERROR(cudli_rt_check_device(device));
    char *stored = cudli_rt_devices[device].properties;
    if (!stored) {
        char *own = calloc(1, cudli_rt_release.properties_size);
        cudaError_t status = own ? query(own, device) : cudaErrorMemoryAllocation;
        if (status == cudaSuccess &&
            atomic_compare_exchange_strong(&cudli_rt_devices[device].properties, &stored, own))
            stored = own;
        else
            free(own);
        CUDLI_RETURN_ON_ERROR(status);
    }
    *properties = stored;
    return cudaSuccess;
}

static cudaError_t copy_properties(char *out, size_t size, int device)
{
    const char *stored;
    if (!out)
        return cudaErrorInvalidValue;
    CUDLI_RETURN_ON_ERROR(stored_properties(device, &stored));
    memcpy(out, stored, size);
    /* An administrator can change these two while the program runs. CUDA 13 dropped them. */
    for (size_t i = 0; cudli_rt_release.version < 13000 && i < cudli_rt_release.property_count;
         i++) {
        const struct cudli_rt_property *member = &cudli_rt_release.properties[i];
        if (member->attribute == CUDL_DEVICE_ATTRIBUTE_COMPUTE_MODE ||
            member->attribute == CUDL_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)
            CUDLI_RETURN_ON_ERROR(fill_member(out, member, device));
    }
    return cudaSuccess;
}

cudaError_t cudli_rt_properties(void *properties, int device)
{
    return copy_properties(properties, cudli_rt_release.properties_size, device);
}

cudaError_t cudli_rt_properties_v1(void *properties, int device)
{
    return copy_properties(properties, V1_SIZE, device);
}

static int int_property(const char *properties, int attribute)
{
    int value = 0;
    for (size_t i = 0; i < cudli_rt_release.property_count; i++) {
        if (cudli_rt_release.properties[i].attribute == attribute)
            memcpy(&value, properties + cudli_rt_release.properties[i].offset, sizeof value);
    }
    return value;
}

/* Counts the wishes that a device meets, among its name, its memory and its compute capability. */
static int count_matches(const char *wanted, const char *actual)
{
    const struct identity *wish = (const struct identity *)wanted;
    const struct identity *fact = (const struct identity *)actual;
    int major = int_property(actual, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    int minor = int_property(actual, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    int wanted_major = int_property(wanted, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    int wanted_minor = int_property(wanted, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    return (strncmp(wish->name, fact->name, sizeof wish->name) == 0) +
           (fact->memory >= wish->memory) + (major >= wanted_major) +
           (major == wanted_major && minor >= wanted_minor);
}

cudaError_t cudli_rt_choose_device(int *device, const void *wanted)
{
    if (!device || !wanted)
        return cudaErrorInvalidValue;
    int most = -1;
    for (int i = 0; i < cudli_rt_devices_count; i++) {
        const char *actual;
        CUDLI_RETURN_ON_ERROR(stored_properties(i, &actual));
        int matches = count_matches(wanted, actual);
        if (matches > most) {
            most = matches;
            *device = i;
        }
    }
    return cudaSuccess;
}
