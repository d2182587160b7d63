/* Feeds the log reader real logs that are wrapped, cut, spliced and damaged. */
#include "cases.h"

#include "../../tools/cli/command.h"
#include "../../tools/cli/occupancy/build_log.h"
#include "base/bytes.h"
#include "base/paths.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROOM = 4096,
    LOG_COUNT = 4,
};

/* The linker's log is last: its figures replace the compiler's, so a part of it rightly differs. */
static const char *const names[LOG_COUNT] = {"nvcc-13.0", "cuobjdump-13.5", "ptxas-11.8",
                                             "nvlink-13.0"};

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

static void check_kernels(const struct build_log *log)
{
    for (size_t i = 0; i < log->count; i++) {
        const struct log_kernel *kernel = &log->kernels[i];
        assert_true(kernel->registers >= 0 && kernel->shared >= 0 && kernel->barriers >= -1 &&
                    kernel->spilled >= 0);
        assert_null(strpbrk(kernel->name, "\033\r\n"));
        assert_true(i == 0 || strcmp(kernel[-1].name, kernel->name) <= 0);
    }
}

static char *load(const char *name)
{
    char path[CUDLI_PATH_MAX];
    char *text;
    size_t size;
    assert_true(cudli_path_format(path, "%s/tests/data/occupancy/%s.log",
                                  getenv("CUDL_TEST_SOURCE"), name));
    assert_int_equal(cudli_file_read(path, 1 << 20, &text, &size), 0);
    return text;
}

/* Reads a copy that fits exactly, so that a sanitizer sees any read past the end. */
static struct build_log read_log(const char *text, size_t size)
{
    char *copy = calloc(size + 1, 1);
    assert_non_null(copy);
    memcpy(copy, text, size);
    cli_clean_tool_output(copy);
    struct build_log log;
    assert_true(log_read(copy, &log));
    free(copy);
    return log;
}

static bool has_kernel(const struct build_log *log, const struct log_kernel *wanted)
{
    for (const struct log_kernel *each = log->kernels; each < log->kernels + log->count; each++)
        if ((!*wanted->name || strcmp(each->name, wanted->name) == 0) &&
            (!*wanted->target || strcmp(each->target, wanted->target) == 0) &&
            each->registers == wanted->registers && each->shared == wanted->shared &&
            each->barriers == wanted->barriers)
            return true;
    return false;
}

/* Breaks lines at `width`, or with `at_words` at the last blank before it. Then adds `margin`. */
static struct cudli_bytes wrap(const char *text, size_t width, bool at_words, const char *margin)
{
    struct cudli_bytes wrapped = {0};
    while (*text) {
        size_t whole = strcspn(text, "\n");
        size_t length = whole < width ? whole : width;
        for (size_t i = length; at_words && whole > width && i > 0; i--) {
            if (text[i] == ' ') {
                length = i;
                break;
            }
        }
        cudli_bytes_print(&wrapped, "%s%.*s\n", margin, (int)length, text);
        text += length + (text[length] == '\n' || (at_words && text[length] == ' '));
    }
    return wrapped;
}

TEST(a_log_wrapped_at_any_width_gives_the_same_kernels)
{
    static const char *const margins[] = {"", "> ", "2026-01-02T03:04:05Z "};
    for (size_t i = 0; i < LOG_COUNT; i++) {
        char *text = load(names[i]);
        struct build_log whole = read_log(text, strlen(text));
        for (size_t form = 0; form < 660; form++) {
            size_t width = 20 + form / 6;
            struct cudli_bytes wrapped = wrap(text, width, form % 2, margins[form % 3]);
            struct build_log log = read_log(cudli_bytes_view(&wrapped).data, wrapped.size);
            bool same = log.count == whole.count && log.remark_count == 0;
            for (size_t k = 0; same && k < whole.count; k++)
                same = has_kernel(&log, &whole.kernels[k]) &&
                       log.kernels[k].spilled == whole.kernels[k].spilled;
            if (!same)
                fail_msg("%s, width %zu, form %zu:\n%s", names[i], width, form % 6, wrapped.data);
            log_free(&log);
            cudli_bytes_free(&wrapped);
        }
        log_free(&whole);
        free(text);
    }
}

static void expect_right_or_doubted(const struct build_log *whole, const char *part, size_t size)
{
    struct build_log log = read_log(part, size);
    for (const struct log_kernel *each = log.kernels; each < log.kernels + log.count; each++)
        if (!has_kernel(whole, each) && !(each->doubtful_line && log.remark_count))
            fail_msg("wrong figures for %s in:\n%.*s", each->name, (int)size, part);
    log_free(&log);
}

TEST(a_log_cut_at_any_byte_gives_right_figures_or_names_the_line)
{
    for (size_t i = 0; i < LOG_COUNT - 1; i++) {
        char *text = load(names[i]);
        size_t size = strlen(text);
        struct build_log whole = read_log(text, size);
        for (size_t cut = 0; cut < size; cut++) {
            expect_right_or_doubted(&whole, text, cut);
            expect_right_or_doubted(&whole, text + cut, size - cut);
        }
        log_free(&whole);
        free(text);
    }
}

TEST(spliced_and_damaged_text_gives_sound_kernels_or_remarks)
{
    char *logs[LOG_COUNT];
    for (size_t i = 0; i < LOG_COUNT; i++)
        logs[i] = load(names[i]);
    uint64_t seed = 1;
    size_t found = 0;
    size_t refused = 0;
    for (int round = 0; round < 5000; round++) {
        char scratch[ROOM];
        struct build_log log = read_log(scratch, damage(&seed, logs, scratch));
        check_kernels(&log);
        assert_true(!log.is_damaged || (log.remark_count && log.remarks[0].line > 0));
        found += log.count;
        refused += log.is_damaged;
        log_free(&log);
    }
    assert_true(found > 1000 && refused > 10);
    for (size_t i = 0; i < LOG_COUNT; i++)
        free(logs[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_wrapped_at_any_width_gives_the_same_kernels),
        cmocka_unit_test(a_log_cut_at_any_byte_gives_right_figures_or_names_the_line),
        cmocka_unit_test(spliced_and_damaged_text_gives_sound_kernels_or_remarks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
