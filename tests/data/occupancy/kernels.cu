__device__ __noinline__ float helper(float x, const float *p) { float a[24]; for (int i = 0; i < 24; i++) a[i] = p[i] * x; return a[(int)x % 24]; }
extern "C" __global__ void saxpy(float a, const float *x, float *y) { y[threadIdx.x] += a * x[threadIdx.x]; }
template <int N> __global__ void tile(float *p) { __shared__ float s[N]; s[threadIdx.x] = helper(p[threadIdx.x], p); __syncthreads(); p[threadIdx.x] = s[N - 1 - threadIdx.x]; }
template __global__ void tile<5000>(float *);
extern "C" __global__ void stages(float *p) { asm volatile("bar.sync 7, 32;"); p[0] = 1; }
extern "C" __global__ __launch_bounds__(1024, 2) void spills(float *p, int n) { float a[48]; for (int i = 0; i < 48; i++) a[i] = p[i]; for (int k = 0; k < n; k++) for (int i = 0; i < 48; i++) a[i] = a[i] * a[(i + 7) % 48] + 1; for (int i = 0; i < 48; i++) p[i] = a[i]; }
