/*
 * Opens a libcudart in a new process, and prints what happened as "key value" lines.
 * Its arguments are pairs: `load FILE` (first), `path FILE`, `root DIR`, and `count yes`.
 */
#include "../../tools/cli/console.h"
#include "base/library.h"
#include "driver.h"
#include "mock.h"

#include <cudl/runtime.h>

#include <string.h>

static bool is_initialised(const cudl_runtime *runtime)
{
    void *mock;
    int count;
    if (cudl_runtime_get_symbol(runtime, "mock_state", &mock) == CUDL_SUCCESS)
        return ((struct mock_state *)mock)->initialised;
    return cudl_driver_available() &&
           cudli_table()->DeviceGetCount(&count) != CUDL_ERROR_NOT_INITIALIZED;
}

static cudl_status report(const cudl_runtime *runtime, bool count)
{
    cudl_runtime_info info = {.size = sizeof info};
    int number;
    CUDLI_RETURN_ON_ERROR(cudl_runtime_get_info(runtime, &info));
    printf("path %s\nmajor %d\nadopted %d\n", info.path, info.major, info.adopted);
    printf("initialised %d\n", is_initialised(runtime));
    printf("name_of_35 %s\n", cudl_runtime_error_name(runtime, 35));
    return count ? cudl_runtime_device_count(runtime, &number) : CUDL_SUCCESS;
}

int main(int argc, char **argv)
{
    if (!cli_console_start(&argc, &argv))
        return 2;
    cudl_runtime_options options = {.size = sizeof options};
    bool count = false;
    for (int i = 1; i + 1 < argc; i += 2) {
        char reason[256];
        if (strcmp(argv[i], "load") == 0 && !cudli_library_open(argv[i + 1], reason, sizeof reason))
            return 2;
        if (strcmp(argv[i], "path") == 0)
            options.path = argv[i + 1];
        if (strcmp(argv[i], "root") == 0)
            options.root = argv[i + 1];
        count |= strcmp(argv[i], "count") == 0;
    }
    cudl_runtime *runtime;
    cudl_status status = cudl_runtime_open(&options, &runtime);
    if (status == CUDL_SUCCESS)
        status = report(runtime, count);
    printf("status %s\nmessage %s\n", cudl_status_name(status), cudl_last_error());
    cudl_runtime_close(runtime);
    return 0;
}
