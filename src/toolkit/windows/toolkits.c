#include "toolkit/toolkits.h"

#include <ctype.h>

/* CUDA 13 moved the DLLs from bin to bin/x64. Conda keeps all under Library. */
#define LIBRARIES "bin/x64\0bin\0Library/bin/x64\0Library/bin\0"
#define NVVM_FOLDERS "nvvm/bin/x64\0nvvm/bin\0Library/nvvm/bin/x64\0Library/nvvm/bin\0Library/bin\0"

const struct cudli_toolkit_layout cudli_installed_layout = {
    .folders =
        {
            [CUDLI_NVRTC] = LIBRARIES,
            [CUDLI_NVVM] = NVVM_FOLDERS,
            [CUDLI_NVCC] = "bin\0Library/bin\0",
            [CUDLI_NVJITLINK] = LIBRARIES,
            [CUDLI_RUNTIME] = LIBRARIES,
            [CUDLI_HEADERS] = "include\0Library/include\0",
            [CUDLI_LIBDEVICE] = "nvvm/libdevice\0Library/nvvm/libdevice\0Library/bin\0",
        },
    .extra_includes = "",
};

const struct cudli_toolkit_layout cudli_wheel_layouts[] = {
    {
        .wheel_root = "/nvidia/cu13",
        .only_major = 13,
        .folders =
            {
                [CUDLI_NVRTC] = "bin/x86_64\0",
                [CUDLI_NVVM] = "bin/x86_64\0",
                [CUDLI_NVCC] = "bin\0",
                [CUDLI_NVJITLINK] = "bin/x86_64\0",
                [CUDLI_RUNTIME] = "bin/x86_64\0",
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
                [CUDLI_NVRTC] = "cuda_nvrtc/bin\0",
                [CUDLI_NVVM] = "cuda_nvcc/nvvm/bin\0",
                [CUDLI_NVCC] = "cuda_nvcc/bin\0",
                [CUDLI_NVJITLINK] = "nvjitlink/bin\0",
                [CUDLI_RUNTIME] = "cuda_runtime/bin\0",
                [CUDLI_HEADERS] = "cuda_runtime/include\0",
                [CUDLI_LIBDEVICE] = "cuda_nvcc/nvvm/libdevice\0",
            },
        .extra_includes = "cuda_nvcc/include\0cuda_cccl/include\0",
    },
    {0},
};

const char cudli_builtins_prefix[] = "nvrtc-builtins64_";
const char cudli_nvrtc_prefix[] = "nvrtc64_";
const char cudli_runtime_prefix[] = "cudart64_";

const char cudli_usual_toolkit_folders[] =
    "C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v*\0";
const char cudli_usual_python_prefixes[] = "";

const char cudli_home_variable[] = "APPDATA";
const char cudli_user_python_prefix[] = "/Python/Python*";
const char cudli_python_program[] = "/python.exe";
const char cudli_python_folders[] = "";
const char cudli_python_package_folders[] = "Lib/site-packages\0site-packages\0";
const char cudli_search_path_separator[] = ";";

const char *cudli_part_file_names(enum cudli_part part, int major)
{
    switch (part) {
    case CUDLI_NVRTC:
        return major == 13   ? "nvrtc64_130_0.dll\0"
               : major == 12 ? "nvrtc64_120_0.dll\0"
               : major == 11 ? "nvrtc64_112_0.dll\0nvrtc64_111_0.dll\0nvrtc64_110_0.dll\0"
                             : "";
    case CUDLI_NVVM:
        return "nvvm64_40_0.dll\0nvvm64_33_0.dll\0";
    case CUDLI_NVCC:
        return "nvcc.exe\0";
    case CUDLI_NVJITLINK:
        return major == 13 ? "nvJitLink_130_0.dll\0" : major == 12 ? "nvJitLink_120_0.dll\0" : "";
    case CUDLI_RUNTIME:
        return major == 13   ? "cudart64_13.dll\0"
               : major == 12 ? "cudart64_12.dll\0"
               : major == 11 ? "cudart64_110.dll\0"
                             : "";
    case CUDLI_HEADERS:
        return "cuda.h\0";
    case CUDLI_LIBDEVICE:
        return "libdevice.10.bc\0libdevice.compute_35.10.bc\0";
    default:
        return "";
    }
}

bool cudli_path_is_rooted(const char *path)
{
    if (isalpha((unsigned char)path[0]) && path[1] == ':')
        path += 2;
    return path[0] == '/' || path[0] == '\\';
}

/* Links only spare the listing of a folder, and no toolkit or Python for Windows has them. */
bool cudli_link_target(const char *path, char target[CUDLI_PATH_MAX])
{
    (void)path;
    target[0] = '\0';
    return false;
}
