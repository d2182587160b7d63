/*
 * What the behaviour tests share. They run on the simulator and on a GPU, and where the two differ
 * the GPU is right. A wrong answer fails its test without ending it, so one run shows them all.
 */
#ifndef TEST_SIM_FIXTURE_H
#define TEST_SIM_FIXTURE_H

#include "support.h"

#include "abi/constants.h"
#include "abi/structs.h"
#include "simulator.h"

#include <cudl/table.h>

#define expect(value, wanted) \
    note_answer((long long)(value), (long long)(wanted), #value, __FILE__, __LINE__)
#define expect_ok(call) expect(call, CUDL_SUCCESS)
void note_answer(long long value, long long wanted, const char *text, const char *file, int line);

extern const cudl_table *cu; /* the driver's own exports; NULL for those that it lacks */
extern const cudl_sim *sim;  /* NULL on a GPU */

/* Each test has these to itself. The stream is a blocking one, and the cells start as zeros. */
extern cudl_context context;
extern cudl_stream stream;
extern cudl_module module;
extern cudl_function scale; /* (cell, term): *cell = *cell * 10 + term */
extern cudl_device_ptr cells;
enum {
    CELL_COUNT = 1024
};

extern const char scale_ptx[];

int set_up(void **state);
int tear_down(void **state);
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

/* On a GPU, where a context is slow to create, this leaves the context for the next test. */
int tear_down_lightly(void **state);
#define LIGHT_CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down_lightly)

cudl_status launch_scale(cudl_stream on, unsigned index, unsigned term);

int function_attribute(cudl_function function, int attribute);

/* Waits for everything, and reads a cell. */
unsigned cell(unsigned index);

/* Blocks a stream until open_gate(), on both kinds of driver. */
void close_gate(cudl_stream on);
void open_gate(void);

#endif
