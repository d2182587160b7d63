/* A host that loads and unloads plugins which reach the driver in different ways. */
#include "child.h"

#include "base/paths.h"
#include "bind.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>

enum {
    PLUGINS = 5,
    ORDERS = 120,
    ROUNDS = 1000,
    THREADS = 4
};

static const char *const names[PLUGINS] = {"shared", "static_a", "static_b", "linked", "clash"};

static void *open_plugin(const char *name, bool global)
{
    char path[CUDLI_PATH_MAX];
    assert_true(
        cudli_path_format(path, "%s/tests/loader/plugin_%s.so", getenv("CUDL_TEST_BUILD"), name));
    void *plugin = dlopen(path, RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL));
    if (!plugin)
        fail_msg("%s", dlerror());
    return plugin;
}

/* `order` numbers a permutation, and each bit of `global` gives a plugin's scope. */
static void play_round(unsigned order, unsigned global)
{
    int left[PLUGINS] = {0, 1, 2, 3, 4};
    void *open[PLUGINS];
    for (unsigned count = PLUGINS; count > 0; order /= count--) {
        int which = left[order % count];
        left[order % count] = left[count - 1];
        open[count - 1] = open_plugin(names[which], global >> which & 1);
        int (*run)(void) =
            (int (*)(void))cudli_entry_from_address(dlsym(open[count - 1], "plugin_run"));
        assert_int_equal(run(), 0);
    }
    for (unsigned i = 0; i < PLUGINS; i++)
        assert_int_equal(dlclose(open[(i + global) % PLUGINS]), 0);
}

static unsigned first_order;
static unsigned first_scope;

static void play_first_round(void)
{
    play_round(first_order, first_scope);
}

TEST(any_plugin_may_be_the_first_to_load_the_driver)
{
    for (first_order = 0; first_order < PLUGINS; first_order++)
        for (first_scope = 0; first_scope < 32; first_scope += 31)
            run_in_child(play_first_round);
}

CHILD_TEST(no_plugin_of_cudl_leaks_a_name)
{
    for (int i = 0; i < 3; i++) {
        void *plugin = open_plugin(names[i], true);
        assert_int_equal(((int (*)(void))cudli_entry_from_address(dlsym(plugin, "plugin_run")))(),
                         0);
        assert_null(dlsym(RTLD_DEFAULT, "cuInit"));
        assert_true((dlsym(plugin, "cudl_table_entry") != NULL) == (i == 0));
    }
}

static bool count_entry(const char *path, void *count)
{
    (void)path;
    ++*(size_t *)count;
    return false;
}

struct usage {
    size_t descriptors;
    size_t mappings;
    size_t heap;
};

static struct usage measure(void)
{
    struct usage usage = {0};
    char *maps;
    size_t size;
    cudli_folder_each("/proc/self/fd", count_entry, &usage.descriptors);
    assert_int_equal(cudli_file_read("/proc/self/maps", SIZE_MAX, &maps, &size), 0);
    assert_non_null(strstr(maps, "libcuda.so"));
#ifdef __GLIBC__ /* musl unloads nothing, and has no mallinfo2() */
    assert_null(strstr(maps, "plugin_s"));
#if __GLIBC_PREREQ(2, 33)
    usage.heap = mallinfo2().uordblks;
#else
    usage.heap = (size_t)mallinfo().uordblks;
#endif
#endif
    for (const char *at = maps; (at = strstr(at, ".so")); at++)
        usage.mappings++;
    free(maps);
    return usage;
}

/* ThreadSanitizer cannot see the system loader's lock, and takes a reused address for a race. */
#ifdef SERIALISE_ROUNDS
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
#endif

static void *play_rounds(void *first)
{
    for (unsigned round = (unsigned)(uintptr_t)first; round < ROUNDS; round += THREADS) {
#ifdef SERIALISE_ROUNDS
        pthread_mutex_lock(&turn);
#endif
        unsigned pass = round / ORDERS; /* each order all local, then all global, then mixed */
        play_round(round % ORDERS, pass < 2 ? pass * 31 : round * 7 % 32);
#ifdef SERIALISE_ROUNDS
        pthread_mutex_unlock(&turn);
#endif
    }
    return NULL;
}

static struct usage play_on_threads(void)
{
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, play_rounds, (void *)i), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return measure();
}

CHILD_TEST(a_thousand_rounds_on_several_threads_leave_nothing_behind)
{
    struct usage before = play_on_threads();
    struct usage after = play_on_threads();
    assert_int_equal(after.descriptors, before.descriptors);
    assert_int_equal(after.mappings, before.mappings);
    /* The system loader's own tables vary a little. The least leak a round would be 32 kB. */
    assert_in_range(after.heap, 0, before.heap + 24000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_plugin_may_be_the_first_to_load_the_driver),
        cmocka_unit_test(no_plugin_of_cudl_leaks_a_name),
        cmocka_unit_test(a_thousand_rounds_on_several_threads_leave_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
