/* Copies and fills in one, two and three dimensions, with arrays and with symbols. */
#include "suite.h"

enum {
    H2H = cudaMemcpyHostToHost,
    H2D = cudaMemcpyHostToDevice,
    D2H = cudaMemcpyDeviceToHost,
    D2D = cudaMemcpyDeviceToDevice,
    ANY = cudaMemcpyDefault,
    SIZE = 4096,
};

static const struct cudaChannelFormatDesc ints = {32, 0, 0, 0, cudaChannelFormatKindSigned};
static unsigned char host[SIZE];
static unsigned char *from;
static unsigned char *a;
static unsigned char *b;

static void begin(void)
{
    from = pattern();
    a = device_memory(SIZE);
    b = device_memory(SIZE);
    memset(host, 0, SIZE);
}

/* Shows the result of a copy, and a checksum of each buffer after it. */
#define SEE_COPY(...) see_copy(#__VA_ARGS__, __VA_ARGS__)
static void see_copy(const char *what, int status)
{
    DO(cudaDeviceSynchronize());
    say(what, "%d: a %u, b %u, host %u", status, device_checksum(a, SIZE), device_checksum(b, SIZE),
        checksum(host, SIZE));
}

static void linear(void)
{
    begin();
    SEE_COPY(cudaMemcpy(a, from, 100, H2D));
    SEE_COPY(cudaMemcpy_ptds(b + 1, a, 50, D2D));
    SEE_COPY(cudaMemcpy(host + 2, b, 60, D2H));
    SEE_COPY(cudaMemcpy(host + 100, from, 7, H2H));
    SEE_COPY(cudaMemcpyAsync(b + 200, from, 9, ANY, NULL));
    SEE_COPY(cudaMemcpyAsync_ptsz(host + 200, b, 300, ANY, NULL));
    SEE_COPY(cudaMemcpyAsync(host + 600, from, 7, H2H, NULL));
    SEE_COPY(cudaMemcpyPeer(b + 300, 0, a, 0, 10));
    SEE_COPY(cudaMemcpyPeerAsync(b + 400, 0, a, 0, 10, NULL));
    SEE(cudaMemcpyPeer(b, 99, a, 0, 10));
    SEE(cudaMemcpyPeer(b, 99, a, 0, 0));
    SEE(cudaMemcpy(a, from, 4, 9));
    SEE(cudaMemcpy(a, from, 0, 9));
    SEE(cudaMemcpyAsync(a, from, 0, 9, NULL));
    SEE(cudaMemcpy(NULL, from, 4, H2D));
    SEE(cudaMemcpy(host, NULL, 4, D2H));
    SEE(cudaMemcpy(a + 8, from, SIZE, H2D));
}

static void wrong_directions(void)
{
    begin();
    for (int kind = H2H; kind <= ANY; kind++) {
        SEE_COPY(cudaMemcpy(a + kind, from, 8, kind));
        SEE_COPY(cudaMemcpy(b + kind, a, 8, kind));
        SEE_COPY(cudaMemcpy(host + kind, a, 8, kind));
        SEE_COPY(cudaMemcpy(host + 20 + kind, from, 8, kind));
        SEE_COPY(cudaMemcpy2D(a + 99 + kind, 16, from, 16, 8, 2, kind));
        SEE_COPY(cudaMemcpy2D(b + 99 + kind, 16, a, 16, 8, 2, kind));
        SEE_COPY(cudaMemcpy2D(host + 99 + kind, 16, a, 16, 8, 2, kind));
    }
}

