/** @file
 * Compiles CUDA C, NVVM IR or PTX into code that a driver can load, and links such code.
 *
 * The compilers are NVIDIA's, which cudl finds and loads on first use. They need no GPU if the
 * options name an `arch`. Every call here is thread-safe, leaves the current context as it was, and
 * runs the compilers on a stack of cudl's own, so the calling thread's stack may be small.
 */
#ifndef CUDL_COMPILE_H
#define CUDL_COMPILE_H

#include <cudl/module.h>

CUDL_BEGIN_DECLS

/** Input past one of these limits fails at once with CUDL_ERROR_TOO_LARGE. */
enum {
    /** The most bytes that one source, header or link input may have: 256 MiB. */
    CUDL_COMPILE_INPUT_LIMIT = 268435456,
    /** How deep the brackets of one source or header may nest. Since 1.1. */
    CUDL_COMPILE_NESTING_LIMIT = 4096,
};

/**
 * Flags for cudl_compile_options. The four numeric flags hold for every kind of source and for
 * every tool. They cannot change a cubin that is an input of a link, because that is machine code
 * already.
 */
enum {
    CUDL_COMPILE_DEFAULT = 0,
    CUDL_COMPILE_NO_CACHE = 1,          /**< Neither read nor write the disk cache. */
    CUDL_COMPILE_USE_NVCC = 2,          /**< Run nvcc for CUDA C, even where NVRTC is installed. */
    CUDL_COMPILE_USE_DRIVER_LINKER = 4, /**< Link in the driver, even where nvJitLink is. */
    CUDL_COMPILE_RELOCATABLE = 8,       /**< Make an input for cudl_compile_link(). */
    CUDL_COMPILE_FLUSH_TO_ZERO = 16,    /**< Treat subnormal floats as zero. */
    CUDL_COMPILE_FAST_DIVISION = 32,    /**< Divide floats approximately. */
    CUDL_COMPILE_FAST_SQRT = 64,        /**< Take the square roots of floats approximately. */
    CUDL_COMPILE_NO_FMA = 128,          /**< Fuse only where the source says fma. */
    CUDL_COMPILE_LINE_INFO = 256,       /**< Keep line numbers, for profilers and sanitizers. */
};

/** How to compile or link. cudl keeps no pointer from it after the call. */
typedef struct cudl_compile_options {
    size_t size; /**< sizeof(cudl_compile_options). */
    /** The source's file name, for messages. Quoted includes are first searched for in its folder.
     */
    const char *name;
    /** Such as "sm_90" or "sm_90a", or "compute_80" for PTX. With it, no driver is consulted. */
    const char *arch;
    /** Without `arch`, the GPU to compile for. Default: the current context's, else the first. */
    const cudl_device *device;
    /**
     * The driver that must load the result, such as 12020. Default: this machine's, or with `arch`
     * any. PTX that is newer than this driver is lowered for it.
     */
    int driver_version;
    /** CUDL_CODE_CUBIN, _PTX or _LTO_IR. Default: a cubin for the exact GPU, or failing that PTX.
     */
    cudl_code_kind output;
    uint64_t flags; /**< CUDL_COMPILE_* flags. */

    const char *const *include_folders; /**< Searched in order, before the toolkit's headers. */
    size_t include_folder_count;        /**< The length of that array. */
    const char *const *defines;         /**< Macros, each "NAME" or "NAME=VALUE". */
    size_t define_count;                /**< The length of that array. */
    const char *const *header_names;    /**< Headers in memory, as #include spells them. */
    const char *const *header_texts;    /**< The text of each. */
    size_t header_count;                /**< The length of both arrays. */
    /** Kernels or variables, such as "scale<float>", to instantiate and to look up by that name. */
    const char *const *expressions;
    size_t expression_count; /**< The length of that array. */
    /** Options for the source's compiler (for PTX, those of ptxas), or in a link for nvJitLink. */
    const char *const *arguments;
    size_t argument_count; /**< The length of that array. */

    const char *toolkit;        /**< The root of the toolkit to use. Default: search. */
    const char *libdevice_path; /**< For NVVM IR: a file or its folder. Default: the toolkit's. */
    const void *libdevice;      /**< Or libdevice's bytes. */
    size_t libdevice_bytes;     /**< Their number. */

    const char *cache_folder; /**< Default: CUDL_CACHE_DIR, else cudl in the user's cache folder. */
    uint64_t cache_limit;     /**< In bytes. Default: CUDL_CACHE_LIMIT, else 1 GiB. */
} cudl_compile_options;

/** The result of a compile or a link: code, messages and names. It is immutable. */
typedef struct cudl_compilation cudl_compilation;

/**
 * Compile CUDA C, NVVM IR or PTX. For text, `bytes` of 0 means that it ends with a NUL.
 *
 * The caller destroys `*compilation`. It is also set on CUDL_ERROR_COMPILE_FAILED and
 * CUDL_ERROR_LINK_FAILED, to hold the whole log, and is NULL on any other failure.
 * CUDL_ERROR_NO_TOOLKIT says what to install; CUDL_ERROR_VERSION_MISMATCH names both versions.
 *
 * With the default output the result may be PTX, which the driver compiles when it loads it. That
 * happens if no tool can make a cubin that suits both the GPU and the driver.
 *
 * In a child that was forked while another thread compiled, a compile that misses the cache and
 * needs one of NVIDIA's libraries fails with CUDL_ERROR_NOT_SUPPORTED.
 */
