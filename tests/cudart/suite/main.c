/* Runs the scenarios whose names are given, or all of them, and prints their observations. */
#include "suite.h"

#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *running;

void say(const char *what, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("%s\t%s\t", running, what);
    vprintf(format, arguments);
    printf("\n");
    fflush(stdout);
    va_end(arguments);
}

long long see(const char *what, long long value)
{
    say(what, "%lld", value);
    return value;
}

void prepare(const char *what, int status)
{
    if (status != cudaSuccess)
        see(what, status);
}

const cudl_table *driver(void)
{
    const cudl_table *table;
    cudl_table_get(sizeof *table, &table);
    return table;
}

cudl_context current_context(void)
{
    cudl_context context = NULL;
    driver()->CtxGetCurrent(&context);
    return context;
}

bool primary_is_active(void)
{
    unsigned flags;
    int active = 0;
    driver()->DevicePrimaryCtxGetState(0, &flags, &active);
    return active;
}

void *device_memory(size_t bytes)
{
    void *address = NULL;
    DO(cudaMalloc(&address, bytes));
    DO(cudaMemset(address, 0, bytes));
    DO(cudaDeviceSynchronize());
    return address;
}

int read_int(const void *device_address)
{
    int value = -1;
    DO(cudaMemcpy(&value, device_address, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

unsigned checksum(const void *host_address, size_t bytes)
{
    unsigned sum = 0;
    for (size_t i = 0; i < bytes; i++)
        sum = (sum * 31 + ((const unsigned char *)host_address)[i]) % 1000003;
    return sum;
}

unsigned device_checksum(const void *device_address, size_t bytes)
{
    void *copy = calloc(1, bytes);
    DO(cudaMemcpy(copy, device_address, bytes, cudaMemcpyDeviceToHost));
    unsigned sum = checksum(copy, bytes);
    free(copy);
    return sum;
}

unsigned char *pattern(void)
{
    static unsigned char bytes[4096];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(i % 251 + 1);
    return bytes;
}

/* The simulator runs no device code, so the kernels get bodies on the host there. */
static void prepare_simulator(void)
{
    const char *path = getenv("CUDL_DRIVER");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    if (library)
        give_kernels_bodies(library);
}

static void run_in_child(const struct scenario **scenarios, size_t count)
{
    running = scenarios[0]->name;
    pid_t child = fork();
    if (child == 0) {
        alarm(120);
        prepare_simulator();
        for (size_t i = 0; i < count; i++) {
            running = scenarios[i]->name;
            if (!scenarios[i]->own_process) {
                DO(cudaSetDevice(0));
                cudaGetLastError();
            }
            scenarios[i]->run();
        }
        exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    prepare("the process's wait status", status);
}

static bool is_chosen(const char *name, char **prefixes)
{
    bool chosen = !*prefixes;
    for (; *prefixes; prefixes++)
        chosen |= strncmp(name, *prefixes, strlen(*prefixes)) == 0;
    return chosen;
}

int main(__attribute__((unused)) int argc, char **argv)
{
    const struct scenario *const areas[] = {
        lifetime_scenarios, device_scenarios, memory_scenarios, copy_scenarios,   texture_scenarios,
        stream_scenarios,   graph_scenarios,  kernel_scenarios, export_scenarios,
    };
    register_test_image();
    /* Creating a context is slow, so all the scenarios that can share a process do. */
    const struct scenario *sharing[64];
    size_t count = 0;
    for (size_t area = 0; area < sizeof areas / sizeof *areas; area++) {
        for (const struct scenario *scenario = areas[area]; scenario->name; scenario++) {
            if (!is_chosen(scenario->name, argv + 1))
                continue;
            if (scenario->own_process)
                run_in_child(&scenario, 1);
            else
                sharing[count++] = scenario;
        }
    }
    if (count)
        run_in_child(sharing, count);
    return 0;
}