static void pitched(void)
{
    begin();
    SEE_COPY(cudaMemcpy2D(a, 33, from, 20, 10, 5, H2D));
    SEE_COPY(cudaMemcpy2D_ptds(b, 17, a, 33, 10, 5, D2D));
    SEE_COPY(cudaMemcpy2DAsync(b + 500, 17, a, 33, 10, 5, D2D, NULL));
    SEE_COPY(cudaMemcpy2DAsync(host, 11, b, 17, 10, 5, ANY, NULL));
    SEE_COPY(cudaMemcpy2D(host + 99, 11, from, 17, 10, 5, H2H));
    SEE(cudaMemcpy2D(a, 8, from, 20, 10, 5, H2D));
    SEE(cudaMemcpy2D(a, 20, from, 8, 10, 5, H2D));
    SEE(cudaMemcpy2D(a, 8, from, 8, 10, 1, H2D));
    SEE(cudaMemcpy2D(a, 0, from, 0, 10, 1, H2D));
    SEE(cudaMemcpy2D(a, 8, from, 8, 10, 0, H2D));
    SEE(cudaMemcpy2D(a, 20, from, 20, 10, 5, 9));
    SEE(cudaMemcpy2D(a, 20, from, 20, 0, 5, 9));
    SEE(cudaMemcpy2D(a, SIZE, from, 20, 10, 5, H2D));
}

static void fills(void)
{
    begin();
    struct cudaPitchedPtr box = {b, 32, 20, 6};
    SEE_COPY(cudaMemset(a + 1, 0x1234, 9));
    SEE_COPY(cudaMemsetAsync_ptsz(a + 20, 2, 9, NULL));
    SEE_COPY(cudaMemset2D_ptds(a + 40, 16, 3, 5, 3));
    SEE_COPY(cudaMemset2DAsync(a + 140, 16, 4, 16, 3, NULL));
    SEE_COPY(cudaMemset3D(box, 5, (struct cudaExtent){7, 2, 3}));
    SEE_COPY(cudaMemset3DAsync(box, 6, (struct cudaExtent){3, 6, 4}, NULL));
    SEE_COPY(cudaMemset3D(box, 7, (struct cudaExtent){32, 6, 2}));
    SEE_COPY(cudaMemset3D(box, 8, (struct cudaExtent){3, 7, 1}));
    SEE_COPY(cudaMemset3D(box, 9, (struct cudaExtent){3, 7, 2}));
    SEE_COPY(cudaMemset3D(box, 10, (struct cudaExtent){33, 2, 2}));
    SEE_COPY(cudaMemset3D(box, 11, (struct cudaExtent){33, 1, 1}));
    SEE_COPY(cudaMemset3D(box, 12, (struct cudaExtent){3, 2, 0}));
    SEE_COPY(cudaMemset3D((struct cudaPitchedPtr){b, 32, 0, 0}, 15, (struct cudaExtent){3, 1, 1}));
    SEE_COPY(cudaMemset2D(a, 4, 13, 5, 3));
    SEE_COPY(cudaMemset2D(a, 4, 14, 5, 1));
    SEE(cudaMemset(NULL, 0, 4));
    SEE(cudaMemset(a + 8, 0, SIZE));
}

static void symbols(void)
{
    begin();
    size_t size = 0;
    void *address = NULL;
    SEE(cudaGetSymbolSize(&size, counter) + size);
    SEE(cudaGetSymbolSize(&size, host));
    SEE(cudaGetSymbolSize(&size, store));
    SEE(cudaGetSymbolAddress(&address, counter + 1));
    SEE(cudaGetSymbolAddress(&address, store));
    SEE_COPY(cudaMemcpyFromSymbol(host, counter, 16, 0, D2H));
    SEE(cudaMemcpyToSymbol(counter, from, 8, 4, H2D));
    SEE_COPY(cudaMemcpyFromSymbolAsync(a, counter, 12, 4, D2D, NULL));
    SEE(cudaMemcpyToSymbolAsync_ptsz(counter, a, 4, 0, ANY, NULL));
    SEE_COPY(cudaMemcpyFromSymbol_ptds(host, counter, 16, 0, ANY));
    SEE(cudaMemcpyToSymbol(counter, from, 16, 4, H2D));
    SEE(cudaMemcpyToSymbol(counter, from, 8, (size_t)-4, H2D));
    SEE(cudaMemcpyFromSymbol(host, counter, 17, 0, D2H));
    SEE(cudaMemcpyToSymbol(counter, from, 4, 0, D2H));
    SEE(cudaMemcpyToSymbol(counter, from, 4, 0, H2H));
    SEE(cudaMemcpyToSymbol(counter, from, 99, 0, H2H));
    SEE(cudaMemcpyFromSymbol(host, counter, 4, 0, H2D));
    SEE(cudaMemcpyToSymbol(host, from, 4, 0, H2D));
    SEE(cudaMemcpyToSymbol(host, from, 4, 0, 9));
    SEE(cudaMemcpyToSymbol(host, from, 0, 0, H2D));
}

