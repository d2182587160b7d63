/* Lists the GPUs through whichever libcudart is loaded, or else one that the driver supports. */
#include <cudl/runtime.h>

#include <stdio.h>

static cudl_status list_devices(const cudl_runtime *runtime)
{
    int count;
    cudl_status status = cudl_runtime_device_count(runtime, &count);
    for (cudl_device device = 0; device < count && status == CUDL_SUCCESS; device++) {
        cudl_device_properties properties = {.size = sizeof properties};
        status = cudl_runtime_device_get_properties(runtime, device, &properties);
        if (status == CUDL_SUCCESS)
            printf("%d: %s, %d SMs\n", device, properties.name, properties.multiprocessor_count);
    }
    return status;
}

int main(void)
{
    cudl_runtime *runtime;
    cudl_status status = cudl_runtime_open(NULL, &runtime);
    if (status == CUDL_SUCCESS)
        status = list_devices(runtime);
    if (status != CUDL_SUCCESS)
        fprintf(stderr, "%s\n", cudl_last_error());
    cudl_runtime_close(runtime);
    return status != CUDL_SUCCESS;
}
