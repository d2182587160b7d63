#include "workspace.h"

#include "base/paths.h"
#include "compile/private_files.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[32];
static char toolkit[64];

void write_file(const char *path, const void *bytes, size_t size)
{
    assert_int_equal(cudli_private_make_parents(path), 0);
    assert_int_equal(cudli_private_replace(path, bytes, size), 0);
}

void install_mock(int edition)
{
    char *bytes;
    size_t size;
    const char *mock = getenv(edition == 1 ? "MOCK_NVRTC_1" : "MOCK_NVRTC_2");
    assert_non_null(mock);
    assert_int_equal(cudli_file_read(mock, INT32_MAX, &bytes, &size), 0);
    write_file(MOCK_NVRTC, bytes, size);
    write_file(MOCK_BUILTINS, bytes, size);
    free(bytes);
}

int workspace_enter(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/cudl-test-XXXXXX");
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return -1;
    snprintf(toolkit, sizeof toolkit, "%s/toolkit", folder);
    install_mock(1);
    return 0;
}

static int remove_path(const char *path, __attribute__((unused)) const struct stat *status,
                       __attribute__((unused)) int kind, __attribute__((unused)) struct FTW *place)
{
    /* Windows keeps the file of a loaded DLL. */
    return remove(path) != 0 && rmdir(path) != 0 && !ON_WINDOWS;
}

int workspace_leave(void **state)
{
    (void)state;
    return chdir("/") || nftw(folder, remove_path, 8, FTW_DEPTH | FTW_PHYS);
}

cudl_compile_options mock_options(void)
{
    return (cudl_compile_options){
        .size = sizeof(cudl_compile_options),
        .arch = "sm_80",
        .toolkit = toolkit,
        .cache_folder = "cache",
    };
}

cudl_compilation_info info_of(const cudl_compilation *compilation)
{
    cudl_compilation_info info = {.size = sizeof info};
    assert_ok(cudl_compilation_get_info(compilation, &info));
    return info;
}

bool compile_hits(const char *source, const cudl_compile_options *options, const char *part)
{
    cudl_compilation *compilation;
    assert_ok(cudl_compile(CUDL_CODE_CUDA, source, 0, options, &compilation));
    cudl_compilation_info info = info_of(compilation);
    assert_contains(info.image, part);
    cudl_compilation_destroy(compilation);
    return info.cached;
}

uint64_t entry_count(void)
{
    cudl_cache_info info = {.size = sizeof info};
    assert_ok(cudl_cache_get_info("cache", &info));
    return info.entries;
}

const struct cudli_cache small_cache = {"cache", 1 << 20};

bool cache_loads(const char *key)
{
    cudl_compilation compilation = {0};
    bool hit = cudli_cache_load(&small_cache, cudli_view_of(key), &compilation);
    cudli_compilation_reset(&compilation);
    return hit;
}
