#include "call.h"

#include <stdio.h>

static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* Folds case by itself, since in some locales "I" is not the capital of "i". */
static bool holds(const char *text, const char *part)
{
    do {
        size_t i = 0;
        while (part[i] && lower(text[i]) == lower(part[i]))
            i++;
        if (!part[i])
            return true;
    } while (*text++);
    return false;
}

static int capability(const cudl_device_properties *device)
{
    return device->major * 10 + device->minor;
}

/* Whether the device falls short. If so, the message says how. */
static bool falls_short(const cudl_device_properties *has, uint64_t features,
                        const cudl_device_requirements *wanted)
{
    if (has->compute_mode == CUDL_COMPUTEMODE_PROHIBITED)
        cudli_set_error("is in the compute mode that prohibits contexts");
    else if (wanted->name && !holds(has->name, wanted->name))
        cudli_set_error("has no \"%s\" in its name", wanted->name);
    else if (capability(has) < wanted->min_capability)
        cudli_set_error("has capability %d, below %d", capability(has), wanted->min_capability);
    else if (has->total_memory < wanted->min_memory)
        cudli_set_error("has %zu bytes of memory, below %zu", has->total_memory,
                        wanted->min_memory);
    else if (has->shared_memory_per_block_optin < wanted->min_shared_memory)
        cudli_set_error("has %zu bytes of shared memory, below %zu",
                        has->shared_memory_per_block_optin, wanted->min_shared_memory);
    else if (has->multiprocessor_count < wanted->min_multiprocessors)
        cudli_set_error("has %d multiprocessors, below %d", has->multiprocessor_count,
                        wanted->min_multiprocessors);
    else if (wanted->features & ~features)
        cudli_set_error("lacks the features %#llx",
                        (unsigned long long)(wanted->features & ~features));
    else
        return false;
    return true;
}

static bool beats(const cudl_device_properties *a, const cudl_device_properties *b)
{
    if (capability(a) != capability(b))
        return capability(a) > capability(b);
    return (int64_t)a->multiprocessor_count * a->clock_khz >
           (int64_t)b->multiprocessor_count * b->clock_khz;
}

static cudl_status choose(const cudl_device_requirements *wanted, cudl_device *device)
{
    char reasons[CUDLI_MESSAGE_SIZE] = "";
    cudl_device_properties best = {0};
    cudl_device chosen = -1;
    int count;
    CUDLI_RETURN_ON_ERROR(cudl_device_count(&count));
    for (cudl_device each = 0; each < count; each++) {
        cudl_device_properties has = {.size = sizeof has};
        uint64_t features;
        CUDLI_RETURN_ON_ERROR(cudl_device_get_properties(each, &has));
        CUDLI_RETURN_ON_ERROR(cudl_device_get_features(each, &features));
        if (falls_short(&has, features, wanted)) {
            size_t used = strlen(reasons);
            snprintf(reasons + used, sizeof reasons - used, " Device %d (%s) %s.", each, has.name,
                     cudl_last_error());
        } else if (chosen < 0 || beats(&has, &best)) {
            best = has;
            chosen = each;
        }
    }
    *device = chosen;
    return chosen < 0 ? cudli_fail(CUDL_ERROR_NO_DEVICE, "no device will do.%s", reasons)
                      : CUDL_SUCCESS;
}

cudl_status cudl_device_choose(const cudl_device_requirements *requirements, cudl_device *device)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(device, -1));
    cudl_device_requirements wanted;
    CUDLI_RETURN_ON_ERROR(
        cudli_error_prefix(__func__, cudli_sized_read(&wanted, sizeof wanted, requirements,
                                                      "cudl_device_requirements")));

    /* A success leaves the last error alone, though devices were turned down on the way. */
    char earlier[CUDLI_MESSAGE_SIZE];
    snprintf(earlier, sizeof earlier, "%s", cudl_last_error());
    CUDLI_RETURN_ON_ERROR(cudli_error_prefix(__func__, choose(&wanted, device)));
    cudli_set_error("%s", earlier);
    return CUDL_SUCCESS;
}
