#include "missing_header.h"

#include "base/settings.h"

#include <string.h>

/* Before CUDA 13, a wheel's name ends in -cu11 or -cu12. The first row that matches counts. */
static const struct package {
    const char *header_prefixes; /* each is followed by a space */
    const char *wheel;
    const char *wheel_before_13;
    bool follows_cuda_version;
} packages[] = {
    {"cuda/ cub/ thrust/ nv/ ", "nvidia-cuda-cccl", "nvidia-cuda-cccl", false},
    {"crt/ ", "nvidia-cuda-crt", "nvidia-cuda-nvcc", true},
    {"curand ", "nvidia-curand", "nvidia-curand", false},
    {"cuda.h cuda_fp cuda_bf16 cuda_runtime cuda_pipeline cuda_awbarrier cuda_device_runtime_api.h "
     "cuda_stdint.h cuComplex.h cooperative_groups mma.h math_constants.h math_functions.h "
     "vector_types.h vector_functions.h builtin_types.h driver_types.h device_launch_parameters.h "
     "device_functions.h device_atomic_functions.h library_types.h texture_types.h "
     "surface_types.h channel_descriptor.h sm_20_ sm_30_ sm_32_ sm_35_ sm_60_ sm_61_ ",
     "nvidia-cuda-runtime", "nvidia-cuda-runtime", true},
};

struct cudli_view cudli_missing_header(const struct cudli_job *job)
{
    /* NVRTC says "cannot open" if it searched some folder, and else "could not open". */
    static const char phrase[] = "not open source file \"";
    const char *found = strstr(cudl_compilation_get_log(job->result), phrase);
    if (!found)
        return cudli_view_of("");
    found += strlen(phrase);
    return (struct cudli_view){found, strcspn(found, "\"\n")};
}

static const struct package *package_of(struct cudli_view header)
{
    for (const struct package *each = packages; each < packages + CUDLI_COUNT_OF(packages);
         each++) {
        for (const char *prefix = each->header_prefixes; *prefix;
             prefix = strchr(prefix, ' ') + 1) {
            size_t length = strcspn(prefix, " ");
            if (length <= header.size && memcmp(header.data, prefix, length) == 0)
                return each;
        }
    }
    return NULL;
}

bool cudli_missing_header_is_nvidias(const struct cudli_job *job)
{
    return package_of(cudli_missing_header(job)) != NULL;
}

static void add_wheel(struct cudli_bytes *text, const struct package *package, int version)
{
    const char *quote = package->follows_cuda_version ? "\"" : "";
    if (version >= 13000)
        cudli_bytes_print(text, " %s%s", quote, package->wheel);
    else
        cudli_bytes_print(text, " %s%s-cu%d", quote, package->wheel_before_13, version / 1000);
    if (package->follows_cuda_version)
        cudli_bytes_print(text, "==%d.%d.*\"", CUDLI_VERSION_PARTS(version));
}

void cudli_missing_header_name_wheel(struct cudli_job *job)
{
    struct cudli_view header = cudli_missing_header(job);
    const struct package *package = package_of(header);
    const struct package *runtime = &packages[CUDLI_COUNT_OF(packages) - 1];
    int version = cudl_toolkit_get_part_version(job->toolkit, CUDL_TOOLKIT_NVRTC);
    if (!package)
        return;
    struct cudli_bytes advice = {0};
    cudli_bytes_print(&advice, "%.*s is not installed beside NVRTC %d.%d. Get it with `pip install",
                      (int)header.size, header.data, CUDLI_VERSION_PARTS(version));
    add_wheel(&advice, package, version);
    /* The other wheels' headers count only beside those of the runtime, and need them too. */
    if (package != runtime && !cudl_toolkit_get_part_path(job->toolkit, CUDL_TOOLKIT_HEADERS))
        add_wheel(&advice, runtime, version);
    cudli_bytes_print(&advice, "`, or name its folder as an include folder.");
    cudli_bytes_print(&job->result->log, "note: %s\n", cudli_bytes_view(&advice).data);
    cudli_set_error("%s. %s", cudl_last_error(), cudli_bytes_view(&advice).data);
    cudli_bytes_free(&advice);
}
