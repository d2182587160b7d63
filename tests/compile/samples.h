/* Small programs for the real compilers. Each has a kernel apply(float *), for 32 threads. */
#ifndef TEST_COMPILE_SAMPLES_H
#define TEST_COMPILE_SAMPLES_H

#define CUDA_CALLER                                   \
    "extern \"C\" __device__ float triple(float);\n"  \
    "extern \"C\" __global__ void apply(float *x) { " \
    "x[threadIdx.x] = triple(x[threadIdx.x]); }\n"

#define CUDA_CALLEE "extern \"C\" __device__ float triple(float x) { return 3 * x; }\n"

#define CUDA_TEMPLATE                                      \
    "#include <cuda_fp16.h>\n"                             \
    "#include \"factor.h\"\n"                              \
    "template <int N> __global__ void scale(float *x) {\n" \
    "  x[threadIdx.x] = __half2float(__float2half(x[threadIdx.x])) * N * FACTOR + OFFSET; }\n"

#define PTX_TRIPLE                                                            \
    ".version 7.0\n.target sm_50\n.address_size 64\n"                         \
    ".visible .entry apply(.param .u64 x)\n{\n"                               \
    ".reg .u64 %a; .reg .u32 %i; .reg .f32 %v;\n"                             \
    "ld.param.u64 %a, [x]; mov.u32 %i, %tid.x; mad.wide.u32 %a, %i, 4, %a;\n" \
    "ld.f32 %v, [%a]; mul.f32 %v, %v, 3.0; st.f32 [%a], %v; ret;\n}\n"

/* Takes the triple, the data layout, the IR version's two parts and a last line. */
#define NVVM_SQUARE_ROOT                                   \
    "target triple = \"%s\"\ntarget datalayout = \"%s\"\n" \
    "declare float @__nv_sqrtf(float)\n"                   \
    "declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"       \
    "define void @apply(float* %%x) {\n"                   \
    "  %%i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"  \
    "  %%p = getelementptr float, float* %%x, i32 %%i\n"   \
    "  %%v = load float, float* %%p\n"                     \
    "  %%r = call float @__nv_sqrtf(float %%v)\n"          \
    "  store float %%r, float* %%p\n"                      \
    "  ret void\n}\n"                                      \
    "!nvvm.annotations = !{!0}\n"                          \
    "!0 = !{void (float*)* @apply, !\"kernel\", i32 1}\n"  \
    "!nvvmir.version = !{!1}\n!1 = !{i32 %d, i32 %d}\n%s\n"

#define NVVM_USED                                                                            \
    "@llvm.used = appending global [1 x i8*] [i8* bitcast (void (float*)* @apply to i8*)], " \
    "section \"llvm.metadata\""

#include "support.h"

#include <stdio.h>

static inline const char *nvvm_sample(const cudl_compile_options *options, const char *last_line)
{
    static char text[2048];
    cudl_nvvm_info info = {.size = sizeof info};
    assert_ok(cudl_nvvm_get_info(options, &info));
    snprintf(text, sizeof text, NVVM_SQUARE_ROOT, info.triple, info.data_layout, info.ir_major,
             info.ir_minor, last_line);
    return text;
}

static inline cudl_compilation *compiled(const char *source, const cudl_compile_options *options)
{
    cudl_compilation *compilation;
    assert_ok(cudl_compile(CUDL_CODE_AUTO, source, 0, options, &compilation));
    return compilation;
}

/* Links two compilations, and destroys them. */
static inline cudl_status link_pair(cudl_compilation *first, cudl_compilation *second,
                                    const cudl_compile_options *options, cudl_compilation **linked)
{
    cudl_compile_input inputs[2];
    for (int i = 0; i < 2; i++) {
        cudl_compilation_info info = {.size = sizeof info};
        assert_ok(cudl_compilation_get_info(i ? second : first, &info));
        inputs[i] = (cudl_compile_input){
            .size = sizeof *inputs, .code = info.image, .code_bytes = info.image_bytes};
    }
    cudl_status status = cudl_compile_link(inputs, 2, options, linked);
    cudl_compilation_destroy(first);
    cudl_compilation_destroy(second);
    return status;
}

static inline void set_template_options(cudl_compile_options *options)
{
    static const char *const strings[] = {"factor.h", "#define FACTOR 2", "OFFSET=(0, 1)",
                                          "scale<3>"};
    options->header_names = &strings[0];
    options->header_texts = &strings[1];
    options->defines = &strings[2];
    options->expressions = &strings[3];
    options->header_count = options->define_count = options->expression_count = 1;
}

#endif
