/* The cost of a lease and of a dispatch. */
#include "target_bench.h"

#include "../../target/kernels.h"

enum {
    WORDS = 256,
    LEASES = 1000,
    LAUNCHES = 300, /* well within the driver's queue, so that no call waits for the device */
};

struct job {
    cudl_kernel *kernel;
    cudl_kernel_argument arguments[6];
    cudl_stream stream;
    bool completion;
    bool keep; /* each completion, until after the next dispatch */
};

struct raw_job {
    cudl_kernel_info kernel;
    void *values[6];
    cudl_stream stream;
};

static void leases(void *target, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cudl_stream stream;
        MUST(cudl_target_acquire_stream(target, &stream));
        MUST(cudl_target_release_stream(target, stream));
    }
}

static void creations(__attribute__((unused)) void *user, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cudl_stream stream;
        MUST(driver->StreamCreate(&stream, CUDL_STREAM_NON_BLOCKING));
        MUST(driver->StreamDestroy_v2(stream));
    }
}

static void dispatches(void *user, size_t count)
{
    const struct job *job = user;
    cudl_ndrange range = {.size = sizeof range,
                          .extent = {WORDS},
                          .stream = job->stream,
                          .flags = CUDL_NDRANGE_ASYNC};
    cudl_completion *kept = NULL;
    for (size_t i = 0; i < count; i++) {
        cudl_completion *completion = NULL;
        MUST(cudl_kernel_ndrange(job->kernel, &range, job->arguments, 6,
                                 job->completion ? &completion : NULL));
        MUST(cudl_completion_release(job->keep ? kept : completion));
        kept = job->keep ? completion : NULL;
    }
    MUST(cudl_completion_release(kept));
}

static void launches(void *user, size_t count)
{
    struct raw_job *job = user;
    for (size_t i = 0; i < count; i++)
        MUST(driver->LaunchKernel(job->kernel.function, 2, 1, 1, WORDS / 2, 1, 1, 0, job->stream,
                                  job->values, NULL));
}

static uint32_t words = WORDS;

static struct job new_job(cudl_target *target, cudl_kernel *kernel, uint32_t host[3][WORDS])
{
    struct job job = {.kernel = kernel};
    for (size_t i = 0; i < 3; i++) {
        MUST(cudl_buffer_create(target, host[i], sizeof *host, &job.arguments[i].buffer));
        job.arguments[i].access = i == 0 ? CUDL_BUFFER_WRITE : CUDL_BUFFER_READ;
        job.arguments[3 + i] = (cudl_kernel_argument){.value = &words, .bytes = sizeof words};
    }
    return job;
}

static void time_dispatch(cudl_target *target)
{
    static uint32_t host[4][3][WORDS];
    cudl_program *program;
    cudl_kernel *kernel;
    MUST(cudl_program_create(target, CUDL_CODE_PTX, kernels_ptx, 0, NULL, &program));
    MUST(cudl_program_get_kernel(program, "mix", &kernel));

    cudl_device_ptr blocks[3];
    struct raw_job raw = {
        .kernel.size = sizeof raw.kernel,
        .values = {&blocks[0], &blocks[1], &blocks[2], &words, &words, &words},
    };
    MUST(cudl_kernel_get_info(kernel, &raw.kernel));
    MUST(cudl_target_acquire_stream(target, &raw.stream));
    for (size_t i = 0; i < 3; i++)
        MUST(cudl_target_allocate(target, sizeof **host, raw.stream, &blocks[i]));
    struct job jobs[4];
    struct contender all[5] = {[4] = {launches, &raw, 0}};
    for (size_t i = 0; i < 4; i++) {
        jobs[i] = new_job(target, kernel, host[i]);
        all[i] = (struct contender){dispatches, &jobs[i], 0};
    }
    jobs[1].completion = jobs[2].completion = jobs[2].keep = true;
    jobs[3].stream = raw.stream;
    const char *const names[] = {
        "dispatch on 3 resident buffers",
        "dispatch with a completion that is released",
        "dispatch with a completion that is kept (one event each)",
        "dispatch on a leased stream",
    };
    race(all, 5, LAUNCHES);
    for (size_t i = 0; i < 4; i++)
        bench_report(names[i], "ns", all[i].ns, "cuLaunchKernel", all[4].ns, 1.15);
}

void bench_work(void)
{
    cudl_target *target;
    MUST(cudl_target_create(NULL, &target));
    struct contender both[] = {{leases, target, 0}, {creations, NULL, 0}};
    race(both, 2, LEASES);
    bench_report("lease and release a stream", "ns", both[0].ns, "cuStreamCreate", both[1].ns, 0.1);
    time_dispatch(target);
    MUST(cudl_target_destroy(target));
}
