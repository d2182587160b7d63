/* Loading and linking. */
#include "fixture.h"

#include "base/process.h"

#include <stdio.h>
#include <stdlib.h>

#define HEAD ".version 7.0\n.target sm_50\n.address_size 64\n"

static const char plain[] =
    HEAD ".visible .global .u32 answer = 42;\n.visible .entry nothing()\n{\nret;\n}\n";
static const char faulty[] = HEAD ".visible .entry faulty()\n{\nfrobnicate;\nret;\n}\n";
static const char caller[] =
    HEAD ".extern .func helper();\n.visible .entry outer()\n{\ncall helper, ();\nret;\n}\n";
static const char callee[] = HEAD ".visible .func helper()\n{\nret;\n}\n";

/* The copy has not a byte to spare, and starts at an odd address. */
static void assert_loads_the_answer(const void *code, size_t bytes)
{
    cudl_module module;
    cudl_device_ptr address;
    char *copy = malloc(bytes + 1);
    assert_non_null(copy);
    cudl_status status =
        cudl_module_load(memcpy(copy + 1, code, bytes), bytes, NULL, &module, NULL);
    free(copy);
    assert_ok(status);
    assert_ok(cudl_module_get_global(module, "answer", &address, NULL));
    assert_int_equal(word_at(address), 42);
    assert_ok(cudl_module_unload(module));
}

static cudl_linker *linker_with(const char *ptx)
{
    cudl_linker *linker;
    assert_ok(cudl_linker_create(NULL, &linker));
    assert_ok(cudl_linker_add(linker, CUDL_CODE_PTX, ptx, strlen(ptx), "first.ptx"));
    return linker;
}

TEST(a_refused_image_gives_its_reason_once)
{
    static const char tile_ir[64] = "\177TileIR";
    cudl_module module;
    if (driver_version() >= 13010)
        skip_because("this driver takes Tile IR");
    assert_refused(cudl_module_load(tile_ir, sizeof tile_ir, NULL, &module, NULL),
                   CUDL_ERROR_INVALID_IMAGE, "needs CUDA 13.1");
    assert_null(strstr(strstr(cudl_last_error(), "needs CUDA") + 1, "needs CUDA"));
}

TEST(a_global_has_its_size_and_first_value)
{
    cudl_device_ptr address;
    size_t bytes;
    assert_ok(cudl_module_get_global(given.module, "counter", &address, &bytes));
    assert_int_equal(bytes, 4);
    assert_int_equal(word_at(address), 41);
    assert_ok(cudl_module_get_global(given.module, "counter", NULL, NULL));
}

TEST(what_is_not_found_is_named)
{
    cudl_function function = kernel("add");
    cudl_module module;
    assert_refused(cudl_module_get_function(given.module, "saxpy", &function), CUDL_ERROR_NOT_FOUND,
                   "\"saxpy\"");
    assert_null(function);
    assert_refused(cudl_module_get_global(given.module, "table", NULL, NULL), CUDL_ERROR_NOT_FOUND,
                   "\"table\"");
    assert_refused(cudl_module_load_file("no such/café.ptx", NULL, &module, NULL),
                   CUDL_ERROR_FILE_NOT_FOUND, "no such/café.ptx");
    assert_refused(cudl_module_load_file(".", NULL, &module, NULL), CUDL_ERROR_IO, "cannot read .");
}

TEST(ptx_loads_however_it_was_saved)
{
    char crlf[2 * sizeof plain] = "\xef\xbb\xbf";
    char little[2 * sizeof plain] = "\xff\xfe";
    char big[2 * sizeof plain] = "\xfe\xff";
    size_t length = 3;
    for (size_t i = 0; plain[i]; i++) {
        if (plain[i] == '\n')
            crlf[length++] = '\r';
        crlf[length++] = little[2 + 2 * i] = big[3 + 2 * i] = plain[i];
    }
    cudl_module module;
    assert_ok(cudl_module_load(plain, 0, NULL, &module, NULL));
    assert_ok(cudl_module_unload(module));
    assert_loads_the_answer(plain, sizeof plain);
    assert_loads_the_answer(plain, sizeof plain - 2);
    assert_loads_the_answer(crlf, length);
    assert_loads_the_answer(little, sizeof little);
    assert_loads_the_answer(big, sizeof big);
}

TEST(a_comment_may_hold_any_letters)
{
    char code[2 * sizeof plain];
    snprintf(code, sizeof code, "// © Zoë\n/* naïve */\n%s", plain);
    assert_loads_the_answer(code, strlen(code));
}

TEST(a_cubin_loads_unless_it_is_cut_short)
{
    cudl_linker *linker = linker_with(plain);
    cudl_module module;
    const void *cubin;
    size_t bytes;
    assert_ok(cudl_linker_link(linker, &cubin, &bytes, NULL));
    assert_loads_the_answer(cubin, bytes);
    for (size_t cut = 4; cut < bytes; cut += 7)
        assert_refused(cudl_module_load(cubin, cut, NULL, &module, NULL), CUDL_ERROR_INVALID_IMAGE,
                       "cut short");
    cudl_linker_destroy(linker);
}