static void arrays(void)
{
    begin();
    cudaArray_t x = NULL;
    cudaArray_t y = NULL;
    DO(cudaMallocArray(&x, &ints, 16, 8, 0));
    DO(cudaMallocArray(&y, &ints, 16, 8, 0));
    SEE(cudaMemcpy2DToArray(x, 0, 0, from, 64, 64, 8, H2D));
    SEE(cudaMemcpy2DToArrayAsync(y, 0, 0, a, 64, 64, 8, D2D, NULL));
    SEE_COPY(cudaMemcpy2DFromArray(host, 20, x, 4, 1, 12, 3, D2H));
    SEE(cudaMemcpy2DArrayToArray(y, 8, 2, x, 4, 1, 12, 3, D2D));
    SEE_COPY(cudaMemcpy2DFromArrayAsync(a, 64, y, 0, 0, 64, 8, ANY, NULL));
    SEE(cudaMemcpy2DToArray(x, 0, 0, from, 64, 64, 8, D2H));
    SEE(cudaMemcpy2DToArray(x, 0, 0, from, 64, 64, 8, H2H));
    SEE(cudaMemcpy2DToArray(x, 0, 0, from, 32, 64, 8, H2D));
    SEE(cudaMemcpy2DToArray(x, 0, 0, from, 32, 64, 1, H2D));
    SEE(cudaMemcpy2DToArray(x, 4, 0, from, 64, 64, 8, H2D));
    SEE(cudaMemcpy2DToArray(NULL, 0, 0, from, 64, 64, 8, H2D));
    SEE(cudaMemcpy2DFromArray(host, 64, x, 0, 0, 64, 8, H2D));
    SEE(cudaMemcpy2DArrayToArray(y, 0, 0, x, 0, 0, 12, 3, H2D));
    /* These copies run on from the end of one row into the next. */
    SEE(cudaMemcpyToArray(y, 56, 1, from, 8 + 128 + 12, H2D));
    SEE_COPY(cudaMemcpyFromArray(host, y, 0, 0, 512, D2H));
    SEE(cudaMemcpyToArrayAsync(y, 4, 6, from, 8, H2D, NULL));
    SEE_COPY(cudaMemcpyFromArrayAsync(b, y, 60, 0, 400, D2D, NULL));
    SEE(cudaMemcpyArrayToArray(y, 12, 1, x, 40, 2, 200, D2D));
    SEE_COPY(cudaMemcpyFromArray_ptds(host, y, 0, 0, 512, ANY));
    SEE(cudaMemcpyToArray(y, 0, 7, from, 68, H2D));
    SEE(cudaMemcpyToArray(y, 68, 0, from, 4, H2D));
    SEE(cudaMemcpyToArray(y, 0, 0, from, 4, D2H));
    SEE(cudaMemcpyArrayToArray(y, 0, 0, x, 0, 0, 4, H2D));
    DO(cudaFreeArray(x));
    DO(cudaFreeArray(y));
}

