/* The last error, and the names and texts of error codes. */
#include "calls.h"

static const char unknown_code[] = "unrecognized error code";

cudaError_t cudli_rt_peek_last_error(void)
{
    CUDLI_RETURN_ON_ERROR(cudli_rt_need_driver());
    return cudli_rt_thread.last_error;
}

cudaError_t cudli_rt_get_last_error(void)
{
    CUDLI_RETURN_ON_ERROR(cudli_rt_need_driver());
    cudaError_t last = cudli_rt_thread.last_error;
    if (last != cudaSuccess)
        cudli_rt_thread.last_error = cudaSuccess;
    return last;
}

static const struct cudli_rt_error *find_error(cudaError_t code)
{
    for (size_t i = 0; i < cudli_rt_release.error_count; i++) {
        if (cudli_rt_release.errors[i].code == code)
            return &cudli_rt_release.errors[i];
    }
    return NULL;
}

const char *cudli_rt_error_name(cudaError_t code)
{
    const struct cudli_rt_error *error = find_error(code);
    return error ? error->name : unknown_code;
}

const char *cudli_rt_error_text(cudaError_t code)
{
    const struct cudli_rt_error *error = find_error(code);
    if (!error)
        return unknown_code;
    const char *text = error->text;
    if (!text)
        cudli_rt_load_table()->GetErrorString(code, &text);
    return text ? text : error->name;
}
