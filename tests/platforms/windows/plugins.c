/* A host that loads and unloads DLLs which hold cudl, or link it. */
#include "support.h"

#include "base/paths.h"
#include "base/windows/system.h"
#include "bind.h"
#include "windows/dlfcn.h"

#include <malloc.h>
#include <stdlib.h>

static void play(const char *way, int rounds)
{
    char path[CUDLI_PATH_MAX];
    cudli_path_format(path, "%s/tests/platforms/plugin_%s.dll", getenv("CUDL_TEST_BUILD"), way);
    for (int i = 0; i < rounds; i++) {
        void *plugin = dlopen(path, RTLD_NOW);
        if (!plugin)
            fail_msg("%s", dlerror());
        assert_int_equal(((int (*)(void))cudli_entry_from_address(dlsym(plugin, "plugin_run")))(),
                         0);
        assert_int_equal(dlclose(plugin), 0);
        assert_null(dlopen(path, RTLD_NOLOAD));
    }
    assert_non_null(GetModuleHandleW(L"nvcuda.dll"));
}

/* Windows hands out the lowest free slot and handle, so a leak moves them up. */
struct usage {
    size_t slot;
    size_t handle;
    size_t heap;
};

static struct usage measure(void)
{
    HANDLE event = CreateEventW(NULL, FALSE, FALSE, NULL);
    struct usage usage = {TlsAlloc(), (size_t)event, 0};
    TlsFree((DWORD)usage.slot);
    CloseHandle(event);
    for (_HEAPINFO block = {0}; _heapwalk(&block) == _HEAPOK;)
        usage.heap += block._useflag == _USEDENTRY ? block._size : 0;
    return usage;
}

static void leaves_nothing_behind(const char *way)
{
    play(way, 2);
    struct usage before = measure();
    play(way, 1000);
    struct usage after = measure();
    assert_in_range(after.slot, 0, before.slot + 8);
    assert_in_range(after.handle, 0, before.handle + 64);
    assert_in_range(after.heap, 1, before.heap + 24000);
}

TEST(a_plugin_with_its_own_copy_leaves_nothing_behind)
{
    leaves_nothing_behind("static");
}

TEST(a_plugin_on_the_dll_leaves_nothing_behind)
{
    char path[CUDLI_PATH_MAX];
    cudli_path_format(path, "%s/src/libcudl-1.dll", getenv("CUDL_TEST_BUILD"));
    assert_non_null(dlopen(path, RTLD_NOW));
    leaves_nothing_behind("shared");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plugin_with_its_own_copy_leaves_nothing_behind),
        cmocka_unit_test(a_plugin_on_the_dll_leaves_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
