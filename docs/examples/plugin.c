/* The plugin of plugin_host.c. It needs cudl's headers, and links nothing. */
#include <cudl/table.h>

cudl_status plugin_fill(const cudl_table *cu, cudl_context context, cudl_device_ptr word);

cudl_status plugin_fill(const cudl_table *cu, cudl_context context, cudl_device_ptr word)
{
    /* The host may have an older cudl, whose table is shorter. Check the last member used. */
    if (!CUDL_TABLE_HAS(cu, MemsetD32_v2))
        return CUDL_ERROR_LIBRARY_TOO_OLD;

    /* Push and pop, so that the thread's current context is the same afterwards. */
    cudl_status status = cu->CtxPushCurrent_v2(context);
    if (status != CUDL_SUCCESS)
        return status;
    status = cu->MemsetD32_v2(word, 42, 1);
    cu->CtxPopCurrent_v2(&context);
    return status;
}
