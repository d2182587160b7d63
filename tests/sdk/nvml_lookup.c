/* nvml_lookup NAME...: prints, for each NVML call, whose code serves it. It calls none. */
#include "base/library.h"

#include <cudl/libraries.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *address;
        char path[CUDLI_PATH_MAX] = "missing";
        if (cudl_nvml_get_address(argv[i], &address) == CUDL_SUCCESS)
            cudli_library_path_of(address, path);
        printf("%s\t%s\n", argv[i], cudli_path_name(path));
    }
    return 0;
}
