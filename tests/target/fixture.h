/* A target with the test kernels, the same on the simulator and on a GPU. */
#ifndef TEST_TARGET_FIXTURE_H
#define TEST_TARGET_FIXTURE_H

#include "simulator.h"
#include "support.h"

#include "kernels.h"

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

/* The simulator holds all work until something waits for it, so a missing wait shows. */
extern const cudl_sim *sim;
extern const cudl_table *driver;

/* Made afresh for each test, with its context current. */
extern cudl_target *target;
extern cudl_context context;
extern cudl_program *program;
extern cudl_kernel *fill_kernel, *mix_kernel, *shape_kernel;

int set_up(void **state);

/* Also checks that no verify() found a wrong word, and on the simulator that nothing leaked. */
int tear_down(void **state);

#define TARGET_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

/* Gives the simulator the kernels' bodies. set_up() calls it. */
void meet_driver(void);
void need_simulator(void);

cudl_target_stats stats(void);
cudl_stream lease(void);
cudl_stream own_stream(void);
cudl_device_ptr allocate(size_t bytes, cudl_stream stream);
cudl_buffer *tie(void *host, size_t bytes);
cudl_buffer_info info_of(cudl_buffer *buffer);

/* Keeps a stream busy until resume(), with work that the target does not know of. */
void stall(cudl_stream stream);
void resume(void);

/* The same for a moment only, so that the caller may wait. */
cudl_status linger(cudl_stream stream, uint64_t nanoseconds);

/* Asynchronous dispatches on pool memory. Here NULL is the legacy stream. */
cudl_status fill(cudl_device_ptr address, size_t bytes, uint32_t value, cudl_stream stream);
cudl_status verify(cudl_device_ptr address, size_t bytes, uint32_t value, cudl_stream stream);

/* Frees a block whose last reader is still queued on `stream`. */
cudl_device_ptr free_while_busy(size_t bytes, cudl_stream stream);

/* If this does not wait for that reader, the reader counts wrong words. */
cudl_device_ptr overwrite_new_block(size_t bytes, cudl_stream stream);

/* Asynchronous dispatches on buffers. */
cudl_status fill_buffer(cudl_kernel *kernel, cudl_buffer *out, uint32_t n, uint32_t value,
                        cudl_stream stream, cudl_completion **completion);
cudl_status mix(cudl_buffer *out, cudl_buffer *a, cudl_buffer *b, uint32_t n, uint32_t k,
                uint32_t salt, cudl_stream stream);

/* Returns the capture's id. Ending fails the test if anything has broken the capture. */
uint64_t begin_capture(cudl_stream stream);
cudl_graph_exec end_capture(cudl_stream stream);

#define SCALAR(variable) ((cudl_kernel_argument){.value = &(variable), .bytes = sizeof(variable)})
#define BUFFER(which, how) ((cudl_kernel_argument){.buffer = (which), .access = CUDL_BUFFER_##how})

#endif
