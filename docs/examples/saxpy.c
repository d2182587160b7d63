/* y = a * x + y on the best GPU, from CUDA C text to a checked result. */
#include <cudl/cudl.h>
#include <stdio.h>

static const char source[] =
    "extern \"C\" __global__ void saxpy(float a, const float *x, float *y, int n) {"
    "    int i = blockIdx.x * blockDim.x + threadIdx.x;"
    "    if (i < n) y[i] += a * x[i]; }";

int main(void)
{
    float a = 2, x[] = {1, 2, 3}, y[] = {10, 20, 30};
    int n = 3;
    cudl_target *target;
    cudl_program *program;
    cudl_kernel *kernel;
    cudl_ndrange range = {.size = sizeof range, .extent = {3}};
    cudl_kernel_argument args[] = {{.value = &a, .bytes = sizeof a},
                                   {.access = CUDL_BUFFER_READ},
                                   {.access = CUDL_BUFFER_READ_WRITE},
                                   {.value = &n, .bytes = sizeof n}};
    cudl_diagnosis why = {.size = sizeof why};
    if (cudl_diagnose(&why) || why.problem) {
        fprintf(stderr, "%s\n%s\n", why.cause, why.advice);
        return 1;
    }
    bool failed = cudl_target_create(NULL, &target) ||
                  cudl_program_create(target, CUDL_CODE_CUDA, source, 0, NULL, &program) ||
                  cudl_program_get_kernel(program, "saxpy", &kernel) ||
                  cudl_buffer_create(target, x, sizeof x, &args[1].buffer) ||
                  cudl_buffer_create(target, y, sizeof y, &args[2].buffer) ||
                  cudl_kernel_ndrange(kernel, &range, args, 4, NULL) ||
                  cudl_buffer_use_on_host(args[2].buffer, CUDL_BUFFER_READ);
    bool right = !failed && y[0] == 12 && y[1] == 24 && y[2] == 36;
    if (failed)
        fprintf(stderr, "%s\n", cudl_last_error());
    else
        printf("y = %g %g %g: %s\n", y[0], y[1], y[2], right ? "correct" : "WRONG");
    return cudl_target_destroy(target) || !right;
}
