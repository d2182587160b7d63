/* The cache's folder: eviction, clearing and privacy. */
#include "workspace.h"

#include "compile/cache/cache.h"
#include "compile/file_stat.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

static void set_age(const char *path, long seconds)
{
    time_t then = (time_t)(cudli_file_time_now() / 1000000000) - seconds;
    assert_int_equal(utime(path, &(struct utimbuf){then, then}), 0);
}

static void store(const char *key, size_t size, long age)
{
    char path[CUDLI_PATH_MAX];
    cudl_compilation compilation = {.kind = CUDL_CODE_CUBIN};
    memset(cudli_bytes_extend(&compilation.image, size), 'x', size);
    cudli_cache_store(&small_cache, cudli_view_of(key), cudli_view_of(""), key, &compilation);
    cudli_compilation_reset(&compilation);
    assert_true(cudli_cache_entry_path(&small_cache, cudli_view_of(key), path));
    if (age)
        set_age(path, age);
}

TEST(the_least_recently_used_entry_is_evicted)
{
    store("first", 300000, 300);
    store("second", 300000, 200);
    store("third", 300000, 100);
    assert_true(cache_loads("first"));
    store("fourth", 300000, 0);
    assert_false(cache_loads("second"));
    assert_true(cache_loads("first") && cache_loads("third") && cache_loads("fourth"));
    store("larger than the limit", 2 << 20, 0);
    assert_int_equal(entry_count(), 3);
}

TEST(the_limit_holds_after_every_store_even_if_the_tally_is_lost)
{
    uint64_t seed = 2;
    cudl_cache_info info = {.size = sizeof info};
    for (int i = 0; i < 150; i++) {
        char key[16];
        snprintf(key, sizeof key, "%d", (int)(next_random(&seed) % 100));
        if (i % 40 == 39)
            assert_int_equal(remove("cache/usage.cudl-tally"), 0);
        store(key, 1 + next_random(&seed) % 90000, 0);
        assert_ok(cudl_cache_get_info("cache", &info));
        assert_true(info.bytes <= small_cache.limit);
        assert_true(cache_loads(key));
    }
    assert_true(info.bytes > small_cache.limit / 2);
}

TEST(only_our_own_files_are_ever_deleted)
{
    static const char *const foreign[] = {
        "cache/notes.txt",
        "cache/0123456789abcdef.cudl",
        "cache/0123456789abcdef.cudl.backup",
        "cache/1123456789abcdef.cudl/inside",
    };
    for (size_t i = 0; i < sizeof foreign / sizeof *foreign; i++) {
        write_file(foreign[i], "mine", 4);
        set_age(foreign[i], 9000);
    }
    write_file("cache/a copy.cudl", "\211cudl\r\n\032", 8);
#ifndef _WIN32
    assert_int_equal(symlink("a copy.cudl", "cache/2123456789abcdef.cudl"), 0);
#endif
    write_file("cache/3123456789abcdef.cudl.a1b2c3", "\211cudl", 5);
    set_age("cache/3123456789abcdef.cudl.a1b2c3", 9000);

    store("first", 600000, 100);
    assert_int_not_equal(access("cache/3123456789abcdef.cudl.a1b2c3", F_OK), 0);
    store("second", 600000, 0);
    uint64_t removed;
    assert_ok(cudl_cache_clear("cache", &removed));
    assert_int_equal(removed, 1);
    assert_false(cache_loads("second"));
    for (size_t i = 0; i < sizeof foreign / sizeof *foreign; i++)
        assert_int_equal(access(foreign[i], F_OK), 0);
    assert_true(ON_WINDOWS || access("cache/2123456789abcdef.cudl", F_OK) == 0);
}

TEST(the_cache_is_private_and_trusts_nothing_that_is_not)
{
#ifdef _WIN32
    skip_because("is about POSIX modes; platforms/cache stands in");
#else
    char path[CUDLI_PATH_MAX];
    struct stat status;
    mode_t mask = umask(0);
    store("key", 10, 0);
    umask(mask);
    assert_true(cudli_cache_entry_path(&small_cache, cudli_view_of("key"), path));
    assert_true(stat("cache", &status) == 0 && (status.st_mode & 0777) == 0700);
    assert_true(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    assert_true(cache_loads("key"));
    assert_int_equal(chmod(path, 0606), 0);
    assert_false(cache_loads("key"));
    assert_true(remove(path) == 0 && mkfifo(path, 0600) == 0);
    assert_false(cache_loads("key"));
    store("key", 10, 0);
    assert_true(cache_loads("key"));
#endif
}

TEST(a_stamp_settles_only_once_its_tick_is_over)
{
    const uint64_t second = 1000000000;
    struct cudli_file_stat stamp = {.changed_ns = cudli_file_time_now() + 5000001};
    assert_true(cudli_file_stat_settle(&stamp));
    assert_true(cudli_file_time_now() > stamp.changed_ns);
    stamp.changed_ns = (cudli_file_time_now() / second + 60) * second + 1;
    assert_false(cudli_file_stat_settle(&stamp));
    /* On a file system that keeps even seconds, the last one may not be over. */
    stamp.changed_ns = cudli_file_time_now() / second * second;
    assert_false(cudli_file_stat_settle(&stamp));
    stamp.changed_ns -= 3 * second;
    assert_true(cudli_file_stat_settle(&stamp));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_WORKSPACE(the_least_recently_used_entry_is_evicted),
        IN_WORKSPACE(the_limit_holds_after_every_store_even_if_the_tally_is_lost),
        IN_WORKSPACE(only_our_own_files_are_ever_deleted),
        IN_WORKSPACE(the_cache_is_private_and_trusts_nothing_that_is_not),
        IN_WORKSPACE(a_stamp_settles_only_once_its_tick_is_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
