/* A driver-API program. It declares its own calls, so that it builds with no toolkit. */
#include <stdio.h>

struct CUctx_st;

int cuInit(unsigned flags);
int cuCtxCreate_v4(struct CUctx_st **context, void *options, unsigned flags, int device);
int cuCtxDestroy_v2(struct CUctx_st *context);
int cuMemAlloc_v2(unsigned long long *address, size_t bytes);
int cuMemsetD32_v2(unsigned long long address, unsigned value, size_t count);
int cuMemcpyDtoH_v2(void *host, unsigned long long address, size_t bytes);

int main(void)
{
    struct CUctx_st *context;
    unsigned long long address;
    unsigned value = 0;
    int status = cuInit(0);
    if (status) {
        printf("no GPU: error %d\n", status);
        return 1;
    }
    /* Drivers before CUDA 12.5 lack this version of cuCtxCreate. */
    if (cuCtxCreate_v4(&context, NULL, 0, 0) || cuMemAlloc_v2(&address, sizeof value) ||
        cuMemsetD32_v2(address, 4711, 1) || cuMemcpyDtoH_v2(&value, address, sizeof value) ||
        cuCtxDestroy_v2(context))
        return 2;
    printf("read back %u\n", value);
    return 0;
}
