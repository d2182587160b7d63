/* The real compilers of one toolkit, named by CUDL_TEST_TOOLKIT, with no GPU. */
#include "samples.h"
#include "workspace.h"

#include "base/paths.h"
#include "code/detect.h"
#include "compile/link_inputs.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static cudl_compile_options real_options(unsigned parts)
{
    static char root[CUDLI_PATH_MAX];
    const char *references = getenv("CUDL_TEST_REFERENCES");
    if (!references)
        skip_because("needs NVIDIA's compilers: see tools/fetch-references");
    assert_true(cudli_path_format(root, "%s/%s", references, getenv("CUDL_TEST_TOOLKIT")));
    cudl_toolkit *toolkit;
    cudl_toolkit_options search = {.size = sizeof search, .root = root, .required = parts};
    if (cudl_toolkit_find(&search, &toolkit) != CUDL_SUCCESS)
        skip_because("this toolkit lacks the part under test");
    cudl_toolkit_destroy(toolkit);
    cudl_compile_options options = mock_options();
    options.toolkit = root;
    return options;
}

/* Destroys the compilation. */
static void assert_has_kernel(cudl_compilation *compilation, cudl_code_kind kind, const char *name)
{
    cudl_compilation_info info = info_of(compilation);
    struct cudli_view image = {info.image, info.image_bytes};
    struct cudli_bytes kernels = {0};
    assert_int_equal(info.kind, kind);
    assert_int_equal(cudli_code_kind_of(image), kind);
    cudli_link_list_kernels(image, &kernels);
    assert_string_equal(cudli_bytes_view(&kernels).data, name);
    cudli_bytes_free(&kernels);
    cudl_compilation_destroy(compilation);
}

static void assert_template_compiles(cudl_compile_options *options, bool cached)
{
    const char *name;
    set_template_options(options);
    cudl_compilation *compilation = compiled(CUDA_TEMPLATE, options);
    assert_int_equal(info_of(compilation).cached, cached);
    assert_ok(cudl_compilation_get_lowered_name(compilation, "scale<3>", &name));
    assert_string_equal(name, "_Z5scaleILi3EEvPf");
    assert_has_kernel(compilation, CUDL_CODE_CUBIN, "_Z5scaleILi3EEvPf");
}

TEST(a_template_with_the_toolkits_headers_compiles_and_is_cached)
{
    cudl_compile_options options = real_options(CUDL_TOOLKIT_NVRTC | CUDL_TOOLKIT_HEADERS);
    assert_template_compiles(&options, false);
    assert_template_compiles(&options, true);
}

/* The cache counts on it, and does not look on disk for such a name. */
TEST(a_header_in_memory_beats_every_file_of_its_name)
{
    static const char outer[] = "#include \"factor.h\"\n#include <factor.h>\n";
    cudl_compile_options options = real_options(CUDL_TOOLKIT_NVRTC);
    set_template_options(&options);
    options.expression_count = 0;
    options.include_folders = (const char *[]){"folder"};
    options.include_folder_count = 1;
    write_file("folder/outer.h", outer, strlen(outer));
    write_file("folder/factor.h", "#error", 6);
    write_file("factor.h", "#error", 6);
    cudl_compilation_destroy(compiled("#include <outer.h>\n#include \"factor.h\"\n", &options));
}

TEST(nvcc_takes_the_same_options)
{
    if (ON_WINDOWS)
        skip_because("nvcc for Windows needs Microsoft's compiler");
    cudl_compile_options options = real_options(CUDL_TOOLKIT_NVCC);
    options.flags = CUDL_COMPILE_USE_NVCC;
    assert_template_compiles(&options, false);
    assert_int_equal(entry_count(), 0);
    options.output = CUDL_CODE_LTO_IR;
    options.expression_count = 0;
    cudl_compilation *linked;
    cudl_compilation *callee = compiled(CUDA_CALLEE, &options);
    options.flags = 0;
    cudl_compilation *caller = compiled(CUDA_CALLER, &options);
    options.output = CUDL_CODE_AUTO;
    assert_ok(link_pair(caller, callee, &options, &linked));
    assert_has_kernel(linked, CUDL_CODE_CUBIN, "apply");
}

static void assert_root_is(cudl_compile_options options, uint64_t flags, const char *instruction)
{
    options.flags = flags;
    options.output = CUDL_CODE_PTX;
    cudl_compilation *compilation = compiled(nvvm_sample(&options, ""), &options);
    assert_contains(info_of(compilation).image, instruction);
    assert_null(strstr(info_of(compilation).image, ".extern"));
    assert_has_kernel(compilation, CUDL_CODE_PTX, "apply");
}

