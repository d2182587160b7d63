/*
 * Captures a stream's work as a graph, replays it, and updates it with new arguments.
 * Build: cc graph_capture.c $(pkg-config --cflags --libs cudl)
 */
#include <cudl/cudl.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    THREADS = 128,
    STEPS = 10,
    REPLAYS = 5
};

/* Each thread adds `amount` to *total. */
static const char ptx[] = ".version 7.0\n"
                          ".target sm_50\n"
                          ".address_size 64\n"
                          ".entry accumulate(.param .u64 total, .param .u32 amount) {\n"
                          "  .reg .b32 %n; .reg .b64 %p;\n"
                          "  ld.param.u64 %p, [total]; ld.param.u32 %n, [amount];\n"
                          "  red.add.u32 [%p], %n;\n"
                          "  ret;\n"
                          "}\n";

static void check(cudl_status status)
{
    if (status != CUDL_SUCCESS) {
        fprintf(stderr, "%s\n", cudl_last_error());
        exit(1);
    }
}

static cudl_graph capture(cudl_module module, cudl_stream stream, cudl_device_ptr total,
                          unsigned amount)
{
    cudl_launch_config launch = {
        .size = sizeof launch,
        .grid = {.x = 1},
        .block = {.x = THREADS},
        .arguments = (void *[]){&total, &amount},
    };
    cudl_graph graph;
    check(cudl_module_get_function(module, "accumulate", &launch.function));
    check(cudl_capture_begin(stream, CUDL_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    for (int step = 0; step < STEPS; step++)
        check(cudl_launch(&launch, stream));
    check(cudl_capture_end(stream, &graph));
    return graph;
}

int main(void)
{
    cudl_device device;
    cudl_context context;
    cudl_module module;
    check(cudl_device_choose(NULL, &device));
    check(cudl_context_retain_primary(device, &context));
    check(cudl_context_push(context));
    check(cudl_module_load(ptx, sizeof ptx, NULL, &module, NULL));

    cudl_stream stream;
    cudl_device_ptr total;
    check(cudl_stream_create(CUDL_STREAM_NON_BLOCKING, 0, &stream));
    check(cudl_memory_allocate(sizeof(unsigned), &total));
    check(cudl_memory_fill_async(total, 0, sizeof(unsigned), 1, stream));

    cudl_graph_exec exec;
    cudl_graph ones = capture(module, stream, total, 1);
    check(cudl_graph_instantiate(ones, 0, &exec));
    for (int i = 0; i < REPLAYS; i++)
        check(cudl_graph_exec_launch(exec, stream));

    cudl_graph hundreds = capture(module, stream, total, 100);
    check(cudl_graph_exec_update(exec, hundreds, NULL));
    check(cudl_graph_exec_launch(exec, stream));

    unsigned result;
    check(cudl_memory_download_async(&result, total, sizeof result, stream));
    check(cudl_stream_synchronize(stream));

    check(cudl_graph_exec_destroy(exec));
    check(cudl_graph_destroy(ones));
    check(cudl_graph_destroy(hundreds));
    check(cudl_memory_free(total));
    check(cudl_stream_destroy(stream));
    check(cudl_module_unload(module));
    check(cudl_context_pop(NULL));
    check(cudl_context_release_primary(device));

    if (result != THREADS * STEPS * (REPLAYS + 100)) {
        fprintf(stderr, "wrong: the total is %u\n", result);
        return 1;
    }
    printf("The total of %u is right.\n", result);
    return 0;
}
