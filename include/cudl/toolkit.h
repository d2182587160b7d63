/** @file
 * Finds a CUDA toolkit: its compilers, its runtime library and its headers.
 *
 * The search only reads files and folders. It loads no library, not even the driver, starts no
 * program and remembers nothing. Every call here is thread-safe.
 */
#ifndef CUDL_TOOLKIT_H
#define CUDL_TOOLKIT_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** The parts of one install that have the same major version. It is immutable. */
typedef struct cudl_toolkit cudl_toolkit;

/** The parts of a toolkit, as bits that can be combined. Later releases may add parts. */
typedef enum cudl_toolkit_part {
    CUDL_TOOLKIT_NVRTC = 1,          /**< The NVRTC library. It counts only with its builtins. */
    CUDL_TOOLKIT_NVRTC_BUILTINS = 2, /**< The library that NVRTC opens at its first compile. */
    CUDL_TOOLKIT_NVVM = 4,           /**< The libnvvm library. */
    CUDL_TOOLKIT_NVCC = 8,           /**< The nvcc program. */
    CUDL_TOOLKIT_NVJITLINK = 16,     /**< The nvJitLink library, if no older than the compiler. */
    CUDL_TOOLKIT_RUNTIME = 32,       /**< The libcudart library. */
    CUDL_TOOLKIT_HEADERS = 64,       /**< The folder that holds cuda.h. */
    CUDL_TOOLKIT_LIBDEVICE = 128,    /**< The folder that holds libdevice's bitcode. */
} cudl_toolkit_part;

/** Flags for cudl_toolkit_options. */
typedef enum cudl_toolkit_flags {
    CUDL_TOOLKIT_DEFAULT = 0,
    /** The driver must load the toolkit's PTX, which rules out a newer minor version too. */
    CUDL_TOOLKIT_NEED_PTX = 1,
    /** The toolkit must know the architecture itself. PTX for an older one will not do. */
    CUDL_TOOLKIT_NEED_CUBIN = 2,
} cudl_toolkit_flags;

/** What to look for. */
typedef struct cudl_toolkit_options {
    size_t size;           /**< sizeof(cudl_toolkit_options). */
    const char *root;      /**< Look only in this toolkit, environment or site-packages folder. */
    int driver_version;    /**< The driver to suit, such as 12040. Default: any. */
    int architecture;      /**< The GPU to suit, such as 90 for sm_90. Default: any. */
    unsigned int required; /**< The parts that it must have. Default: any, at best NVRTC. */
    unsigned int skipped;  /**< Parts that need not be looked for, which saves time. */
    unsigned int flags;    /**< cudl_toolkit_flags. */
    int reserved;          /**< Zero. */
} cudl_toolkit_options;

/**
 * Find the first toolkit that suits. `options` may be NULL. The caller destroys `*toolkit`.
 *
 * One that knows the architecture beats any that can only make PTX for an older one. Fails with
 * CUDL_ERROR_VERSION_MISMATCH if some toolkit has the parts but none suits the driver and the GPU,
 * and else with CUDL_ERROR_NO_TOOLKIT. The message says why each one lost, and what to install.
 */
CUDL_API cudl_status cudl_toolkit_find(const cudl_toolkit_options *options, cudl_toolkit **toolkit);

/** Free a toolkit and its strings. NULL is fine. */
CUDL_API void cudl_toolkit_destroy(cudl_toolkit *toolkit);

/** A toolkit as a whole. The strings are the toolkit's. A folder that it lacks is NULL. */
typedef struct cudl_toolkit_info {
    size_t size;                /**< Set to sizeof(cudl_toolkit_info) before the call. */
    const char *root;           /**< The folder of the install. */
    const char *origin;         /**< What led there, such as "CUDA_HOME" or "PATH". */
    const char *bin_folder;     /**< The folder of nvcc. */
    const char *library_folder; /**< The folder of NVRTC, or else of another of its libraries. */
    /** Every folder that a compiler should search for the toolkit's headers, then a NULL. */
    const char *const *include_folders;
    int version;        /**< Such as 12040, or 0 if none of its files tells. */
    unsigned int parts; /**< The parts that were found. */
} cudl_toolkit_info;

/** Describe a toolkit. */
CUDL_API cudl_status cudl_toolkit_get_info(const cudl_toolkit *toolkit, cudl_toolkit_info *info);

/** The path of one part, or NULL if it was not found. The string is the toolkit's. */
CUDL_API const char *cudl_toolkit_get_part_path(const cudl_toolkit *toolkit,
                                                cudl_toolkit_part part);

/** The CUDA version of one part, or 0 if unknown. Wheels can differ in their minor version. */
CUDL_API int cudl_toolkit_get_part_version(const cudl_toolkit *toolkit, cudl_toolkit_part part);

/** What the search decided about a candidate. Later releases may add values. */
typedef enum cudl_toolkit_outcome {
    CUDL_TOOLKIT_CHOSEN = 0,     /**< cudl_toolkit_find() returns this one. */
    CUDL_TOOLKIT_OUTRANKED = 1,  /**< It would do, but another comes first or fits better. */
    CUDL_TOOLKIT_ABSENT = 2,     /**< There is no toolkit there. */
    CUDL_TOOLKIT_INCOMPLETE = 3, /**< It lacks a required part. */
    CUDL_TOOLKIT_TOO_NEW_FOR_DRIVER = 4, /**< The driver cannot load what it makes. */
    CUDL_TOOLKIT_TOO_NEW_FOR_GPU = 5,    /**< It has dropped the architecture. */
    CUDL_TOOLKIT_TOO_OLD_FOR_GPU = 6,    /**< It does not know the architecture. */
    CUDL_TOOLKIT_DUPLICATE = 7,          /**< An earlier candidate is the same install. */
} cudl_toolkit_outcome;

/** One place that the search covers. It and its strings hold until the callback returns. */
typedef struct cudl_toolkit_candidate {
    size_t size;                  /**< The size of this struct in the cudl that is running. */
    const char *root;             /**< The folder. */
    const char *origin;           /**< What led there, such as "CUDA_HOME" or "PATH". */
    const char *name;             /**< The outcome as a fixed word, such as "incomplete". */
    const char *detail;           /**< The outcome as a phrase. */
    cudl_toolkit_outcome outcome; /**< The outcome. */
    int version;                  /**< Its CUDA version, or 0 if unknown. */
} cudl_toolkit_candidate;

/** Receives the candidates of cudl_toolkit_survey(). Returns true to stop. */
typedef bool (*cudl_toolkit_candidate_fn)(const cudl_toolkit_candidate *candidate, void *user);

/**
 * Pass every candidate of a search with these options to `visit`, in the order of the search.
 *
 * It goes on past the chosen one, and succeeds even when none suits.
 */
CUDL_API cudl_status cudl_toolkit_survey(const cudl_toolkit_options *options,
                                         cudl_toolkit_candidate_fn visit, void *user);

CUDL_END_DECLS

#endif