TEST(precision_options_reach_libdevice)
{
    cudl_compile_options options = real_options(CUDL_TOOLKIT_NVVM);
    assert_root_is(options, 0, "sqrt.rn.f32");
    assert_root_is(options, CUDL_COMPILE_FLUSH_TO_ZERO, "sqrt.rn.ftz.f32");
    assert_root_is(options, CUDL_COMPILE_FAST_SQRT, "sqrt.approx.f32");
}

TEST(nvvm_ir_and_ptx_become_cubins)
{
    cudl_compile_options options = real_options(CUDL_TOOLKIT_NVVM);
    for (int round = 0; round < 4; round++) {
        cudl_compilation *compilation =
            compiled(round / 2 ? PTX_TRIPLE : nvvm_sample(&options, ""), &options);
        assert_int_equal(info_of(compilation).cached, round % 2);
        assert_has_kernel(compilation, CUDL_CODE_CUBIN, "apply");
    }
}

TEST(libdevice_is_read_once_and_is_part_of_the_key)
{
    cudl_compile_options options = real_options(CUDL_TOOLKIT_NVVM);
    cudl_nvvm_info first = {.size = sizeof first};
    cudl_nvvm_info second = first;
    assert_ok(cudl_nvvm_get_info(&options, &first));
    assert_ok(cudl_nvvm_get_info(&options, &second));
    assert_ptr_equal(first.libdevice, second.libdevice);

    char own[1024];
    options.libdevice_path = "own.ll";
    for (int round = 0; round < 4; round++) {
        snprintf(own, sizeof own,
                 "target triple = \"%s\"\ntarget datalayout = \"%s\"\n"
                 "define float @__nv_sqrtf(float %%x) { ret float %d.0 }\n"
                 "!nvvmir.version = !{!0}\n!0 = !{i32 %d, i32 %d}\n",
                 first.triple, first.data_layout, 2 << round % 2, first.ir_major, first.ir_minor);
        if (round < 2) {
            write_file("own.ll", own, strlen(own));
        } else {
            options.libdevice_path = NULL;
            options.libdevice = own;
            options.libdevice_bytes = strlen(own);
        }
        /* The bits of 4.0f and 2.0f. */
        assert_root_is(options, 0, round % 2 ? "1082130432" : "1073741824");
    }
}

TEST(each_kind_of_input_links)
{
    const cudl_compile_options options = real_options(CUDL_TOOLKIT_NVJITLINK);
    cudl_compile_options part = options;
    part.flags = CUDL_COMPILE_RELOCATABLE;
    cudl_compilation *linked;
    for (part.output = CUDL_CODE_PTX; part.output <= CUDL_CODE_LTO_IR; part.output++) {
        for (int round = 0; round < 2; round++) {
            assert_ok(link_pair(compiled(CUDA_CALLER, &part), compiled(CUDA_CALLEE, &part),
                                &options, &linked));
            assert_int_equal(info_of(linked).cached, round);
            assert_has_kernel(linked, CUDL_CODE_CUBIN, "apply");
        }
    }
    cudl_compile_options to_ptx = options;
    to_ptx.output = CUDL_CODE_PTX;
    part.output = CUDL_CODE_LTO_IR;
    assert_ok(
        link_pair(compiled(CUDA_CALLER, &part), compiled(CUDA_CALLEE, &part), &to_ptx, &linked));
    assert_null(strstr(info_of(linked).image, "call"));
    assert_has_kernel(linked, CUDL_CODE_PTX, "apply");
}

static void assert_link_fails(cudl_compilation *first, cudl_compilation *second,
                              const cudl_compile_options *options, const char *part)
{
    cudl_compilation *linked;
    assert_status(link_pair(first, second, options, &linked), CUDL_ERROR_LINK_FAILED);
    assert_contains(cudl_last_error(), part);
    assert_contains(cudl_compilation_get_log(linked), part);
    cudl_compilation_destroy(linked);
}

TEST(a_link_that_loses_a_kernel_or_lacks_a_function_fails)
{
    static const char other[] = "extern \"C\" __global__ void other() {}";
    cudl_compile_options options = real_options(CUDL_TOOLKIT_NVJITLINK);
    cudl_compile_options part = options;
    part.flags = CUDL_COMPILE_RELOCATABLE;
    assert_link_fails(compiled(CUDA_CALLER, &part), compiled(other, &part), &options, "triple");
    assert_link_fails(compiled(PTX_TRIPLE, &options), compiled(other, &part), &options,
                      "the kernel apply");

    part.output = CUDL_CODE_LTO_IR;
    assert_link_fails(compiled("__device__ int unused;", &part), compiled(CUDA_CALLEE, &part),
                      &options, "no kernel");
    options.expressions = (const char *[]){"apply"};
    options.expression_count = 1;
    assert_link_fails(compiled(CUDA_CALLEE, &part), compiled(other, &part), &options,
                      "the kernel apply");
    cudl_compilation *linked;
    assert_ok(link_pair(compiled(nvvm_sample(&part, NVVM_USED), &part),
                        compiled(CUDA_CALLEE, &part), &options, &linked));
    const char *name;
    assert_ok(cudl_compilation_get_lowered_name(linked, "apply", &name));
    assert_string_equal(name, "apply");
    assert_has_kernel(linked, CUDL_CODE_CUBIN, "apply");
}

