// Times the runtime that it is linked with, and prints one "name value" line for each figure.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void touch(int *x)
{
    if (x)
        *x = 1;
}

static double now_ns()
{
    using namespace std::chrono;
    return duration<double, std::nano>(steady_clock::now().time_since_epoch()).count();
}

static void finish()
{
    if (cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess)
        exit(1);
}

// The batches are short, so that a launch never waits for room in the GPU's queue.
template <class Call> static void time_call(const char *name, int batch, Call call)
{
    double samples[51];
    for (double &sample : samples) {
        double start = now_ns();
        for (int i = 0; i < batch; i++)
            call();
        sample = (now_ns() - start) / batch;
        finish();
    }
    std::sort(samples, samples + 51);
    printf("%s %g\n", name, samples[25]);
}

int main()
{
    double start = now_ns();
    touch<<<1, 1>>>(nullptr);
    finish();
    printf("first_kernel %g\n", (now_ns() - start) / 1e6);

    int device;
    cudaDeviceProp properties;
    time_call("launch", 200, [] { touch<<<1, 1>>>(nullptr); });
    time_call("cudaGetDevice", 2000, [&] { cudaGetDevice(&device); });
    time_call("cudaSetDevice", 2000, [] { cudaSetDevice(0); });
    time_call("cudaGetLastError", 2000, [] { cudaGetLastError(); });
    time_call("cudaGetDeviceProperties", 200, [&] { cudaGetDeviceProperties(&properties, 0); });
}
