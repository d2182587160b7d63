/* The output of each route runs on a GPU, and gives the right numbers. */
#include "samples.h"

#include <string.h>

static cudl_context context;

static cudl_compile_options gpu_options(unsigned parts)
{
    int count = 0;
    if (cudl_device_count(&count) != CUDL_SUCCESS || count == 0 || driver_is_simulated())
        skip_because("needs a real GPU");
    cudl_toolkit *toolkit = NULL;
    cudl_toolkit_options search = {
        .size = sizeof search, .required = parts, .driver_version = driver_version()};
    if (parts && cudl_toolkit_find(&search, &toolkit) != CUDL_SUCCESS)
        skip_because("no toolkit that suits the driver has the part under test");
    cudl_toolkit_destroy(toolkit);
    if (!context)
        assert_ok(cudl_context_retain_primary(0, &context));
    assert_ok(cudl_context_set_current(context));
    return (cudl_compile_options){.size = sizeof(cudl_compile_options)};
}

/* Runs the kernel on the squares of 0 to 31, and destroys the compilation. */
static void assert_computes(cudl_compilation *compilation, const char *made_by, const char *kernel,
                            float (*expected)(int root))
{
    cudl_compilation_info info = {.size = sizeof info};
    cudl_launch_config launch = {.size = sizeof launch, .grid = {1, 1, 1}, .block = {32, 1, 1}};
    cudl_module module;
    cudl_device_ptr address;
    float values[32];
    for (int i = 0; i < 32; i++)
        values[i] = (float)(i * i);
    assert_ok(cudl_compilation_get_info(compilation, &info));
    assert_contains(info.compiler, made_by);
    assert_ok(cudl_module_load(info.image, info.image_bytes, NULL, &module, NULL));
    assert_ok(cudl_module_get_function(module, kernel, &launch.function));
    assert_ok(cudl_memory_allocate(sizeof values, &address));
    assert_ok(cudl_memory_upload(address, values, sizeof values));
    launch.arguments = (void *[]){&address};
    assert_ok(cudl_launch(&launch, NULL));
    assert_ok(cudl_memory_download(values, address, sizeof values));
    for (int i = 0; i < 32; i++)
        assert_true(values[i] == expected(i));
    assert_ok(cudl_memory_free(address));
    assert_ok(cudl_module_unload(module));
    cudl_compilation_destroy(compilation);
}

static float tripled(int root)
{
    return (float)(3 * root * root);
}

static float scaled(int root)
{
    return (float)(6 * root * root + 1);
}

static float itself(int root)
{
    return (float)root;
}

static void assert_template_runs(cudl_compile_options options, const char *made_by)
{
    const char *name;
    set_template_options(&options);
    cudl_compilation *compilation = compiled(CUDA_TEMPLATE, &options);
    assert_ok(cudl_compilation_get_lowered_name(compilation, "scale<3>", &name));
    assert_computes(compilation, made_by, name, scaled);
}

/* x * (1 + 2^-23) - x is 2^-23 * x if fused. Unfused, the product's rounding shows. */
#define PTX_UNFUSED                                                                 \
    ".version 7.0\n.target sm_75\n.address_size 64\n"                               \
    ".visible .entry apply(.param .u64 x)\n{\n"                                     \
    ".reg .u64 %a; .reg .u32 %i; .reg .f32 %v, %w;\n"                               \
    "ld.param.u64 %a, [x]; mov.u32 %i, %tid.x; mad.wide.u32 %a, %i, 4, %a;\n"       \
    "ld.f32 %v, [%a]; mul.f32 %w, %v, 0f3F800001; sub.f32 %w, %w, %v;\n"            \
    "mul.f32 %v, %v, 0f00000001; mul.f32 %v, %v, 0f7E800000; add.f32 %w, %w, %v;\n" \
    "st.f32 [%a], %w; ret;\n}\n"
#define CUDA_UNFUSED                                                           \
    "extern \"C\" __global__ void apply(float *x) { float v = x[threadIdx.x];" \
    " x[threadIdx.x] = (v * 1.00000012F - v) + v * 1.4e-45F * 8.5e37F; }"

