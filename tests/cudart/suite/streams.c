/* Streams, events, host functions, capture and the per-thread default stream. */
#include "suite.h"

#include <sched.h>
#include <stdatomic.h>

static atomic_bool released;
static cudaStream_t seen_stream;
static int seen_status = -1;

static void wait_for_release(__attribute__((unused)) void *unused)
{
    while (!released)
        sched_yield();
}

static void note_callback(cudaStream_t stream, cudaError_t status, __attribute__((unused)) void *p)
{
    seen_stream = stream;
    seen_status = status;
}

static void streams(void)
{
    cudaStream_t stream;
    unsigned flags = 9;
    int value = 9;
    SEE(cudaStreamCreateWithFlags(&stream, 8));
    SEE(cudaStreamCreateWithPriority(&stream, CUDL_STREAM_NON_BLOCKING, -1));
    SEE(cudaStreamGetFlags(stream, &flags) + flags);
    SEE(cudaStreamGetPriority(stream, &value) + value);
    SEE(cudaStreamGetDevice(stream, &value) + value);
    SEE(cudaStreamAddCallback(stream, note_callback, NULL, 1));
    SEE(cudaStreamAddCallback(stream, note_callback, NULL, 0));
    SEE(cudaStreamSynchronize(stream));
    SEE(seen_status + 10 * (seen_stream == stream));
    SEE(cudaStreamAddCallback_ptsz(NULL, note_callback, NULL, 0));
    SEE(cudaStreamSynchronize_ptsz(NULL));
    SEE((intptr_t)seen_stream);
    SEE(cudaStreamDestroy(stream));
    SEE(cudaStreamDestroy(CUDL_STREAM_LEGACY));
}

static void events(void)
{
    cudaEvent_t start;
    cudaEvent_t end;
    cudaEvent_t untimed;
    float milliseconds;
    SEE(cudaEventCreateWithFlags(&start, 8));
    SEE(cudaEventCreateWithFlags(&start, CUDL_EVENT_INTERPROCESS));
    DO(cudaEventCreate(&start));
    DO(cudaEventCreate(&end));
    DO(cudaEventCreateWithFlags(&untimed, CUDL_EVENT_DISABLE_TIMING));
    SEE(cudaEventElapsedTime(&milliseconds, start, end));
    SEE(cudaGetLastError());
    SEE(cudaEventRecord(start, NULL));
    SEE(cudaEventRecordWithFlags(untimed, NULL, 0));
    SEE(cudaEventSynchronize(untimed));
    SEE(cudaStreamWaitEvent(NULL, start, 8));
    SEE(cudaEventElapsedTime(&milliseconds, start, untimed));
    SEE(cudaGetLastError());
    SEE(cudaLaunchHostFunc(NULL, wait_for_release, NULL));
    released = true;
    SEE(cudaEventRecord(end, NULL));
    SEE(cudaEventSynchronize(end));
    SEE(cudaEventElapsedTime(&milliseconds, start, end));
    SEE(cudaEventDestroy(start) + cudaEventDestroy(end) + cudaEventDestroy(untimed));
}

static void pending_work(void)
{
    cudaEvent_t event;
    float milliseconds;
    DO(cudaEventCreate(&event));
    released = false;
    DO(cudaLaunchHostFunc(NULL, wait_for_release, NULL));
    DO(cudaEventRecord(event, NULL));
    SEE(cudaEventQuery(event));
    SEE(cudaStreamQuery(NULL));
    SEE(cudaGetLastError());
    SEE(cudaEventElapsedTime(&milliseconds, event, event));
    SEE(cudaGetLastError());
    released = true;
    SEE(cudaDeviceSynchronize());
    DO(cudaEventDestroy(event));
}

static void call_from_host_function(void *results)
{
    int device;
    ((int *)results)[0] = cudaGetDevice(&device);
    ((int *)results)[1] = cudaStreamQuery(NULL);
}

static void calls_from_a_host_function(void)
{
    int results[2] = {-1, -1};
    DO(cudaLaunchHostFunc(NULL, call_from_host_function, results));
    DO(cudaDeviceSynchronize());
    SEE(results[0]);
    SEE(results[1]);
}

static void capture(void)
{
    int *out = device_memory(4096);
    cudaStream_t stream;
    cudaGraph_t graph = NULL;
    void *address;
    int status = -1;
    size_t count = 0;
    /* A capture of the per-thread stream shows which calls went to that stream. */
    SEE(cudaStreamBeginCapture(NULL, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    SEE(cudaStreamBeginCapture_ptsz(NULL, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    SEE(cudaStreamIsCapturing(CUDL_STREAM_PER_THREAD, &status) + status);
    SEE(cudaLaunchKernel_ptsz(idle, ONE, ONE, NULL, 0, NULL));
    SEE(cudaLaunchKernelExC_ptsz(&(cudaLaunchConfig_t){.gridDim = ONE, .blockDim = ONE}, idle,
                                 NULL));
    SEE(cudaMemsetAsync_ptsz(out, 1, 4, NULL));
    SEE(cudaMemset3DAsync_ptsz((struct cudaPitchedPtr){out, 32, 8, 4}, 1,
                               (struct cudaExtent){8, 4, 3}, NULL));
    SEE(cudaMemcpyAsync_ptsz(out + 1, out, 4, cudaMemcpyDeviceToDevice, NULL));
    SEE(cudaMemcpyToSymbolAsync_ptsz(counter, out, 4, 0, cudaMemcpyDeviceToDevice, NULL));
    SEE(cudaSetDevice(0));
    SEE(cudaStreamEndCapture_ptsz(NULL, &graph));
    SEE(cudaGraphGetNodes(graph, NULL, &count) + count);
    DO(cudaGraphDestroy(graph));

    DO(cudaStreamCreate(&stream));
    SEE(cudaStreamBeginCapture(stream, 9));
    DO(cudaStreamBeginCapture(stream, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    SEE(cudaMalloc(&address, 4));
    SEE(cudaLaunchKernel(idle, ONE, ONE, NULL, 0, stream));
    SEE(cudaStreamEndCapture(stream, &graph));
    SEE(cudaStreamEndCapture(stream, &graph));
    DO(cudaStreamDestroy(stream));
}

const struct scenario stream_scenarios[] = {
    {"streams/streams", streams, false},
    {"streams/events", events, false},
    {"streams/pending work", pending_work, false},
    {"streams/capture", capture, false},
    {"streams/host function", calls_from_a_host_function, false},
    {0},
};
