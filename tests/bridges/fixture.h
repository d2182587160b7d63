/* A context with a stream, a kernel and some memory, on the simulator or on a GPU. */
#ifndef TEST_BRIDGES_FIXTURE_H
#define TEST_BRIDGES_FIXTURE_H

#include "support.h"

#include "abi/constants.h"
#include "abi/structs.h"
#include "state.h"

extern const cudl_table *cu;
extern cudl_context context;
extern cudl_stream stream;
extern cudl_function put;     /* put(unsigned *out, unsigned value) stores the value */
extern cudl_device_ptr cells; /* 64 words, zeroed before each test */
extern cudl_graph graph;      /* empty before each test */
extern unsigned put_value;

int start_driver(void **state);
int stop_driver(void **state);
int start_test(void **state);
int end_test(void **state);

/* Skips the test if the call in `slot` is neither native nor bridged. */
void needs(size_t slot);

/* Waits for the device, and returns one word of `cells`. */
unsigned cell(size_t index);

/* A kernel node that puts `value` in the first cell. */
struct cudli_kernel_node putting(unsigned value);

/* Launches `exec`, and returns the first cell. */
unsigned launched(cudl_graph_exec exec);

#define NATIVE(member) (cudli_state->states[CUDLI_SLOT(member)] == CUDL_SYMBOL_NATIVE)
#define NEEDS(member) needs(CUDLI_SLOT(member))
#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, start_test, end_test)

#endif