TEST(a_fatbin_loads_unless_it_is_cut_short)
{
    struct {
        uint32_t magic;
        uint16_t version, header_bytes;
        uint64_t body_bytes;
        uint16_t kind, entry_version;
        uint32_t entry_header_bytes;
        uint64_t code_bytes;
        uint32_t compressed_bytes, options_at;
        uint16_t ptx_minor, ptx_major;
        uint32_t architecture;
        uint64_t name, flags, compression[2], options[2];
        char code[256];
    } fatbin = {0xba55ed50, 1, 16, 80 + 256, 1, 0x101, 80,  256,  0,
                64,         0, 7,  50,       0, 0x11,  {0}, {72}, ""};
    memcpy(fatbin.code, plain, sizeof plain);
    assert_loads_the_answer(&fatbin, sizeof fatbin);
    cudl_module module;
    assert_refused(cudl_module_load(&fatbin, sizeof fatbin - 1, NULL, &module, NULL),
                   CUDL_ERROR_INVALID_IMAGE, "cut short");
}

TEST(what_is_no_code_is_refused)
{
    cudl_module module;
    assert_refused(cudl_module_load("", 0, NULL, &module, NULL), CUDL_ERROR_INVALID_IMAGE, "empty");
    assert_refused(cudl_module_load("PK\0\3", 4, NULL, &module, NULL), CUDL_ERROR_INVALID_IMAGE,
                   "neither");
    assert_refused(cudl_module_load("!<arch>\n", 0, NULL, &module, NULL), CUDL_ERROR_INVALID_IMAGE,
                   "archive");
    cudl_linker *linker = linker_with(plain);
    assert_invalid(cudl_linker_add(linker, CUDL_CODE_CUDA, "int x;", 0, "x.cu"),
                   "Compile x.cu first");
    cudl_linker_destroy(linker);
}

TEST(errors_reach_the_log_and_the_message)
{
    cudl_module module;
    cudl_jit_log *log;
    assert_refused(cudl_module_load(faulty, sizeof faulty, NULL, &module, NULL),
                   CUDL_ERROR_INVALID_PTX, "frobnicate");
    assert_status(cudl_module_load(faulty, sizeof faulty, NULL, &module, &log),
                  CUDL_ERROR_INVALID_PTX);
    assert_null(module);
    assert_contains(cudl_jit_log_get_errors(log), "frobnicate");
    cudl_jit_log_destroy(log);
}

TEST(a_log_of_over_a_mebibyte_is_whole)
{
    enum {
        ERRORS = 1500,
        LINE = 1000
    };
    static char code[(ERRORS + 1) * (LINE + 16)];
    char *end = code + sprintf(code, HEAD ".visible .entry faulty()\n{\n");
    for (int i = 1; i <= ERRORS; i++)
        end += sprintf(end, "x%0*d_%d;\n", LINE, 0, i);
    end += sprintf(end, "ret;\n}\n");
    cudl_module module;
    cudl_jit_log *log;
    assert_status(cudl_module_load(code, (size_t)(end - code), NULL, &module, &log),
                  CUDL_ERROR_INVALID_PTX);
    assert_true(strlen(cudl_jit_log_get_errors(log)) > 1 << 20);
    assert_non_null(strstr(cudl_jit_log_get_errors(log), "0_1500"));
    cudl_jit_log_destroy(log);
}

TEST(a_verbose_load_logs_its_kernels_and_time)
{
    cudl_jit_options options = {
        .size = sizeof options,
        .flags = CUDL_JIT_FLAG_VERBOSE | CUDL_JIT_FLAG_LINE_INFO | CUDL_JIT_FLAG_CACHE_IN_L1 |
                 CUDL_JIT_FLAG_PREFER_BINARY,
        .optimization_level = 2,
        .max_registers = 32,
    };
    cudl_module module;
    cudl_jit_log *log;
    /* Code that the driver finds in its cache is not compiled, and logs nothing. */
    char code[2 * sizeof plain];
    snprintf(code, sizeof code, "%s.global .u64 fresh = %llu;\n", plain,
             (unsigned long long)cudli_clock_ns());
    assert_ok(cudl_module_load(code, 0, &options, &module, &log));
    assert_contains(cudl_jit_log_get_info(log), "nothing");
    assert_string_equal(cudl_jit_log_get_errors(log), "");
    assert_true(cudl_jit_log_get_milliseconds(log) > 0);
    cudl_jit_log_destroy(log);
    assert_ok(cudl_module_unload(module));
}

