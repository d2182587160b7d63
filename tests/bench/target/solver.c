/* Conjugate gradients for Poisson's equation on 512 x 512 points: four small kernels a step. */
#include "workloads.h"

enum {
    SIDE = 512,
    POINTS = SIDE * SIDE,
    STEPS = 100,
    BLOCK = 256,
};

/* The vectors, and the three sums: r.r, p.q and the next r.r. */
enum {
    X,
    R,
    P,
    Q,
    SUMS,
    ARRAYS,
};

static const char source[] =
    "#define KERNEL extern \"C\" __global__ void\n"
    "#define AT int i = blockIdx.x * blockDim.x + threadIdx.x\n"
    "__device__ void add_up(double *sum, double v) {\n"
    "    __shared__ double warps[32];\n"
    "    for (int d = 16; d; d /= 2) v += __shfl_down_sync(~0u, v, d);\n"
    "    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = v;\n"
    "    __syncthreads();\n"
    "    if (threadIdx.x) return;\n"
    "    for (int w = 1; w < blockDim.x / 32; w++) v += warps[w];\n"
    "    atomicAdd(sum, v);\n"
    "}\n"
    "KERNEL start(double *x, double *r, double *p, double *s) {\n"
    "    AT; x[i] = 0; r[i] = p[i] = 1; if (i < 3) s[i] = i ? 0 : 512 * 512; }\n"
    "KERNEL apply(double *q, const double *p, double *s) {\n"
    "    AT; int x = i % 512, y = i / 512;\n"
    "    q[i] = 4 * p[i] - (x ? p[i - 1] : 0) - (x < 511 ? p[i + 1] : 0) -\n"
    "           (y ? p[i - 512] : 0) - (y < 511 ? p[i + 512] : 0);\n"
    "    add_up(&s[1], p[i] * q[i]); }\n"
    "KERNEL advance(double *x, double *r, const double *p, const double *q, double *s) {\n"
    "    AT; double a = s[0] / s[1]; x[i] += a * p[i]; r[i] -= a * q[i];\n"
    "    add_up(&s[2], r[i] * r[i]); }\n"
    "KERNEL turn(double *p, const double *r, const double *s) {\n"
    "    AT; p[i] = r[i] + s[2] / s[0] * p[i]; }\n"
    "KERNEL shift(double *s) { s[0] = s[2]; s[1] = s[2] = 0; }\n";

enum {
    READ = CUDL_BUFFER_READ,
    WRITE = CUDL_BUFFER_WRITE,
    BOTH = CUDL_BUFFER_READ_WRITE,
};

/* The first kernel runs once, and the others make a step. */
static const struct {
    const char *name;
    unsigned items;
    size_t count;
    int arrays[5];
    int access[5];
} kernels[] = {
    {"start", POINTS, 4, {X, R, P, SUMS}, {WRITE, WRITE, WRITE, WRITE}},
    {"apply", POINTS, 3, {Q, P, SUMS}, {WRITE, READ, BOTH}},
    {"advance", POINTS, 5, {X, R, P, Q, SUMS}, {BOTH, BOTH, READ, READ, BOTH}},
    {"turn", POINTS, 3, {P, R, SUMS}, {BOTH, READ, READ}},
    {"shift", 1, 1, {SUMS}, {BOTH}},
};

struct solver {
    bool on_buffers;
    cudl_stream stream;
    cudl_graph_exec graph; /* of one step, or NULL */
    size_t steps_per_read;
    cudl_buffer *buffers[ARRAYS];
    cudl_device_ptr blocks[ARRAYS];
    double residual;
};

static cudl_kernel *built[CUDLI_COUNT_OF(kernels)];

static void launch(struct solver *solver, size_t which)
{
    unsigned block = kernels[which].items < BLOCK ? 1 : BLOCK;
    if (!solver->on_buffers) {
        void *values[5];
        for (size_t i = 0; i < kernels[which].count; i++)
            values[i] = &solver->blocks[kernels[which].arrays[i]];
        launch_raw(built[which], (cudl_dim3){kernels[which].items / block, 1, 1},
                   (cudl_dim3){block, 1, 1}, solver->stream, values);
        return;
    }
    cudl_kernel_argument arguments[5];
    for (size_t i = 0; i < kernels[which].count; i++)
        arguments[i] =
            (cudl_kernel_argument){.buffer = solver->buffers[kernels[which].arrays[i]],
                                   .access = (cudl_buffer_access)kernels[which].access[i]};
    cudl_ndrange range = {.size = sizeof range,
                          .extent = {kernels[which].items},
                          .block = {block, 1, 1},
                          .stream = solver->stream,
                          .flags = CUDL_NDRANGE_ASYNC};
    MUST(cudl_kernel_ndrange(built[which], &range, arguments, kernels[which].count, NULL));
}

