// Times the runtime that it is linked with. As a program it prints the milliseconds to the end of
// its first kernel. As a library it lets compare.py time two runtimes in one process, by turns.
#include <chrono>
#include <cstdio>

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

static bool finish()
{
    return cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess;
}

// Nanoseconds for one call, or -1. A batch is too short to fill the GPU's queue of launches.
template <class Call> static double time_batch(int count, Call call)
{
    double start = now_ns();
    for (int i = 0; i < count; i++)
        call();
    double each = (now_ns() - start) / count;
    return finish() ? each : -1;
}

static int device;
static cudaDeviceProp properties;

#define TIMED(name, count, ...)                        \
    extern "C" double time_##name()                    \
    {                                                  \
        return time_batch(count, [] { __VA_ARGS__; }); \
    }

// clang-format off
TIMED(launch, 200, touch<<<1, 1>>>(nullptr))
TIMED(cudaGetDevice, 2000, cudaGetDevice(&device))
TIMED(cudaSetDevice, 2000, cudaSetDevice(0))
TIMED(cudaGetLastError, 2000, cudaGetLastError())
TIMED(cudaGetDeviceProperties, 2000, cudaGetDeviceProperties(&properties, 0))
// clang-format on

int main()
{
    double start = now_ns();
    touch<<<1, 1>>>(nullptr);
    if (!finish())
        return 1;
    printf("%g\n", (now_ns() - start) / 1e6);
}