TEST(the_driver_takes_each_option)
{
    int major, minor;
    assert_ok(cudl_device_get_attribute(0, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major));
    assert_ok(cudl_device_get_attribute(0, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor));
    cudl_jit_options options[] = {
        {.flags = CUDL_JIT_FLAG_DEBUG_INFO | CUDL_JIT_FLAG_OPTIMIZATION_LEVEL},
        {.flags = CUDL_JIT_FLAG_CACHE_IN_L2_ONLY, .threads_per_block = 1024},
        {.target = (unsigned)(major * 10 + minor)},
    };
    for (size_t i = 0; i < COUNT(options); i++) {
        cudl_module module;
        cudl_launch_config config = adding(1);
        options[i].size = sizeof *options;
        assert_ok(cudl_module_load_file(given.ptx_path, &options[i], &module, NULL));
        assert_ok(cudl_module_get_function(module, "add", &config.function));
        assert_ok(cudl_launch(&config, NULL));
        assert_int_equal(word_at(given.words), i + 1);
        assert_ok(cudl_module_unload(module));
    }
}

TEST(options_that_make_no_sense_are_refused)
{
    cudl_module module;
    cudl_jit_options options = {.size = sizeof options, .optimization_level = 5};
    assert_invalid(cudl_module_load(plain, sizeof plain, &options, &module, NULL),
                   "optimization_level is 5");
    options = (cudl_jit_options){.size = sizeof options, .flags = 1 << 20};
    assert_invalid(cudl_module_load(plain, sizeof plain, &options, &module, NULL), "flag");
    options = (cudl_jit_options){.size = sizeof options, .target = 80, .threads_per_block = 64};
    assert_invalid(cudl_module_load(plain, sizeof plain, &options, &module, NULL), "at most one");
}

TEST(a_link_names_what_is_missing_and_can_be_tried_again)
{
    cudl_linker *linker = linker_with(caller);
    cudl_jit_log *log;
    cudl_module module;
    cudl_function function;
    const void *cubin;
    size_t bytes;
    assert_int_not_equal(cudl_linker_link(linker, &cubin, &bytes, &log), CUDL_SUCCESS);
    assert_true(!cubin && !bytes);
    assert_contains(cudl_jit_log_get_errors(log), "helper");
    assert_contains(cudl_last_error(), "helper");
    cudl_jit_log_destroy(log);

    assert_ok(cudl_linker_add(linker, CUDL_CODE_AUTO, callee, 0, NULL));
    assert_ok(cudl_linker_add_file(linker, CUDL_CODE_PTX, given.ptx_path));
    assert_ok(cudl_linker_link(linker, &cubin, &bytes, NULL));
    assert_ok(cudl_module_load(cubin, bytes, NULL, &module, NULL));
    cudl_linker_destroy(linker);
    assert_ok(cudl_module_get_function(module, "outer", &function));
    assert_ok(cudl_module_get_function(module, "echo", &function));
    assert_ok(cudl_module_unload(module));
}

TEST(a_link_names_the_input_that_does_not_compile)
{
    cudl_linker *linker = linker_with(faulty);
    const void *cubin;
    size_t bytes;
    assert_refused(cudl_linker_link(linker, &cubin, &bytes, NULL), CUDL_ERROR_INVALID_PTX,
                   "first.ptx");
    assert_contains(cudl_last_error(), "frobnicate");
    cudl_linker_destroy(linker);
}

TEST(a_kernel_has_attributes_and_preferences)
{
    cudl_function function = kernel("shape");
    int value;
    assert_ok(
        cudl_function_get_attribute(function, CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &value));
    assert_int_equal(value, 256);
    assert_ok(cudl_function_set_attribute(
        function, CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 50));
    assert_ok(cudl_function_get_attribute(
        function, CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, &value));
    assert_int_equal(value, 50);
    assert_invalid(cudl_function_set_attribute(function, CUDL_FUNC_ATTRIBUTE_NUM_REGS, 8),
                   "attribute 4");
    assert_ok(cudl_function_set_cache_preference(function, CUDL_FUNC_CACHE_PREFER_SHARED));
    assert_ok(cudl_function_set_bank_size(function, CUDL_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE));
    assert_invalid(cudl_function_set_cache_preference(function, 77), "77");
    assert_invalid(cudl_function_set_bank_size(function, 77), "77");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_global_has_its_size_and_first_value),
        CASE(what_is_not_found_is_named),
        CASE(ptx_loads_however_it_was_saved),
        CASE(a_comment_may_hold_any_letters),
        CASE(a_cubin_loads_unless_it_is_cut_short),
        CASE(a_fatbin_loads_unless_it_is_cut_short),
        CASE(what_is_no_code_is_refused),
        CASE(a_refused_image_gives_its_reason_once),
        CASE(errors_reach_the_log_and_the_message),
        CASE(a_log_of_over_a_mebibyte_is_whole),
        CASE(a_verbose_load_logs_its_kernels_and_time),
        CASE(the_driver_takes_each_option),
        CASE(options_that_make_no_sense_are_refused),
        CASE(a_link_names_what_is_missing_and_can_be_tried_again),
        CASE(a_link_names_the_input_that_does_not_compile),
        CASE(a_kernel_has_attributes_and_preferences),
    };
    return RUN(tests);
}
