/* What the platform layer promises of files and variables, on every system. */
#include "support.h"

#include "base/paths.h"
#include "base/process.h"
#include "compile/file_stat.h"
#include "compile/private_files.h"
#include "compile/subprocess.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* No ANSI code page has all of these, and the last takes two UTF-16 units. */
#define ODD "é Ж 漢 \xf0\x9f\x98\x80"

static char scratch[CUDLI_PATH_MAX];

struct body {
    void (*run)(const char *folder);
};

static void enter(const char *folder, void *body)
{
    cudli_path_format(scratch, "%s", folder);
    ((struct body *)body)->run(folder);
}

static void in_scratch(void (*run)(const char *folder))
{
    struct cudli_file_info info;
    assert_int_equal(cudli_with_temporary_folder(enter, &(struct body){run}), 0);
    assert_int_equal(cudli_file_info(scratch, &info), ENOENT);
}

#define SCRATCH_TEST(name)                       \
    static void name##_body(const char *folder); \
    TEST(name)                                   \
    {                                            \
        in_scratch(name##_body);                 \
    }                                            \
    static void name##_body(const char *folder)

static void put(const char *path, const char *text)
{
    assert_int_equal(cudli_private_make_parents(path), 0);
    assert_int_equal(cudli_private_replace(path, text, strlen(text)), 0);
}

static void assert_holds(const char *path, const char *text)
{
    char *bytes;
    size_t size;
    assert_int_equal(cudli_file_read(path, 100, &bytes, &size), 0);
    assert_string_equal(bytes, text);
    free(bytes);
    assert_int_equal(cudli_private_read(path, 100, &bytes, &size), 0);
    assert_int_equal(size, strlen(text));
    assert_memory_equal(bytes, text, size);
    free(bytes);
}

static bool keep_only(const char *path, void *kept)
{
    assert_string_equal(kept, "");
    return !cudli_path_format(kept, "%s", path);
}

SCRATCH_TEST(names_are_utf8_and_bytes_are_kept)
{
    char path[CUDLI_PATH_MAX];
    char listed[CUDLI_PATH_MAX] = "";
    char real[CUDLI_PATH_MAX];
    cudli_path_format(path, "%s/" ODD, folder);
    put(path, "first");
    put(path, "a\r\nb\x1a\n");
    assert_holds(path, "a\r\nb\x1a\n");
    cudli_folder_each(folder, keep_only, listed);
    assert_string_equal(listed, path);
    assert_int_equal(cudli_file_real_path(path, real), 0);
    assert_string_equal(cudli_path_name(real), ODD);
    assert_true(cudli_same_file(path, real));
    assert_false(cudli_same_file(path, folder));
}

SCRATCH_TEST(a_path_may_be_longer_than_260_characters)
{
    char path[CUDLI_PATH_MAX];
    char real[CUDLI_PATH_MAX];
    cudli_path_format(path, "%s/%0200d/%0200d/../file", folder, 1, 2);
    put(path, "deep");
    assert_int_equal(cudli_file_real_path(path, real), 0);
    assert_null(strpbrk(real, "?\\"));
    assert_holds(real, "deep");
}

SCRATCH_TEST(failures_have_the_same_codes_everywhere)
{
    char path[CUDLI_PATH_MAX];
    char *bytes;
    size_t size;
    struct cudli_file_stat stamp;
    assert_int_equal(cudli_file_read(folder, 1, &bytes, &size), EISDIR);
    assert_int_equal(cudli_private_read(folder, 1, &bytes, &size), EACCES);
    cudli_path_format(path, "%s/file", folder);
    assert_int_equal(cudli_private_read(path, 1, &bytes, &size), ENOENT);
    assert_int_equal(cudli_file_remove(path), ENOENT);
    put(path, "");
    cudli_path_format(path, "%s/file/below", folder);
    assert_int_equal(cudli_file_stat_get(path, &stamp), ENOENT);
    assert_int_not_equal(cudli_private_make_parents(path) | cudli_private_replace(path, "", 0), 0);
}

SCRATCH_TEST(a_write_after_settling_moves_the_stamp)
{
    char path[CUDLI_PATH_MAX];
    struct cudli_file_stat before;
    struct cudli_file_stat after;
    cudli_path_format(path, "%s/file", folder);
    put(path, "a");
    assert_int_equal(cudli_file_stat_get(path, &before), 0);
    assert_true(cudli_file_stat_settle(&before));
    FILE *file = cudli_file_open(path, "r+");
    assert_non_null(file);
    fputc('b', file);
    fclose(file);
    assert_int_equal(cudli_file_stat_get(path, &after), 0);
    assert_true(after.number == before.number && after.size == 1);
    assert_in_range(after.changed_ns, before.changed_ns + 1, cudli_file_time_now() + 1000000000);
}

SCRATCH_TEST(a_tally_adds_up)
{
    char path[CUDLI_PATH_MAX];
    cudli_path_format(path, "%s/tally", folder);
    assert_int_equal(cudli_tally_add(path, 3), 3);
    assert_int_equal(cudli_tally_add(path, 4), 7);
}

TEST(a_variable_is_utf8_and_may_be_empty)
{
    setenv("CUDL_TEST_A", ODD, 1);
    setenv("CUDL_TEST_B", "", 1);
    const char *first = cudli_process_getenv("CUDL_TEST_A");
    assert_string_equal(cudli_process_getenv("CUDL_TEST_B"), "");
    assert_string_equal(first, ODD);
    unsetenv("CUDL_TEST_B");
    assert_null(cudli_process_getenv("CUDL_TEST_B"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_utf8_and_bytes_are_kept),
        cmocka_unit_test(a_path_may_be_longer_than_260_characters),
        cmocka_unit_test(failures_have_the_same_codes_everywhere),
        cmocka_unit_test(a_write_after_settling_moves_the_stamp),
        cmocka_unit_test(a_tally_adds_up),
        cmocka_unit_test(a_variable_is_utf8_and_may_be_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