CUDL_API cudl_status cudl_compile(cudl_code_kind kind, const void *source, size_t bytes,
                                  const cudl_compile_options *options,
                                  cudl_compilation **compilation);

/**
 * Compile a file, as cudl_compile() does. The extension (.cu, .ll, .bc or .ptx) decides the kind of
 * source. With any other extension, the content does.
 */
CUDL_API cudl_status cudl_compile_file(const char *path, const cudl_compile_options *options,
                                       cudl_compilation **compilation);

/** One input of a link. In an array, the first one's `size` is the distance to the next. */
typedef struct cudl_compile_input {
    size_t size;         /**< sizeof(cudl_compile_input). */
    const void *code;    /**< PTX, LTO-IR, or a relocatable cubin, fatbin, object or archive. */
    size_t code_bytes;   /**< In bytes. For PTX, 0 means that it ends with a NUL. */
    const char *name;    /**< For messages. May be NULL. */
    cudl_code_kind kind; /**< Default: tell by the content. */
    int reserved;
} cudl_compile_input;

/**
 * Link inputs into one cubin, or LTO-IR into PTX, with nvJitLink or else the driver's linker.
 *
 * Fails with CUDL_ERROR_LINK_FAILED if the result lacks a kernel of an input, or one whose lowered
 * name is in `options->expressions`. The message names the kernel. The caller destroys
 * `*compilation`, which is set in the same cases as by cudl_compile().
 */
CUDL_API cudl_status cudl_compile_link(const cudl_compile_input *inputs, size_t count,
                                       const cudl_compile_options *options,
                                       cudl_compilation **compilation);

/** What a compile or a link made. The pointers hold until the compilation is destroyed. */
typedef struct cudl_compilation_info {
    size_t size;          /**< Set to sizeof(cudl_compilation_info) before the call. */
    const void *image;    /**< The code, followed by a NUL. NULL if it did not compile. */
    size_t image_bytes;   /**< Not counting that NUL. */
    const char *log;      /**< Every message, warnings too. Never NULL. */
    const char *arch;     /**< What the code is for, such as "sm_90" or "compute_89". */
    const char *compiler; /**< What made it, such as "NVRTC 12.4". */
    cudl_code_kind kind;  /**< The image's form. */
    bool cached;          /**< It came from the disk cache. */
    bool reserved[3];
} cudl_compilation_info;

/** Describe a compilation. */
CUDL_API cudl_status cudl_compilation_get_info(const cudl_compilation *compilation,
                                               cudl_compilation_info *info);

/** The whole log, which the compilation owns. Never NULL, and empty for a NULL compilation. */
CUDL_API const char *cudl_compilation_get_log(const cudl_compilation *compilation);

/**
 * Get the lowered (mangled) name of one of the options' `expressions`. The compilation owns it.
 *
 * Fails with CUDL_ERROR_NOT_FOUND for any other expression.
 */
CUDL_API cudl_status cudl_compilation_get_lowered_name(const cudl_compilation *compilation,
                                                       const char *expression, const char **name);

/** Free a compilation. NULL is fine. */
CUDL_API void cudl_compilation_destroy(cudl_compilation *compilation);

/** What a front end must know to write NVVM IR. The pointers hold until cudl is unloaded. */
typedef struct cudl_nvvm_info {
    size_t size;             /**< Set to sizeof(cudl_nvvm_info) before the call. */
    const char *triple;      /**< The module's target triple. */
    const char *data_layout; /**< Its data layout. */
    const void *libdevice;   /**< libdevice's bitcode. */
    size_t libdevice_bytes;  /**< In bytes. */
    int ir_major;            /**< The version to state in !nvvmir.version. */
    int ir_minor;            /**< Its second part. */
    int debug_major;         /**< The version of the debug metadata. */
    int debug_minor;         /**< Its second part. */
} cudl_nvvm_info;

/** Describe the libnvvm and the libdevice that cudl_compile() would use with these options. */
CUDL_API cudl_status cudl_nvvm_get_info(const cudl_compile_options *options, cudl_nvvm_info *info);

/** How PTX names a compute capability. */
typedef struct cudl_ptx_target {
    size_t size;      /**< Set to sizeof(cudl_ptx_target) before the call. */
    char name[16];    /**< Such as "sm_90". */
    int ptx_version;  /**< The lowest PTX ISA that has it, as major * 10 + minor. */
    int cuda_version; /**< The first CUDA release that has it, such as 11080. */
} cudl_ptx_target;

/** Describe a capability. It needs no toolkit, and fails with CUDL_ERROR_NOT_FOUND if unknown. */
CUDL_API cudl_status cudl_ptx_get_target(int major, int minor, cudl_ptx_target *target);

CUDL_END_DECLS

#endif
