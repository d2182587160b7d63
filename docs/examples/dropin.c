/*
 * A plain driver-API program, in C or C++, that knows nothing of cudl. Build it with
 *
 *     cc dropin.c -I"$CUDA_PATH/include" $(pkg-config --libs cudl-dropin)
 *
 * Built with CUDA 13's header and -lcuda, it would need a driver of CUDA 12.8 or later.
 */
#include <cuda.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 256
};

static const char ptx[] = ".version 6.0\n.target sm_30\n.address_size 64\n"
                          ".visible .entry add(.param .u64 data, .param .u32 amount)\n{\n"
                          "  .reg .u32 value, extra;\n  .reg .u64 place;\n"
                          "  mov.u32 value, %tid.x;\n"
                          "  ld.param.u64 place, [data];\n"
                          "  ld.param.u32 extra, [amount];\n"
                          "  mad.wide.u32 place, value, 4, place;\n"
                          "  ld.u32 value, [place];\n"
                          "  add.u32 value, value, extra;\n"
                          "  st.u32 [place], value;\n"
                          "  ret;\n}\n";

static void check(CUresult result, const char *call)
{
    const char *name = NULL;
    if (result == CUDA_SUCCESS)
        return;
    cuGetErrorName(result, &name);
    fprintf(stderr, "%s gave %s\n", call, name ? name : "an unknown error");
    exit(1);
}

#define CHECK(call) check(call, #call)

static CUcontext create_context(CUdevice device)
{
    CUcontext context;
#if CUDA_VERSION >= 13000
    CHECK(cuCtxCreate(&context, NULL, 0, device));
#else
    CHECK(cuCtxCreate(&context, 0, device));
#endif
    return context;
}

static void upload_by_lookup(CUdeviceptr data, const unsigned *numbers)
{
    union {
        void *address;
        CUresult (*call)(CUdeviceptr, const void *, size_t);
    } upload;
#if CUDA_VERSION >= 12000
    CHECK(cuGetProcAddress("cuMemcpyHtoD", &upload.address, CUDA_VERSION, 0, NULL));
#else
    CHECK(cuGetProcAddress("cuMemcpyHtoD", &upload.address, CUDA_VERSION, 0));
#endif
    CHECK(upload.call(data, numbers, COUNT * sizeof *numbers));
}

int main(void)
{
    unsigned numbers[COUNT];
    unsigned amount = 1000;
    for (unsigned i = 0; i < COUNT; i++)
        numbers[i] = i;

    CUdevice device;
    CUuuid uuid;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDeviceGetUuid(&uuid, device));
    CUcontext context = create_context(device);

    CUmodule module;
    CUfunction kernel;
    CUdeviceptr data;
    CHECK(cuModuleLoadData(&module, ptx));
    CHECK(cuModuleGetFunction(&kernel, module, "add"));
    CHECK(cuMemAlloc(&data, sizeof numbers));
    upload_by_lookup(data, numbers);

    CUevent start;
    CUevent end;
    float milliseconds;
    void *arguments[] = {&data, &amount};
    CHECK(cuEventCreate(&start, 0));
    CHECK(cuEventCreate(&end, 0));
    CHECK(cuEventRecord(start, NULL));
    CHECK(cuLaunchKernel(kernel, 1, 1, 1, COUNT, 1, 1, 0, NULL, arguments, NULL));
    CHECK(cuEventRecord(end, NULL));
    CHECK(cuEventSynchronize(end));
    CHECK(cuEventElapsedTime(&milliseconds, start, end));
    CHECK(cuMemcpyDtoH(numbers, data, sizeof numbers));
    CHECK(cuCtxDestroy(context));

    unsigned wrong = 0;
    for (unsigned i = 0; i < COUNT; i++)
        wrong += numbers[i] != i + amount;
    printf("%u of %d results are wrong; the kernel took %.3f ms.\n", wrong, COUNT, milliseconds);
    return wrong > 0;
}
