/* A fresh working folder for each test, with a cache and a toolkit of the mock NVRTC in it. */
#ifndef TEST_COMPILE_WORKSPACE_H
#define TEST_COMPILE_WORKSPACE_H

#include "support.h"

#include "compile/cache/cache.h"

#define MOCK_NVRTC (ON_WINDOWS ? "toolkit/bin/nvrtc64_120_0.dll" : "toolkit/lib/libnvrtc.so.12")
#define MOCK_BUILTINS \
    (ON_WINDOWS ? "toolkit/bin/nvrtc-builtins64_124.dll" : "toolkit/lib/libnvrtc-builtins.so.12.4")

#define IN_WORKSPACE(test) cmocka_unit_test_setup_teardown(test, workspace_enter, workspace_leave)

int workspace_enter(void **state);
int workspace_leave(void **state);

/* For sm_80, with the mock and the folder "cache". */
cudl_compile_options mock_options(void);

/* Puts that edition of the mock (1 or 2) in the toolkit, as an upgrade would. */
void install_mock(int edition);

void write_file(const char *path, const void *bytes, size_t size);

cudl_compilation_info info_of(const cudl_compilation *compilation);

/* Compiles CUDA C, checks that the image holds `part`, and gives whether it was a hit. */
bool compile_hits(const char *source, const cudl_compile_options *options, const char *part);

uint64_t entry_count(void);

/* The folder "cache" with a limit of 1 MiB, and whether it has a usable entry for a key. */
extern const struct cudli_cache small_cache;
bool cache_loads(const char *key);

#endif
