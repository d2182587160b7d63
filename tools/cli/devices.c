#include "command.h"
#include "json.h"
#include "management.h"
#include "nvml/uuid.h"

#include <cudl/device.h>
#include <cudl/diagnosis.h>
#include <cudl/loader.h>

static const struct {
    cudl_feature bit;
    const char *name;
} features[] = {
    {CUDL_FEATURE_MANAGED_MEMORY, "managed_memory"},
    {CUDL_FEATURE_MANAGED_PREFETCH, "managed_prefetch"},
    {CUDL_FEATURE_HOST_REGISTER, "host_register"},
    {CUDL_FEATURE_MEMORY_POOLS, "memory_pools"},
    {CUDL_FEATURE_VIRTUAL_MEMORY, "virtual_memory"},
    {CUDL_FEATURE_STREAM_PRIORITIES, "stream_priorities"},
    {CUDL_FEATURE_STREAM_VALUES_32, "stream_values_32"},
    {CUDL_FEATURE_STREAM_VALUES_64, "stream_values_64"},
    {CUDL_FEATURE_COOPERATIVE_LAUNCH, "cooperative_launch"},
    {CUDL_FEATURE_CLUSTER_LAUNCH, "cluster_launch"},
};

struct device {
    int ordinal;
    cudl_device_properties is;
    uint64_t features;
    char capability[24];
    long long memory_used; /* -1 if unknown */
    char uuid[CUDLI_UUID_TEXT_SIZE];
    char pci[32];
};

static cudl_status describe(struct device *device)
{
    const cudl_device_properties *is = &device->is;
    CUDLI_RETURN_ON_ERROR(cudl_device_get_properties(device->ordinal, &device->is));
    CUDLI_RETURN_ON_ERROR(cudl_device_get_features(device->ordinal, &device->features));
    snprintf(device->capability, sizeof device->capability, "%d.%d", is->major, is->minor);
    snprintf(device->pci, sizeof device->pci, "%04x:%02x:%02x.0", (unsigned)is->pci_domain,
             (unsigned)is->pci_bus, (unsigned)is->pci_device);
    cudli_uuid_format("GPU", is->uuid.bytes, device->uuid);
    device->memory_used = cli_management_memory_used(device->ordinal);
    return CUDL_SUCCESS;
}

static void write_json(const struct device *device)
{
    cudl_driver_info driver = {.size = sizeof driver};
    cudl_driver_get_info(&driver);
    json_object(NULL);
    json_integer("ordinal", device->ordinal);
    json_string("name", device->is.name);
    json_bool("simulated", driver.simulated);
    json_string("uuid", device->uuid);
    json_string("pci", device->pci);
    json_string("capability", device->capability);
    json_integer("multiprocessors", device->is.multiprocessor_count);
    json_integer("clock_khz", device->is.clock_khz);
    json_integer("memory", (long long)device->is.total_memory);
    if (device->memory_used < 0)
        json_string("memory_used", NULL);
    else
        json_integer("memory_used", device->memory_used);
    const char *release = cli_management_get()->release;
    json_string("driver_release", release[0] ? release : NULL);
    json_list("features");
    for (size_t i = 0; i < CUDLI_COUNT_OF(features); i++)
        if (device->features & features[i].bit)
            json_string(NULL, features[i].name);
    json_end();
    json_end();
}

static void write_text(const struct device *device)
{
    printf("%s%d: %s%s\n", cli_style(CLI_BOLD), device->ordinal, device->is.name,
           cli_style(CLI_PLAIN));
    printf("   capability %s, %d SMs at %d MHz, %zu MiB", device->capability,
           device->is.multiprocessor_count, device->is.clock_khz / 1000,
           device->is.total_memory >> 20);
    if (device->memory_used >= 0)
        printf(", %lld MiB in use", device->memory_used >> 20);
    const char *release = cli_management_get()->release;
    printf("\n   %s at %s%s%s\n  ", device->uuid, device->pci, release[0] ? ", driver " : "",
           release);
    for (size_t i = 0; i < CUDLI_COUNT_OF(features); i++)
        if (device->features & features[i].bit)
            printf(" %s", features[i].name);
    putchar('\n');
}

static int write_all(bool json)
{
    cudl_diagnosis diagnosis = {.size = sizeof diagnosis};
    cudl_diagnose(&diagnosis);
    if (diagnosis.problem != CUDL_PROBLEM_NONE)
        return cli_fail(CLI_NO, "%s %s", diagnosis.cause, diagnosis.advice);
    int count;
    if (cudl_device_count(&count) != CUDL_SUCCESS)
        return cli_fail(CLI_NO, "%s", cudl_last_error());
    int status = CLI_FINE;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        struct device device = {.ordinal = ordinal, .is.size = sizeof device.is};
        if (describe(&device) == CUDL_SUCCESS)
            (json ? write_json : write_text)(&device);
        else
            status = cli_fail(CLI_NO, "%s", cudl_last_error());
    }
    return status;
}

static int run(int argc, char **argv)
{
    bool json = cli_wants_json(argc, argv);
    if (json)
        json_list(NULL);
    int status = write_all(json);
    if (json)
        json_end();
    return status;
}

const struct cli_command cli_devices = {
    .name = "devices",
    .summary = "List the GPUs",
    .help = "Usage: cudl devices [--json]\n"
            "\n"
            "Lists each visible GPU, with the features that both it and the driver have. With no\n"
            "GPU it says why, and exits 1. The memory in use and the driver's release come from\n"
            "NVML, and are left out, or null, without it.\n"
            "\n"
            "Options:\n"
            "  --json  Print a list of {ordinal, name, simulated, uuid, pci, capability,\n"
            "          multiprocessors, clock_khz, memory, memory_used, driver_release,\n"
            "          features}\n"
            "\n"
            "Example:\n"
            "  cudl devices --json\n",
    .run = run,
};
