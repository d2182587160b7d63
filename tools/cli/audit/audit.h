/*
 * `cudl audit` works in three steps. The readers (listing.c, binary.c, windows_binary.c) find what
 * the input uses. Then calls.c, runtime.c and device_code.c turn each use into a need: the oldest
 * driver that serves it, without cudl and with it. Last, report.c prints the needs.
 */
#ifndef CLI_AUDIT_AUDIT_H
#define CLI_AUDIT_AUDIT_H

#include "base/settings.h"
#include "code/name_table.h"
#include "driver.h"

#include <limits.h>

/* In place of a CUDA version, for what no driver serves. */
#define AUDIT_NEVER INT_MAX

enum need_kind {
    NEED_CALL,
    NEED_RUNTIME_CALL,
    NEED_RUNTIME,
    NEED_DEVICE_CODE,
    NEED_GPU,
};

/* The oldest driver that serves one need. */
struct need_bound {
    int version;
    char *reason; /* why the release before it does not; NULL if the need's name says enough */
};

/* Something that the input requires of the driver. It owns its strings. */
struct need {
    enum need_kind kind;
    char *name; /* a symbol, a library, or a description of an image */
    struct need_bound without_cudl;
    struct need_bound with_cudl;
    bool optional; /* named by --optional, so the program works where it is missing */
    bool missing;  /* on the driver of --cuda, even with cudl */
    char *why_missing;
};

/* A set of names that keeps their order. It owns copies of them. */
struct name_set {
    struct cudli_name_table table;
};

/* What the input shows of the runtime library, libcudart. Each number is a CUDA version, or 0. */
struct runtime_use {
    bool called;       /* a symbol such as cudaMalloc is imported */
    int nvidia_shared; /* the newest libcudart.so.N that is imported */
    char shared_name[32];
    int nvidia_static;  /* the newest of NVIDIA's that is linked in */
    int cudl;           /* cudl's own is linked in, or is what the program's RUNPATH leads to */
    int not_yet_linked; /* the newest toolkit that compiled an object which calls the runtime */
};

enum audit_note {
    NOTE_LOOKS_UP_CALLS = 1 << 0,  /* through cuGetProcAddress, dlsym or cudl's table */
    NOTE_UNMARKED_DROPIN = 1 << 1, /* it was linked with the drop-in of cudl 1.0 */
};

struct audit {
    /* The options. */
    int gate; /* --cuda, or 0 */
    int gpu;  /* --gpu as 86 for sm_86, or 0 */
    struct name_set optional;

    /* What the readers found. */
    struct name_set imported; /* names that look like driver calls or runtime calls */
    struct name_set foreign;  /* those of them that are known to come from another library */
    struct name_set defined;  /* such names that the input defines itself */
    struct runtime_use runtime;
    unsigned notes;

    struct need *needs;
    size_t need_count;
    size_t need_capacity;
    struct name_set unknown;   /* imported names that are not in cudl's registry */
    struct name_set unvouched; /* those of them that may be newer driver calls, and are required */
    bool out_of_memory;
};

/* needs.c */

void name_set_add(struct audit *audit, struct name_set *set, struct cudli_view name);
bool name_set_has(const struct name_set *set, struct cudli_view name);

/* The name that was added at `index`, or NULL past the last. */
const char *name_set_at(const struct name_set *set, size_t index);
void name_set_free(struct name_set *set);

/* Returns a formatted string that the caller frees, or NULL after setting `out_of_memory`. */
CUDLI_PRINTF(2) char *audit_format(struct audit *audit, const char *format, ...);

/* Takes over the strings of `need`. */
void audit_add_need(struct audit *audit, struct need need);

/* The oldest driver that serves every need. 0 if there is no need. */
int audit_oldest_driver(const struct audit *audit, bool with_cudl);

/* Whether the input gave nothing to check. */
bool audit_saw_nothing(const struct audit *audit);

/* Whether the input would work, with cudl, on the driver of --cuda and the GPU of --gpu. */
bool audit_passes(const struct audit *audit);

void audit_free(struct audit *audit);

/* The readers. Each that returns bool returns false after it has printed why it cannot read. */

bool audit_read_listing(struct audit *audit, const char *name, char *text);
bool audit_is_binary(struct cudli_view file);
bool audit_read_binary(struct audit *audit, const char *path, struct cudli_view file);

/* For Windows' programs and DLLs (PE) and object files (COFF). */
bool audit_is_pe(struct cudli_view file);
bool audit_is_coff(struct cudli_view file);
bool audit_read_pe_imports(struct audit *audit, const char *name, struct cudli_view file);
bool audit_read_coff_symbols(struct audit *audit, const char *name, struct cudli_view file);

/* Finds `text` in `*rest` and moves `*rest` past it. Returns false if it is not there. */
bool audit_skip_past(struct cudli_view *rest, const char *text);

/* calls.c */

/* Notes a symbol that the input imports, from `library` if that is known. */
void audit_note_import(struct audit *audit, struct cudli_view symbol, const char *library);
void audit_note_definition(struct audit *audit, struct cudli_view symbol);

/* Notes the calls of a linked program, by the names that the drop-in's functions leave in it. */
size_t audit_find_dropin_calls(struct audit *audit, struct cudli_view file);

bool audit_is_driver_call(struct cudli_view symbol);
void audit_add_call_needs(struct audit *audit);

/* runtime.c */

/* The CUDA version of a file name such as libcudart.so.12 or cudart64_110.dll, or 0. */
int audit_runtime_of_name(const char *name);
void audit_note_shared_runtime(struct audit *audit, const char *name);

/* Notes the runtime that is linked into a program or a library, if one is. */
void audit_find_static_runtime(struct audit *audit, struct cudli_view file);

/* The CUDA version of cudl's own runtime if `file` holds that, else 0. */
int audit_cudl_runtime_in(struct cudli_view file);

void audit_add_runtime_needs(struct audit *audit);

/* device_code.c */

/* Adds the need of PTX, a cubin or a fatbin. */
bool audit_read_image(struct audit *audit, const char *name, struct cudli_view image);

/*
 * Adds the needs of the images inside a host file. `relocatable` is the part of the file that holds
 * the inputs of a device link, or is empty. Sets `toolkit` to the newest CUDA that made an image.
 */
bool audit_read_embedded(struct audit *audit, const char *name, struct cudli_view file,
                         struct cudli_view relocatable, int *toolkit);

/* report.c */

void audit_print_text(const struct audit *audit);
void audit_print_json(const struct audit *audit);

#endif