/* The samples also add a product that passes through a subnormal, which flushing makes zero. */
static float unfused_and_flushed(int root)
{
    volatile float product = (float)(root * root) * 1.00000012F;
    return product - (float)(root * root);
}

static cudl_compilation *linked_alone(cudl_compilation *part, const cudl_compile_options *options)
{
    cudl_compile_options empty_part = {
        .size = sizeof empty_part, .flags = CUDL_COMPILE_RELOCATABLE, .output = CUDL_CODE_PTX};
    cudl_compilation *linked;
    assert_ok(link_pair(part,
                        compiled(".version 7.0\n.target sm_75\n.address_size 64\n", &empty_part),
                        options, &linked));
    return linked;
}

TEST(numeric_flags_hold_on_every_route_from_ptx)
{
    const cudl_compile_options plain = gpu_options(0);
    cudl_compile_options as_ptx = plain;
    cudl_compile_options options = plain;
    as_ptx.output = CUDL_CODE_PTX;
    options.flags = CUDL_COMPILE_NO_FMA | CUDL_COMPILE_FLUSH_TO_ZERO;
    for (int in_driver = 0; in_driver < 2; in_driver++) {
        const char *made_by = in_driver ? "driver" : "";
        options.flags |= in_driver ? CUDL_COMPILE_USE_DRIVER_LINKER : 0;
        options.output = CUDL_CODE_PTX;
        assert_computes(compiled(PTX_UNFUSED, &options), "", "apply", unfused_and_flushed);
        options.output = CUDL_CODE_CUBIN;
        assert_computes(compiled(PTX_UNFUSED, &options), made_by, "apply", unfused_and_flushed);
        assert_computes(linked_alone(compiled(PTX_UNFUSED, &as_ptx), &options), made_by, "apply",
                        unfused_and_flushed);
    }
}

TEST(numeric_flags_hold_on_every_route_from_cuda_c)
{
    const cudl_compile_options plain = gpu_options(CUDL_TOOLKIT_NVRTC | CUDL_TOOLKIT_NVJITLINK);
    cudl_compile_options options = plain;
    options.flags = CUDL_COMPILE_NO_FMA | CUDL_COMPILE_FLUSH_TO_ZERO;
    assert_computes(compiled(CUDA_UNFUSED, &options), "NVRTC", "apply", unfused_and_flushed);
    options.output = CUDL_CODE_LTO_IR;
    assert_computes(linked_alone(compiled(CUDA_UNFUSED, &options), &plain), "nvJitLink", "apply",
                    unfused_and_flushed);
}

/* Under CUDL_MAX_CUDA the toolkit is newer than the driver, and this takes the way through PTX. */
TEST(any_toolkit_serves_the_driver)
{
    cudl_compile_options options = gpu_options(0);
    cudl_toolkit *toolkit;
    cudl_toolkit_options search = {.size = sizeof search,
                                   .required = CUDL_TOOLKIT_NVRTC | CUDL_TOOLKIT_HEADERS};
    if (cudl_toolkit_find(&search, &toolkit) != CUDL_SUCCESS)
        skip_because("needs NVRTC and the toolkit's headers");
    cudl_toolkit_destroy(toolkit);
    assert_template_runs(options, "");
    cudl_compile_options part = options;
    cudl_compilation *linked;
    part.flags = CUDL_COMPILE_RELOCATABLE;
    assert_ok(
        link_pair(compiled(CUDA_CALLER, &part), compiled(CUDA_CALLEE, &part), &options, &linked));
    assert_computes(linked, "", "apply", tripled);
}

TEST(nvrtc_makes_a_cubin_and_ptx_and_the_cache_repeats_them)
{
    cudl_compile_options options = gpu_options(CUDL_TOOLKIT_NVRTC | CUDL_TOOLKIT_HEADERS);
    assert_template_runs(options, "NVRTC");
    assert_template_runs(options, "NVRTC");
    options.output = CUDL_CODE_PTX;
    cudl_compilation *compilation = compiled(CUDA_CALLER CUDA_CALLEE, &options);
    assert_computes(compilation, "NVRTC", "apply", tripled);
}

