#include "toolkit/toolkits.h"

#include <unistd.h>

#ifdef __aarch64__
#define MULTIARCH "lib/aarch64-linux-gnu\0"
#define TARGET_INCLUDES "targets/sbsa-linux/include\0targets/aarch64-linux/include\0"
#else
#define MULTIARCH "lib/x86_64-linux-gnu\0"
#define TARGET_INCLUDES "targets/x86_64-linux/include\0"
#endif

static const char libraries[] = "lib64\0lib\0" MULTIARCH;
static const char nvvm_libraries[] = "nvvm/lib64\0lib64\0lib\0" MULTIARCH;
static const char includes[] = "include\0" TARGET_INCLUDES;

/* NVIDIA's packages, Arch's, conda's (with headers under targets/) and Debian's (in /usr). */
const struct cudli_toolkit_layout cudli_installed_layout = {
    .folders =
        {
            [CUDLI_NVRTC] = libraries,
            [CUDLI_NVVM] = nvvm_libraries,
            [CUDLI_NVCC] = "bin\0",
            [CUDLI_NVJITLINK] = libraries,
            [CUDLI_RUNTIME] = libraries,
            [CUDLI_HEADERS] = includes,
            [CUDLI_LIBDEVICE] = "nvvm/libdevice\0lib/nvidia-cuda-toolkit/libdevice\0lib\0",
        },
    .extra_includes = "",
};

const struct cudli_toolkit_layout cudli_wheel_layouts[] = {
    {
        .wheel_root = "/nvidia/cu13",
        .only_major = 13,
        .folders =
            {
                [CUDLI_NVRTC] = "lib\0",
                [CUDLI_NVVM] = "lib\0nvvm/lib64\0",
                [CUDLI_NVCC] = "bin\0",
                [CUDLI_NVJITLINK] = "lib\0",
                [CUDLI_RUNTIME] = "lib\0",
                [CUDLI_HEADERS] = "include\0",
                [CUDLI_LIBDEVICE] = "nvvm/libdevice\0",
            },
        .extra_includes = "",
    },
    {
        /* The wheels of CUDA 11 and 12 share these folders. */
        .wheel_root = "/nvidia",
        .folders =
            {
                [CUDLI_NVRTC] = "cuda_nvrtc/lib\0",
                [CUDLI_NVVM] = "cuda_nvcc/nvvm/lib64\0",
                [CUDLI_NVCC] = "cuda_nvcc/bin\0",
                [CUDLI_NVJITLINK] = "nvjitlink/lib\0",
                [CUDLI_RUNTIME] = "cuda_runtime/lib\0",
                [CUDLI_HEADERS] = "cuda_runtime/include\0",
                [CUDLI_LIBDEVICE] = "cuda_nvcc/nvvm/libdevice\0",
            },
        .extra_includes = "cuda_nvcc/include\0cuda_cccl/include\0",
    },
    {0},
};

static const struct {
    enum cudli_part part;
    int major; /* 0 for any */
    const char *names;
} file_names[] = {
    {CUDLI_NVRTC, 13, "libnvrtc.so.13\0"},
    {CUDLI_NVRTC, 12, "libnvrtc.so.12\0"},
    {CUDLI_NVRTC, 11, "libnvrtc.so.11.2\0libnvrtc.so.11.1\0libnvrtc.so.11.0\0"},
    {CUDLI_NVVM, 0, "libnvvm.so.4\0libnvvm.so\0libnvvm.so.3\0"},
    {CUDLI_NVCC, 0, "nvcc\0"},
    {CUDLI_NVJITLINK, 13, "libnvJitLink.so.13\0"},
    {CUDLI_NVJITLINK, 12, "libnvJitLink.so.12\0"},
    {CUDLI_RUNTIME, 13, "libcudart.so.13\0"},
    {CUDLI_RUNTIME, 12, "libcudart.so.12\0"},
    {CUDLI_RUNTIME, 11, "libcudart.so.11.0\0"},
    {CUDLI_HEADERS, 0, "cuda.h\0"},
    {CUDLI_LIBDEVICE, 0, "libdevice.10.bc\0libdevice.compute_35.10.bc\0"},
};

const char cudli_builtins_prefix[] = "libnvrtc-builtins.so.";
const char cudli_nvrtc_prefix[] = "libnvrtc";
const char cudli_runtime_prefix[] = "libcudart";

const char cudli_usual_toolkit_folders[] = "/usr/local/cuda\0"   /* NVIDIA's default */
                                           "/usr/local/cuda-*\0" /* its other versions */
                                           "/opt/cuda\0"         /* Arch */
                                           "/usr\0";             /* Debian */
const char cudli_usual_python_prefixes[] = "/usr/local\0";

const char cudli_home_variable[] = "HOME";
const char cudli_user_python_prefix[] = "/.local";
const char cudli_python_program[] = "/bin/python3";
const char cudli_python_folders[] = "/lib/python*";
const char cudli_python_package_folders[] = "site-packages\0dist-packages\0";
const char cudli_search_path_separator[] = ":";

const char *cudli_part_file_names(enum cudli_part part, int major)
{
    for (size_t i = 0; i < sizeof file_names / sizeof *file_names; i++)
        if (file_names[i].part == part && (!file_names[i].major || file_names[i].major == major))
            return file_names[i].names;
    return "";
}

bool cudli_path_is_rooted(const char *path)
{
    return path[0] == '/';
}

bool cudli_link_target(const char *path, char target[CUDLI_PATH_MAX])
{
    ssize_t length = readlink(path, target, CUDLI_PATH_MAX - 1);
    target[length > 0 ? length : 0] = '\0';
    return length > 0;
}
