/* Feeds the log reader real logs that are spliced and damaged at random. */
#include "cases.h"

#include "../../tools/cli/occupancy/build_log.h"
#include "base/paths.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROOM = 4096,
    LOG_COUNT = 4,
};

static const char *const splinters[] = {
    "'",
    "\n",
    ":",
    " ",
    "-",
    "\033[",
    "\xc2",
    "99999999999999999999",
    "2147483647",
    " registers",
    ": Used ",
    "REG:",
    "SHARED:",
    " bytes smem",
    "Function ",
    "arch = sm_",
    "(target: ",
    "Compiling entry function '",
    "Function properties for ",
};

static size_t damage(uint64_t *seed, char *const *logs, char *text)
{
    size_t size = 0;
    for (int pieces = 1 + below(seed, 12); pieces > 0; pieces--) {
        const char *log = logs[below(seed, LOG_COUNT)];
        const char *piece = below(seed, 3)
                                ? log + below(seed, (int)strlen(log))
                                : splinters[below(seed, sizeof splinters / sizeof *splinters)];
        for (int left = below(seed, ROOM / 12); left > 0 && *piece; left--)
            text[size++] = *piece++;
    }
    for (int flips = below(seed, 3); flips > 0 && size; flips--)
        text[below(seed, (int)size)] = (char)(1 + below(seed, 255));
    text[size] = '\0';
    return size;
}

static void check_kernels(const struct build_log *log, const char *text, size_t size)
{
    for (size_t i = 0; i < log->count; i++) {
        const struct log_kernel *kernel = &log->kernels[i];
        assert_true(kernel->registers >= 0 && kernel->shared >= 0 && kernel->barriers >= -1 &&
                    kernel->spilled >= 0);
        assert_true(!*kernel->name || (kernel->name >= text && kernel->name < text + size));
        assert_null(strpbrk(kernel->name, "\033\r\n"));
        assert_true(i == 0 || strcmp(kernel[-1].name, kernel->name) <= 0);
    }
}

TEST(any_text_gives_sound_kernels_or_a_problem_with_its_line)
{
    static const char *const names[LOG_COUNT] = {"nvcc-13.0", "cuobjdump-13.5", "nvlink-13.0",
                                                 "ptxas-11.8"};
    char *logs[LOG_COUNT];
    for (size_t i = 0; i < LOG_COUNT; i++) {
        char path[CUDLI_PATH_MAX];
        size_t size;
        assert_true(cudli_path_format(path, "%s/tests/data/occupancy/%s.log",
                                      getenv("CUDL_TEST_SOURCE"), names[i]));
        assert_true(cudli_file_read(path, 1 << 20, &logs[i], &size) == 0);
    }
    uint64_t seed = 1;
    size_t found = 0;
    size_t refused = 0;
    for (int round = 0; round < 30000; round++) {
        char scratch[ROOM];
        size_t size = damage(&seed, logs, scratch);
        /* An exact fit, so that a sanitizer sees any read past the end. */
        char *text = malloc(size + 1);
        assert_non_null(text);
        memcpy(text, scratch, size + 1);
        struct build_log log;
        if (log_read(text, &log)) {
            check_kernels(&log, text, size);
            found += log.count;
        } else {
            assert_true(log.problem && log.problem_line > 0);
            refused++;
        }
        free(log.kernels);
        free(text);
    }
    assert_true(found > 1000 && refused > 10);
    for (size_t i = 0; i < LOG_COUNT; i++)
        free(logs[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_gives_sound_kernels_or_a_problem_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