TEST(nvcc_makes_a_cubin)
{
    cudl_compile_options options = gpu_options(CUDL_TOOLKIT_NVCC);
    options.flags = CUDL_COMPILE_USE_NVCC;
    assert_template_runs(options, "nvcc");
}

TEST(nvvm_ir_runs_with_libdevice)
{
    cudl_compile_options options = gpu_options(CUDL_TOOLKIT_NVVM);
    assert_computes(compiled(nvvm_sample(&options, ""), &options), "libnvvm", "apply", itself);
}

TEST(ptx_runs_whoever_assembles_it)
{
    cudl_compile_options options = gpu_options(0);
    assert_computes(compiled(PTX_TRIPLE, &options), "", "apply", tripled);
    options.flags = CUDL_COMPILE_USE_DRIVER_LINKER;
    options.output = CUDL_CODE_CUBIN;
    assert_computes(compiled(PTX_TRIPLE, &options), "driver", "apply", tripled);
}

static void assert_link_runs(cudl_compile_options options, cudl_code_kind kind, const char *made_by)
{
    cudl_compile_options part = options;
    part.flags = CUDL_COMPILE_RELOCATABLE;
    part.output = kind;
    cudl_compilation *linked;
    assert_ok(
        link_pair(compiled(CUDA_CALLER, &part), compiled(CUDA_CALLEE, &part), &options, &linked));
    assert_computes(linked, made_by, "apply", tripled);
}

TEST(nvjitlink_links_ptx_cubins_and_lto_ir)
{
    cudl_compile_options options = gpu_options(CUDL_TOOLKIT_NVRTC | CUDL_TOOLKIT_NVJITLINK);
    for (cudl_code_kind kind = CUDL_CODE_PTX; kind <= CUDL_CODE_LTO_IR; kind++)
        assert_link_runs(options, kind, "nvJitLink");
}

TEST(the_driver_links_cubins_and_tells_of_a_lost_kernel)
{
    cudl_compile_options options = gpu_options(CUDL_TOOLKIT_NVRTC);
    cudl_compile_options part = options;
    part.flags = CUDL_COMPILE_RELOCATABLE;
    options.flags = CUDL_COMPILE_USE_DRIVER_LINKER;
    assert_link_runs(options, CUDL_CODE_CUBIN, "driver");
    cudl_compilation *linked;
    options.expressions = (const char *[]){"absent"};
    options.expression_count = 1;
    assert_status(
        link_pair(compiled(CUDA_CALLER, &part), compiled(CUDA_CALLEE, &part), &options, &linked),
        CUDL_ERROR_LINK_FAILED);
    assert_contains(cudl_last_error(), "the kernel absent");
    cudl_compilation_destroy(linked);
}

TEST(the_drivers_linker_needs_no_current_context_and_leaves_none)
{
    cudl_compile_options options = gpu_options(0);
    cudl_context current;
    options.flags = CUDL_COMPILE_USE_DRIVER_LINKER;
    options.output = CUDL_CODE_CUBIN;
    assert_ok(cudl_context_set_current(NULL));
    cudl_compilation *compilation = compiled(PTX_TRIPLE, &options);
    assert_ok(cudl_context_get_current(&current));
    assert_null(current);
    assert_ok(cudl_context_set_current(context));
    assert_computes(compilation, "driver", "apply", tripled);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nvrtc_makes_a_cubin_and_ptx_and_the_cache_repeats_them),
        cmocka_unit_test(numeric_flags_hold_on_every_route_from_ptx),
        cmocka_unit_test(numeric_flags_hold_on_every_route_from_cuda_c),
        cmocka_unit_test(any_toolkit_serves_the_driver),
        cmocka_unit_test(nvcc_makes_a_cubin),
        cmocka_unit_test(nvvm_ir_runs_with_libdevice),
        cmocka_unit_test(ptx_runs_whoever_assembles_it),
        cmocka_unit_test(nvjitlink_links_ptx_cubins_and_lto_ir),
        cmocka_unit_test(the_driver_links_cubins_and_tells_of_a_lost_kernel),
        cmocka_unit_test(the_drivers_linker_needs_no_current_context_and_leaves_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
