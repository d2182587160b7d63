/* The environment: CUDL_SIM_* at the first call, and CUDA_VISIBLE_DEVICES at cuInit. */
#include "state.h"

#include "base/process.h"
#include "gpus.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>

static void complain(const char *variable, const char *text, const char *reason)
{
    fprintf(stderr, "cudl's simulated driver cannot use \"%s\" in %s: %s.\n", text, variable,
            reason);
    sim.bad_settings = true;
}

/* A whole number up to `most`, which K, M, G or T may multiply. */
static uint64_t read_number(const char *variable, uint64_t fallback, uint64_t most)
{
    static const char units[] = "kmgt";
    const char *list = cudli_process_getenv(variable);
    char text[64];
    if (!sim_list_next(&list, text, sizeof text))
        return fallback;
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    end += unit != NULL;
    bool ends = !*list && (!*end || strcasecmp(end, "b") == 0 || strcasecmp(end, "ib") == 0);
    if (isdigit((unsigned char)*text) && ends && !errno && number <= most >> shift)
        return number << shift;
    complain(variable, text, "it is not a whole number, or is too large");
    return fallback;
}

/* Devices past the end of CUDL_SIM_GPU repeat its last entry. Returns the length of the list. */
static int read_gpus(void)
{
    const char *list = cudli_process_getenv("CUDL_SIM_GPU");
    char text[64];
    snprintf(text, sizeof text, "%s", sim_gpu_default(sim_release));
    int listed = 0;
    for (int i = 0; i < SIM_MAX_DEVICES; i++) {
        listed += sim_list_next(&list, text, sizeof text);
        sim.devices[i].number = i;
        if (!sim_device_describe(&sim.devices[i], text)) {
            complain("CUDL_SIM_GPU", text, "it is not a known architecture, such as sm_86");
            break;
        }
        if (sim_gpu_check(sim_release, &sim.devices[i].architecture) != CUDL_SUCCESS) {
            complain("CUDL_SIM_GPU", text, cudl_last_error());
            break;
        }
    }
    return listed ? listed : 1;
}

static void set_everywhere(int attribute, int value)
{
    for (int i = 0; i < SIM_MAX_DEVICES; i++)
        sim.devices[i].attributes[attribute] = value;
}

static void read_attributes(void)
{
    if (read_number("CUDL_SIM_STREAM_MEM_OPS", 0, 1)) {
        set_everywhere(CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_MEM_OPS_V1, 1);
        set_everywhere(CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V1, 1);
        set_everywhere(CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR_V1, 1);
    }
    const char *list = cudli_process_getenv("CUDL_SIM_ATTRIBUTES");
    for (char text[64]; sim_list_next(&list, text, sizeof text);) {
        char *end;
        long long attribute = strtoll(text, &end, 10);
        end += strspn(end, " ");
        const char *digits = end + (*end == '=');
        bool valid = *end == '=' && attribute > 0 && attribute < SIM_ATTRIBUTE_COUNT;
        long long value = strtoll(digits, &end, 10);
        if (valid && end > digits && !*end && value >= INT32_MIN && value <= INT32_MAX)
            set_everywhere((int)attribute, (int)value);
        else
            complain("CUDL_SIM_ATTRIBUTES", text, "it is not ATTRIBUTE=VALUE, in numbers");
    }
}

static void read_failures(void)
{
    const char *list = cudli_process_getenv("CUDL_SIM_FAIL");
    for (char text[256]; sim_list_next(&list, text, sizeof text);) {
        const char *wrong = "there are too many failures";
        if (sim.failure_count < SIM_MAX_FAILURES)
            wrong = sim_failure_parse(text, &sim.failures[sim.failure_count]);
        if (wrong)
            complain("CUDL_SIM_FAIL", text, wrong);
        else
            sim.failure_count++;
    }
}

void sim_read_settings(void)
{
    sim.device_count = (int)read_number("CUDL_SIM_DEVICES", (uint64_t)read_gpus(), SIM_MAX_DEVICES);
    sim.installed_count = sim.device_count;
    sim.no_peers = !read_number("CUDL_SIM_PEERS", 1, 1);
    uint64_t bytes = read_number("CUDL_SIM_MEMORY", (uint64_t)8 << 30, SIM_MAX_MEMORY);
    const char *names = cudli_process_getenv("CUDL_SIM_NAME");
    char name[200] = "";
    for (int i = 0; i < SIM_MAX_DEVICES; i++) {
        sim.devices[i].total_bytes = bytes;
        sim_list_next(&names, name, sizeof name);
        if (*name)
            sim_device_set_name(&sim.devices[i], name);
    }
    read_attributes();
    read_failures();
}

/* The number of the one device that an ordinal or the start of a UUID names, or -1. */
static int find_device(const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (end > text)
        return number >= 0 && number < sim.device_count ? (int)number : -1;
    int found = -1;
    for (int i = 0; i < sim.device_count; i++) {
        unsigned char uuid[16];
        char name[48] = "GPU";
        sim_device_uuid(&sim.devices[i], uuid);
        for (int byte = 0; byte < 16; byte++) {
            bool dash = byte == 0 || (byte >= 4 && byte <= 10 && byte % 2 == 0);
            snprintf(name + strlen(name), 4, dash ? "-%02x" : "%02x", uuid[byte]);
        }
        if (strlen(text) <= 4 || strncasecmp(name, text, strlen(text)) != 0)
            continue;
        if (found >= 0)
            return -1;
        found = sim.devices[i].number;
    }
    return found;
}

/* As in the driver, the list ends at the first entry that names no device. */
cudl_status sim_apply_visibility(void)
{
    const char *list = cudli_process_getenv("CUDA_VISIBLE_DEVICES");
    if (!list)
        return sim.device_count ? CUDL_SUCCESS : CUDL_ERROR_NO_DEVICE;
    int count = 0;
    for (char text[64]; sim_list_next(&list, text, sizeof text); count++) {
        int number = find_device(text);
        if (number < 0)
            break;
        int place = 0;
        while (sim.devices[place].number != number)
            place++;
        if (place < count)
            return CUDL_ERROR_INVALID_DEVICE;
        struct sim_device chosen = sim.devices[place];
        sim.devices[place] = sim.devices[count];
        sim.devices[count] = chosen;
    }
    sim.device_count = count;
    return count ? CUDL_SUCCESS : CUDL_ERROR_NO_DEVICE;
}
