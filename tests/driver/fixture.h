/* What each test of the behaviour suite starts with, on the simulator and on a GPU alike. */
#ifndef TEST_DRIVER_FIXTURE_H
#define TEST_DRIVER_FIXTURE_H

#include "simulator.h"
#include "support.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum {
    WORDS = 256
};

struct fixture {
    cudl_context context;  /* the primary one of device 0, which is current */
    cudl_module module;    /* kernels.ptx */
    cudl_stream stream;    /* non-blocking */
    cudl_device_ptr words; /* WORDS 32-bit zeros */
    char ptx_path[4096];
};

extern struct fixture given;

/* After each test: the same context is current and, on the simulator, nothing has leaked. */
int set_up_all(void **state);
int set_up(void **state);
int tear_down(void **state);
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
#define RUN(tests) cmocka_run_group_tests(tests, set_up_all, NULL)

/* Expects a status, and a message that starts with the call's name and holds `part`. */
#define assert_refused(call, status, part) \
    (assert_status(call, status), check_message(#call, part, __FILE__, __LINE__))
#define assert_invalid(call, part) assert_refused(call, CUDL_ERROR_INVALID_VALUE, part)
void check_message(const char *call, const char *part, const char *file, int line);

bool has_feature(cudl_feature feature);
void skip_without(cudl_feature feature, const char *reason);
void skip_before(int version, const char *reason);

cudl_context current_context(void);
cudl_function kernel(const char *name);

/* A launch of `add` on all the given words. Its arguments hold until the next call. */
cudl_launch_config adding(uint32_t amount);

/* Waits for the context, and reads a word. */
uint32_t word_at(cudl_device_ptr address);

/* Keeps a stream's later work pending until let_go(). */
void hold(cudl_stream stream);
void let_go(void);

/* A host function that adds one to an int. */
void count_call(void *counter);

#endif
