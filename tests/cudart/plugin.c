/* A plugin that holds a static runtime, and registers its code as nvcc's output would. */
#include "suite/suite.h"

static void **image;

__attribute__((constructor)) static void register_code(void)
{
    image = register_ptx(test_ptx);
    register_kernel(image, idle, idle);
    __cudaRegisterFatBinaryEnd(image);
}

__attribute__((destructor)) static void unregister_code(void)
{
    __cudaUnregisterFatBinary(image);
}

__attribute__((visibility("default"))) int plugin_run(void);

int plugin_run(void)
{
    int status = cudaSetDevice(0);
    if (status == cudaSuccess)
        status = cudaLaunchKernel(idle, ONE, ONE, NULL, 0, NULL);
    return status == cudaSuccess ? cudaDeviceSynchronize() : status;
}