static void launch_step(struct solver *solver)
{
    for (size_t which = 1; which < CUDLI_COUNT_OF(kernels); which++)
        launch(solver, which);
}

static void read_residual(struct solver *solver)
{
    double *residual = &solver->residual;
    if (solver->on_buffers) {
        MUST(cudl_buffer_read(solver->buffers[SUMS], 0, sizeof *residual, residual));
        return;
    }
    MUST(driver->MemcpyDtoHAsync_v2(residual, solver->blocks[SUMS], sizeof *residual,
                                    solver->stream));
    MUST(driver->StreamSynchronize(solver->stream));
}

static void solve(void *user, size_t steps)
{
    struct solver *solver = user;
    launch(solver, 0);
    for (size_t step = 1; step <= steps; step++) {
        if (solver->graph)
            MUST(driver->GraphLaunch(solver->graph, solver->stream));
        else
            launch_step(solver);
        if (step % solver->steps_per_read == 0)
            read_residual(solver);
    }
}

static void open_solver(struct solver *solver, bool on_buffers, cudl_stream stream, bool captured)
{
    *solver = (struct solver){.on_buffers = on_buffers, .stream = stream};
    for (size_t i = 0; i < ARRAYS; i++) {
        size_t bytes = (i == SUMS ? 3 : POINTS) * sizeof(double);
        if (on_buffers)
            solver->buffers[i] = buffer_of(NULL, bytes);
        else
            solver->blocks[i] = allocate_device(bytes);
    }
    if (!captured)
        return;
    cudl_graph graph;
    MUST(cudl_capture_begin(stream, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    launch_step(solver);
    MUST(cudl_capture_end(stream, &graph));
    MUST(cudl_graph_instantiate(graph, 0, &solver->graph));
    MUST(cudl_graph_destroy(graph));
}

static double residual_on_host(void)
{
    static double r[POINTS];
    static double p[POINTS];
    static double q[POINTS];
    double rr = POINTS;
    for (size_t i = 0; i < POINTS; i++)
        r[i] = p[i] = 1;
    for (size_t step = 0; step < STEPS; step++) {
        double pq = 0;
        double next = 0;
        for (size_t i = 0; i < POINTS; i++) {
            q[i] = 4 * p[i] - (i % SIDE ? p[i - 1] : 0) - ((i + 1) % SIDE ? p[i + 1] : 0) -
                   (i >= SIDE ? p[i - SIDE] : 0) - (i + SIDE < POINTS ? p[i + SIDE] : 0);
            pq += p[i] * q[i];
        }
        for (size_t i = 0; i < POINTS; i++) {
            r[i] -= rr / pq * q[i];
            next += r[i] * r[i];
        }
        for (size_t i = 0; i < POINTS; i++)
            p[i] = r[i] + next / rr * p[i];
        rr = next;
    }
    return rr;
}

static void time_pair(struct solver pair[2], size_t steps_per_read, double expected)
{
    struct contender both[] = {{solve, &pair[0], 0}, {solve, &pair[1], 0}};
    pair[0].steps_per_read = pair[1].steps_per_read = steps_per_read;
    pair[0].residual = pair[1].residual = 0;
    race_for(both, 2, STEPS, 31);
    for (size_t i = 0; i < 2; i++)
        expect(pair[i].residual > 0.999 * expected && pair[i].residual < 1.001 * expected,
               "the residual differs from the host's");
    char what[128];
    snprintf(what, sizeof what, "a step of conjugate gradients, %s, read back every %zu",
             pair[0].graph ? "captured" : "asynchronous", steps_per_read);
    bench_report(what, "us", both[0].ns / 1e3, pair[0].graph ? "a graph by hand" : "raw launches",
                 both[1].ns / 1e3, 1.05);
}

void bench_solver(void)
{
    struct solver pair[2];
    cudl_stream stream;
    double expected = residual_on_host();
    for (size_t i = 0; i < CUDLI_COUNT_OF(kernels); i++)
        built[i] = kernel_of(source, kernels[i].name);
    MUST(cudl_target_acquire_stream(target, &stream));
    for (int captured = 0; captured < 2; captured++) {
        open_solver(&pair[0], true, captured ? stream : NULL, captured);
        open_solver(&pair[1], false, stream, captured);
        time_pair(pair, 1, expected);
        time_pair(pair, 20, expected);
        MUST(cudl_graph_exec_destroy(pair[0].graph));
        MUST(cudl_graph_exec_destroy(pair[1].graph));
    }
}
