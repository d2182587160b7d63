/*
 * The steps of toolkit discovery. An origin, such as CUDA_HOME, names a folder. The folder may hold
 * installs, each with its own layout. An install holds one set of parts for each major CUDA
 * version, and each set is a cudl_toolkit. choice.c judges every set against the driver and the
 * GPU.
 */
#ifndef CUDLI_TOOLKIT_DISCOVERY_H
#define CUDLI_TOOLKIT_DISCOVERY_H

#include "arch/arch.h"
#include "toolkit.h"
#include "toolkits.h"

enum {
    CUDLI_OLDEST_TOOLKIT_MAJOR = 11,
    CUDLI_NEWEST_TOOLKIT_MAJOR = 13,
    CUDLI_ALL_PARTS = (1 << CUDLI_PART_COUNT) - 1,
    CUDLI_COMPILERS = CUDL_TOOLKIT_NVRTC | CUDL_TOOLKIT_NVVM | CUDL_TOOLKIT_NVCC,
    CUDLI_INCLUDES_MAX = 4,
};

/* A set of parts that work together. The struct owns every string. */
struct cudl_toolkit {
    char *root;
    char *origin;
    char *bin_folder;
    char *library_folder;
    char *includes[CUDLI_INCLUDES_MAX + 1];
    char *paths[CUDLI_PART_COUNT];
    int versions[CUDLI_PART_COUNT]; /* kept for a part that was left out for its version */
    int version;
    unsigned parts;
    bool lacks_builtins; /* NVRTC was found, and left out because its builtins were not */
    bool out_of_memory;  /* a string could not be copied, and is missing */
};

/* ---- parts.c ---- */

/* The part's name in messages. */
const char *cudli_part_title(enum cudli_part part);

/* Writes the name of NVIDIA's wheel that holds the part. Returns false if there is no such wheel.
 */
bool cudli_part_wheel(enum cudli_part part, int major, char *name, size_t size);

/* ---- versions.c: each returns a CUDA version such as 12040, or 0 if it cannot tell ---- */

/* Reads the version from the target of a link such as libnvrtc.so.12 -> libnvrtc.so.12.4.127. */
int cudli_version_of_link(const char *path);

/*
 * Finds the entry of `folder` whose name is `prefix` followed by the newest version, and stores its
 * path in `found`. Unless `major` is 0, only that major version counts.
 */
int cudli_version_of_entry(const char *folder, const char *prefix, int major,
                           char found[CUDLI_PATH_MAX]);

/* Reads pip's record of the part's wheel. A wheel of `major` goes before any other. */
int cudli_version_of_wheel(const char *site_packages, enum cudli_part part, int major);

/* Reads CUDA_VERSION from the cuda.h in `folder`. */
int cudli_version_of_headers(const char *folder);

/* Reads the version file that NVIDIA's installer or conda leaves in an install's root. */
int cudli_version_of_root(const char *root);

/* ---- install.c ---- */

struct cudli_install {
    const char *origin;
    const char *root;
    const struct cudli_toolkit_layout *layout;
    const char *site_packages; /* NULL unless the install is made of wheels */
};

/* Takes ownership of `set`, which is NULL if memory ran out. Returns true to stop the walk. */
typedef bool cudli_set_visitor(cudl_toolkit *set, void *user);

/*
 * Visits the set of each major version in an install, newest first. Unless `thorough`, a set is
 * dropped unvisited as soon as a required part proves to be missing.
 */
bool cudli_install_each_set(const struct cudli_install *install,
                            const cudl_toolkit_options *options, bool thorough,
                            cudli_set_visitor *visit, void *user);

/* Makes a set with no parts. Returns NULL if memory ran out. */
cudl_toolkit *cudli_set_create(const char *origin, const char *root);

/* The version of the set's newest required compiler, whose output the driver and linker must read.
 */
int cudli_set_newest_version(const cudl_toolkit *set, unsigned required);

/* ---- bundled.c ---- */

/* Returns true to stop the walk, which then returns true too. */
typedef bool cudli_bundle_visitor(const char *origin, const char *folder, void *user);

/*
 * Visits each folder that holds an NVRTC and that the program itself leads to: that of a loaded
 * NVRTC, the program's own, and those of its RPATH, LD_LIBRARY_PATH and RUNPATH.
 */
bool cudli_each_bundle(cudli_bundle_visitor *visit, void *user);

/* ---- origins.c ---- */

struct cudli_origin_walk {
    const char *system; /* a prefix for the fixed folders; empty except in tests */
    bool (*install)(const struct cudli_install *install, void *user); /* true stops */
    /* Called after the installs of each folder that an origin names, even if it had none. */
    void (*left)(const char *origin, const char *folder, void *user);
    void *user;
};

/* Visits the installs under `root`, or if that is NULL all of them, in the order of the search. */
bool cudli_each_install(const struct cudli_origin_walk *walk, const char *root);

/* ---- choice.c ---- */

struct cudli_toolkit_verdict {
    cudl_toolkit *set;
    cudl_toolkit_outcome outcome;
    struct cudli_toolkit_verdict *next;
};

/* cudl_toolkit_find() and cudl_toolkit_survey(), with `system` as the prefix of the fixed folders.
 */
cudl_status cudli_toolkit_find_under(const char *system, const char *caller,
                                     const cudl_toolkit_options *options, cudl_toolkit **toolkit);
cudl_status cudli_toolkit_survey_under(const char *system, const cudl_toolkit_options *options,
                                       cudl_toolkit_candidate_fn visit, void *user);

/* ---- failure.c ---- */

enum {
    CUDLI_DETAIL_SIZE = 512
};

/* Writes the outcome as a phrase that can follow the toolkit's path, such as "lacks NVRTC". */
void cudli_verdict_describe(const struct cudli_toolkit_verdict *verdict,
                            const cudl_toolkit_options *options, char detail[CUDLI_DETAIL_SIZE]);

/* Fails, saying why none of `verdicts` was chosen and what to do. */
cudl_status cudli_fail_no_toolkit(const char *caller, const struct cudli_toolkit_verdict *verdicts,
                                  const cudl_toolkit_options *options);

#endif
