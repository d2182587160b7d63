/* The name and meaning of each of cudl's own result codes. The driver's are in the registry. */
#include "status_names.h"

#include <string.h>

/* A switch, since a table of pointers would need relocating at each program's start. */
#define OWN(name, meaning)  \
    case CUDL_ERROR_##name: \
        return "CUDL_ERROR_" #name "\0" meaning

const char *cudli_status_name(cudl_status status)
{
    switch (status) {
        OWN(NO_DRIVER, "no NVIDIA driver could be loaded");
        OWN(DRIVER_CONFLICT, "the process holds another driver, or loaded it with other options");
        OWN(LIBRARY_TOO_OLD,
            "the program was built with a newer cudl than the one that it runs on");
        OWN(BAD_SETTING, "an environment variable has a value that cudl cannot use");
        OWN(OUT_OF_HOST_MEMORY, "the host has too little memory");
        OWN(IO, "a file could not be read or written");
        OWN(NO_TOOLKIT, "a part of the CUDA toolkit is not installed");
        OWN(VERSION_MISMATCH, "the toolkit does not suit the driver or the GPU");
        OWN(COMPILE_FAILED, "the source did not compile");
        OWN(LINK_FAILED, "the inputs did not link");
        OWN(TOO_LARGE, "the input is over a limit");
    default:
        return cudli_driver_result_text(status);
    }
}

const char *cudli_status_description(cudl_status status)
{
    const char *name = cudli_status_name(status);
    return name ? name + strlen(name) + 1 : NULL;
}
