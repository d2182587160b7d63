/** @file
 * Why CUDA does not work here, in words that an application can show its users.
 */
#ifndef CUDL_DIAGNOSIS_H
#define CUDL_DIAGNOSIS_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** What became of a file that might have been the driver. Later releases may add values. */
typedef enum cudl_outcome {
    CUDL_OUTCOME_ABSENT = 0,             /**< Nothing has that path. */
    CUDL_OUTCOME_LOADED = 1,             /**< It is the driver in use. */
    CUDL_OUTCOME_ADOPTED = 2,            /**< The same, and the process had loaded it before. */
    CUDL_OUTCOME_STUB = 3,               /**< The toolkit's stub, which is only for linking. */
    CUDL_OUTCOME_DANGLING_LINK = 4,      /**< A link to nothing. */
    CUDL_OUTCOME_EMPTY = 5,              /**< A file of no bytes. */
    CUDL_OUTCOME_NOT_A_LIBRARY = 6,      /**< Text, a folder, or some other thing. */
    CUDL_OUTCOME_WRONG_ARCHITECTURE = 7, /**< For another word size or processor. */
    CUDL_OUTCOME_NOT_A_DRIVER = 8,       /**< A library that gives no CUDA version. */
    CUDL_OUTCOME_UNLOADABLE = 9,         /**< The system loader refused it. */
    CUDL_OUTCOME_CONFLICT = 10,          /**< A loaded driver other than the one asked for. */
    CUDL_OUTCOME_FORWARDER = 11,         /**< cudl's own libcuda.so.1, as under `cudl run`. */
} cudl_outcome;

/** One place where the loader looked. The strings are cudl's, and never change. */
typedef struct cudl_candidate {
    size_t size;          /**< Set to sizeof(cudl_candidate) before the call. */
    const char *path;     /**< A file, or a bare name that went to the system loader. */
    const char *name;     /**< The outcome as a fixed word, such as "dangling_link". */
    const char *detail;   /**< The outcome as a phrase, or the system loader's message. */
    cudl_outcome outcome; /**< The outcome. */
    int reserved;         /**< Zero. */
} cudl_candidate;

/** How many places the loader looked in, loading the driver if need be. Thread-safe. */
CUDL_API size_t cudl_candidate_count(void);

/** Describe one of those places, in the order tried. Thread-safe. */
CUDL_API cudl_status cudl_candidate_get(size_t index, cudl_candidate *candidate);

/** Why no GPU can be used. Later releases may add values. */
typedef enum cudl_problem {
    CUDL_PROBLEM_NONE = 0,
    CUDL_PROBLEM_OTHER = 1,            /**< A failure that the evidence does not explain. */
    CUDL_PROBLEM_NO_DRIVER = 2,        /**< No driver library was found. */
    CUDL_PROBLEM_ONLY_STUB = 3,        /**< Only the toolkit's stub was. */
    CUDL_PROBLEM_BAD_CHOICE = 4,       /**< The chosen driver file or version cap is unusable. */
    CUDL_PROBLEM_NO_GPU = 5,           /**< The machine has no NVIDIA GPU. */
    CUDL_PROBLEM_DEVICES_HIDDEN = 6,   /**< CUDA_VISIBLE_DEVICES hides them all. */
    CUDL_PROBLEM_NO_KERNEL_MODULE = 7, /**< There is a GPU, but the kernel module is not loaded. */
    CUDL_PROBLEM_RELEASE_MISMATCH = 8, /**< Library and kernel module are of different releases. */
    CUDL_PROBLEM_COMPAT_TOO_OLD = 9,   /**< A compat library is older than the kernel module. */
    CUDL_PROBLEM_COMPAT_NOT_ALLOWED = 10, /**< This GPU does not take compat libraries. */
    CUDL_PROBLEM_NO_UVM_NODE = 11,        /**< /dev/nvidia-uvm is missing. */
    CUDL_PROBLEM_NO_ACCESS = 12,          /**< This user may not open the device nodes. */
    CUDL_PROBLEM_CONTAINER = 13,          /**< The container was started without the GPU. */
    CUDL_PROBLEM_WSL_SHADOWED = 14,       /**< A Linux driver package hides WSL's driver. */
    CUDL_PROBLEM_FORKED = 15,             /**< The process was forked after CUDA was initialised. */
    CUDL_PROBLEM_FABRIC_NOT_READY = 16,   /**< Fabric Manager has not set up the NVSwitches. */
    CUDL_PROBLEM_MPS = 17,                /**< The Multi-Process Service refused the process. */
} cudl_problem;

/** A cause and its cure. The strings are empty when there is no problem. */
typedef struct cudl_diagnosis {
    size_t size;          /**< Set to sizeof(cudl_diagnosis) before the call. */
    cudl_problem problem; /**< The cause. */
    cudl_status status;   /**< What loading or initialising the driver returned. */
    const char *name;     /**< The cause as a fixed word, such as "no_driver", or "none". */
    char cause[2048];     /**< The cause in plain sentences. */
    char advice[1024];    /**< The next step. */
} cudl_diagnosis;

/**
 * Load and initialise the driver, look for a GPU, and explain any failure.
 *
 * Succeeds whenever it could fill `diagnosis`. It reads the system's files and changes none. Like
 * any initialisation it fixes CUDA_VISIBLE_DEVICES, and rules out CUDA in children forked later.
 * Thread-safe.
 */
CUDL_API cudl_status cudl_diagnose(cudl_diagnosis *diagnosis);

CUDL_END_DECLS

#endif
