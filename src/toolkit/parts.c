/* What each part is called, and which wheel ships it. */
#include "discovery.h"

static const struct {
    const char *title;
    const char *wheel;
    const char *wheel_before_13; /* followed by "-cu" and the major version */
} parts[CUDLI_PART_COUNT] = {
    [CUDLI_NVRTC] = {"NVRTC", "nvidia-cuda-nvrtc", "nvidia-cuda-nvrtc"},
    [CUDLI_BUILTINS] = {"NVRTC's builtins", "nvidia-cuda-nvrtc", "nvidia-cuda-nvrtc"},
    [CUDLI_NVVM] = {"libnvvm", "nvidia-nvvm", "nvidia-cuda-nvcc"},
    [CUDLI_NVCC] = {"nvcc", "nvidia-cuda-nvcc", NULL},
    [CUDLI_NVJITLINK] = {"nvJitLink", "nvidia-nvjitlink", "nvidia-nvjitlink"},
    [CUDLI_RUNTIME] = {"libcudart", "nvidia-cuda-runtime", "nvidia-cuda-runtime"},
    [CUDLI_HEADERS] = {"headers", "nvidia-cuda-runtime", "nvidia-cuda-runtime"},
    [CUDLI_LIBDEVICE] = {"libdevice", "nvidia-nvvm", "nvidia-cuda-nvcc"},
};

const char *cudli_part_title(enum cudli_part part)
{
    return parts[part].title;
}

bool cudli_part_wheel(enum cudli_part part, int major, char *name, size_t size)
{
    if (major >= 13)
        return snprintf(name, size, "%s", parts[part].wheel) > 0;
    if (!parts[part].wheel_before_13 || (part == CUDLI_NVJITLINK && major < 12))
        return false;
    return snprintf(name, size, "%s-cu%d", parts[part].wheel_before_13, major) > 0;
}
