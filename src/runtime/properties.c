/* Between cudl's record of a device and the three layouts of cudaDeviceProp. */
#include "runtime/call.h"

#include "base/sized.h"

#include <limits.h>
#include <string.h>

#define FIELD(own, theirs, size, offset, offset_in_13) \
    {offsetof(cudl_device_properties, own),            \
     sizeof((cudl_device_properties){0}.own),          \
     size,                                             \
     {offset, offset_in_13}},
#define ATTRIBUTE(own, attribute, theirs) \
    {offsetof(cudl_device_properties, own), CUDL_DEVICE_ATTRIBUTE_##attribute},

/* The two sizes differ only where cudl has a size_t for an int. */
static const struct field {
    uint16_t own_offset;
    uint16_t own_size;
    uint16_t size;
    uint16_t offsets[2];
} fields[] = {CUDLI_RUNTIME_DEVICE_FIELDS(FIELD)};

static const struct {
    uint16_t own_offset;
    uint16_t attribute;
} attributes[] = {CUDLI_RUNTIME_DEVICE_ATTRIBUTES(ATTRIBUTE)};

static const struct field *const fields_end = fields + sizeof fields / sizeof *fields;

static void read_fields(int major, const union cudli_runtime_device *theirs,
                        cudl_device_properties *own)
{
    for (const struct field *field = fields; field < fields_end; field++) {
        const unsigned char *from = theirs->bytes + field->offsets[major >= 13];
        char *to = (char *)own + field->own_offset;
        if (field->size == field->own_size) {
            memcpy(to, from, field->size);
        } else {
            unsigned narrow;
            memcpy(&narrow, from, sizeof narrow);
            memcpy(to, &(size_t){narrow}, sizeof(size_t));
        }
    }
    own->name[sizeof own->name - 1] = '\0';
}

static void write_fields(int major, const cudl_device_properties *own,
                         union cudli_runtime_device *theirs)
{
    for (const struct field *field = fields; field < fields_end; field++) {
        const char *from = (const char *)own + field->own_offset;
        unsigned char *to = theirs->bytes + field->offsets[major >= 13];
        if (field->size == field->own_size) {
            memcpy(to, from, field->size);
        } else {
            size_t wide;
            memcpy(&wide, from, sizeof wide);
            memcpy(to, &(int){wide < INT_MAX ? (int)wide : INT_MAX}, sizeof(int));
        }
    }
}

/* An attribute that the driver is too old to know stays 0. Gives libcudart's code. */
static int read_attributes(const cudl_runtime *runtime, cudl_device device,
                           cudl_device_properties *own)
{
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
        int value = 0;
        int code = runtime->table.DeviceGetAttribute(&value, attributes[i].attribute, device);
        if (code == CUDL_ERROR_INVALID_VALUE)
            cudli_runtime_forget(runtime, code);
        else if (code)
            return code;
        else
            memcpy((char *)own + attributes[i].own_offset, &value, sizeof value);
    }
    return 0;
}

cudl_status cudl_runtime_device_get_properties(const cudl_runtime *runtime, cudl_device device,
                                               cudl_device_properties *properties)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(properties, "cudl_device_properties"));
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(runtime));
    union cudli_runtime_device theirs = {0};
    cudl_device_properties own = {.size = sizeof own};
    /* libcudart 12 keeps the plain name for the layout of 11. */
    cudl_status status =
        runtime->major == 12
            ? CUDLI_RUNTIME_CALL(runtime, GetDeviceProperties_v2, (&theirs, device))
            : CUDLI_RUNTIME_CALL(runtime, GetDeviceProperties, (&theirs, device));
    if (status == CUDL_SUCCESS)
        status = cudli_runtime_check(runtime, read_attributes(runtime, device, &own), __func__,
                                     "cudaDeviceGetAttribute");
    if (status != CUDL_SUCCESS)
        return cudli_fail(status, "%s It asked about device %d.", cudl_last_error(), device);
    read_fields(runtime->major, &theirs, &own);
    cudli_sized_write(properties, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_runtime_device_choose(const cudl_runtime *runtime,
                                       const cudl_device_properties *wanted, cudl_device *device)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(device));
    *device = -1;
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(runtime));
    cudl_device_properties own;
    CUDLI_RETURN_ON_ERROR(cudli_sized_read(&own, sizeof own, wanted, "cudl_device_properties"));
    own.name[sizeof own.name - 1] = '\0';
    if (own.major == 0) {
        /* This is how libcudart is told that any capability will do. */
        own.major = -1;
        own.minor = -1;
    }
    union cudli_runtime_device theirs = {0};
    write_fields(runtime->major, &own, &theirs);
    cudl_device chosen;
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_CALL(runtime, ChooseDevice, (&chosen, &theirs)));
    *device = chosen;
    return CUDL_SUCCESS;
}