static cudl_status assemble_for(const cudl_ptx_target *target, int version,
                                cudl_compile_options options)
{
    char ptx[256];
    snprintf(ptx, sizeof ptx, ".version %d.%d\n.target %s\n.address_size 64\n.entry k() { ret; }\n",
             version / 10, version % 10, target->name);
    options.arch = target->name;
    options.output = CUDL_CODE_CUBIN;
    options.flags = CUDL_COMPILE_NO_CACHE;
    cudl_compilation *compilation;
    cudl_status status = cudl_compile(CUDL_CODE_PTX, ptx, 0, &options, &compilation);
    cudl_compilation_destroy(compilation);
    return status;
}

TEST(the_assembler_agrees_with_each_lowest_ptx_version)
{
    cudl_compile_options options = real_options(CUDL_TOOLKIT_NVJITLINK);
    cudl_toolkit_options search = {.size = sizeof search,
                                   .root = options.toolkit,
                                   .required = CUDL_TOOLKIT_NVJITLINK,
                                   .flags = CUDL_TOOLKIT_NEED_CUBIN};
    int checked = 0;
    for (search.architecture = 50; search.architecture < 130; search.architecture++) {
        cudl_ptx_target target = {.size = sizeof target};
        cudl_toolkit *toolkit;
        if (cudl_ptx_get_target(search.architecture / 10, search.architecture % 10, &target) ||
            cudl_toolkit_find(&search, &toolkit))
            continue;
        cudl_toolkit_destroy(toolkit);
        assert_ok(assemble_for(&target, target.ptx_version, options));
        if (assemble_for(&target, target.ptx_version - 1, options) != CUDL_ERROR_COMPILE_FAILED)
            fail_msg("%s is in PTX before %d", target.name, target.ptx_version);
        checked++;
    }
    assert_true(checked >= 10);
}

struct deep_compile {
    struct cudli_bytes source;
    cudl_compile_options options;
    cudl_status status;
};

static void *compile_deep(void *user)
{
    struct deep_compile *deep = user;
    cudl_compilation *compilation;
    cudl_toolkit *toolkit;
    /* A search for a GPU that no toolkit knows goes through every origin. */
    cudl_toolkit_find(
        &(cudl_toolkit_options){.size = sizeof(cudl_toolkit_options), .architecture = 10},
        &toolkit);
    cudl_toolkit_destroy(toolkit);
    deep->status = cudl_compile(CUDL_CODE_CUDA, deep->source.data, 0, &deep->options, &compilation);
    cudl_compilation_destroy(compilation);
    return NULL;
}

TEST(brackets_at_the_limit_compile_on_a_small_stack)
{
    struct deep_compile deep = {.options = real_options(CUDL_TOOLKIT_NVRTC)};
    cudli_bytes_print(&deep.source, "__global__ void k(int *p) { *p = ");
    for (int i = 2; i < 2 * CUDL_COMPILE_NESTING_LIMIT; i++)
        cudli_bytes_print(&deep.source, i <= CUDL_COMPILE_NESTING_LIMIT ? "~(*p + " : "+1)");
    cudli_bytes_print(&deep.source, "; }");
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    /* Some systems refuse a stack this small. Theirs is still far too small for NVRTC. */
    pthread_attr_setstacksize(&attributes, 65536);
    assert_int_equal(pthread_create(&thread, &attributes, compile_deep, &deep), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    cudli_bytes_free(&deep.source);
    assert_ok(deep.status);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_WORKSPACE(a_template_with_the_toolkits_headers_compiles_and_is_cached),
        IN_WORKSPACE(a_header_in_memory_beats_every_file_of_its_name),
        IN_WORKSPACE(nvcc_takes_the_same_options),
        IN_WORKSPACE(precision_options_reach_libdevice),
        IN_WORKSPACE(nvvm_ir_and_ptx_become_cubins),
        IN_WORKSPACE(libdevice_is_read_once_and_is_part_of_the_key),
        IN_WORKSPACE(each_kind_of_input_links),
        IN_WORKSPACE(a_link_that_loses_a_kernel_or_lacks_a_function_fails),
        IN_WORKSPACE(brackets_at_the_limit_compile_on_a_small_stack),
        IN_WORKSPACE(the_assembler_agrees_with_each_lowest_ptx_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