static void volumes(void)
{
    begin();
    cudaArray_t array = NULL;
    DO(cudaMalloc3DArray(&array, &ints, (struct cudaExtent){8, 4, 3}, 0));
    const struct cudaMemcpy3DParms up = {
        .srcPtr = {from, 32, 8, 4}, .dstArray = array, .extent = {8, 4, 3}, .kind = H2D};
    const struct cudaMemcpy3DParms down = {.srcArray = array,
                                           .srcPos = {1, 1, 1},
                                           .dstPtr = {a, 64, 8, 5},
                                           .dstPos = {3, 2, 1},
                                           .extent = {2, 3, 2},
                                           .kind = D2D};
    const struct cudaMemcpy3DParms plain = {.srcPtr = {a, 64, 8, 5},
                                            .srcPos = {3, 2, 1},
                                            .dstPtr = {host, 16, 8, 3},
                                            .extent = {7, 3, 2},
                                            .kind = ANY};
    struct cudaMemcpy3DParms p;
    SEE(cudaMemcpy3D(&up));
    SEE_COPY(cudaMemcpy3DAsync(&down, NULL));
    SEE_COPY(cudaMemcpy3D_ptds(&plain));
    SEE((p = up, p.kind = D2H, cudaMemcpy3D(&p)));
    SEE((p = up, p.kind = H2H, cudaMemcpy3D(&p)));
    SEE((p = up, p.kind = 9, cudaMemcpy3D(&p)));
    SEE((p = up, p.dstPtr.ptr = a, cudaMemcpy3D(&p)));
    SEE((p = up, p.srcPtr.ptr = NULL, cudaMemcpy3D(&p)));
    SEE((p = up, p.srcPtr.pitch = 16, cudaMemcpy3D(&p)));
    SEE((p = up, p.srcPtr.pitch = 4, cudaMemcpy3D(&p)));
    SEE((p = up, p.srcPtr.ysize = 2, cudaMemcpy3D(&p)));
    SEE((p = up, p.extent.depth = 4, cudaMemcpy3D(&p)));
    SEE((p = up, p.extent.depth = 0, cudaMemcpy3D(&p)));
    SEE((p = up, p.extent.depth = 0, p.kind = 9, cudaMemcpy3D(&p)));
    SEE((p = down, p.kind = H2D, cudaMemcpy3D(&p)));
    SEE((p = down, p.kind = H2D, p.dstPtr.ptr = host, cudaMemcpy3D(&p)));
    SEE((p = down, p.kind = H2H, p.dstPtr.ptr = host, cudaMemcpy3D(&p)));
    SEE((p = up, p.kind = D2H, p.srcPtr.ptr = b, cudaMemcpy3D(&p)));
    SEE((p = plain, p.dstPtr.pitch = 4, cudaMemcpy3D(&p)));
    SEE((p = plain, p.dstPtr.ysize = 0, cudaMemcpy3D(&p)));
    SEE((p = plain, p.dstPtr.ysize = 0, p.extent.depth = 1, cudaMemcpy3D(&p)));
    SEE((p = plain, p.dstPtr.pitch = 0, p.extent.depth = p.extent.height = 1, cudaMemcpy3D(&p)));

    struct cudaMemcpy3DPeerParms peer = {
        .srcArray = array, .dstPtr = {b, 64, 8, 5}, .extent = {2, 3, 2}};
    SEE_COPY(cudaMemcpy3DPeer(&peer));
    SEE_COPY((peer.dstPos.x = 5, cudaMemcpy3DPeerAsync(&peer, NULL)));
    SEE((peer.dstDevice = 99, cudaMemcpy3DPeer(&peer)));
    DO(cudaFreeArray(array));
}

static void batches(void)
{
    begin();
    cudaStream_t stream;
    DO(cudaStreamCreate(&stream));
    int in_stream_order[6] = {1};
    void *to[] = {a, b + 5};
    void *sources[] = {from, from + 7};
#if MAJOR == 12
    size_t failed;
    SEE_COPY(cudaMemcpyBatchAsync(to, sources, (size_t[]){8, 9}, 2, (void *)in_stream_order,
                                  (size_t[]){0}, 1, &failed, stream));
#else
    SEE_COPY(cudaMemcpyBatchAsync(to, (const void **)sources, (size_t[]){8, 9}, 2,
                                  (void *)in_stream_order, (size_t[]){0}, 1, stream));
#endif
    DO(cudaStreamDestroy(stream));
}

const struct scenario copy_scenarios[] = {
    {"copies/linear", linear, false},
    {"copies/pitched", pitched, false},
    {"copies/fills", fills, false},
    {"copies/symbols", symbols, false},
    {"copies/arrays", arrays, false},
    {"copies/volumes", volumes, false},
    {"copies/batches", batches, false},
    {"copies/wrong directions", wrong_directions, false},
    {0},
};
