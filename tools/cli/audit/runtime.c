/*
 * Finds which runtime library a program uses. NVIDIA's libcudart refuses to start on a driver of an
 * earlier major version than its own. cudl's libcudart starts on every driver that cudl supports.
 */
#include "audit.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/*
 * NVIDIA's static runtime states its version nowhere, so it is dated by messages that only some
 * releases hold. Each is split after its first letter, or this program would match itself.
 */
static const struct fingerprint {
    char first;
    const char *rest;
    int version;
} fingerprints[] = {
    {'D', "uplicate entry kernels named", 13000},
    {'c', "udaErrorCdpVersionMismatch", 12000},
};

static const struct fingerprint any_runtime = {'c', "udaErrorCudartUnloading", 11000};
static const struct fingerprint nvidia_runtime_on_linux = {'/', "cudart.shm.", 11000};

static bool matches(struct cudli_view file, const struct fingerprint *fingerprint)
{
    for (struct cudli_view rest = file; audit_skip_past(&rest, fingerprint->rest);) {
        const char *start = rest.data - strlen(fingerprint->rest);
        if (start > file.data && start[-1] == fingerprint->first)
            return true;
    }
    return false;
}

static void raise_to(int *version, int other)
{
    *version = other > *version ? other : *version;
}

/* cudart64_12.dll, but cudart64_110.dll and cudart64_92.dll. */
static int version_of_dll(const char *digits)
{
    long number = strtol(digits, NULL, 10);
    if (number <= 0 || number > 999)
        return 0;
    return (int)(number < 60 ? number * 1000 : number / 10 * 1000 + number % 10 * 10);
}

int audit_runtime_of_name(const char *name)
{
    if (strncasecmp(name, "cudart64_", strlen("cudart64_")) == 0)
        return version_of_dll(name + strlen("cudart64_"));
    if (strncmp(name, "libcudart", strlen("libcudart")) != 0)
        return 0;
    name += strlen("libcudart");
    /* A wheel's private copy has a hash in its name: libcudart-9335f6a2.so.12. */
    name += *name == '-' ? 1 + strspn(name + 1, "0123456789abcdef") : 0;
    if (strncmp(name, ".so.", strlen(".so.")) != 0)
        return 0;
    char *end;
    long major = strtol(name + strlen(".so."), &end, 10);
    /* Before CUDA 11, a runtime needed a driver of its own minor version too. */
    long minor = major < 11 && *end == '.' && isdigit((unsigned char)end[1]) ? end[1] - '0' : 0;
    return major > 0 && major < 100 ? (int)(major * 1000 + minor * 10) : 0;
}

void audit_note_shared_runtime(struct audit *audit, const char *name)
{
    struct runtime_use *use = &audit->runtime;
    int version = audit_runtime_of_name(name);
    if (version <= use->nvidia_shared)
        return;
    use->nvidia_shared = version;
    snprintf(use->shared_name, sizeof use->shared_name, "%.*s", (int)strcspn(name, " \n)]"), name);
}

int audit_cudl_runtime_in(struct cudli_view file)
{
    while (audit_skip_past(&file, "cudl open libcudart "))
        if (file.size >= 2 && isdigit((unsigned char)file.data[0]) &&
            isdigit((unsigned char)file.data[1]))
            return ((file.data[0] - '0') * 10 + (file.data[1] - '0')) * 1000;
    return 0;
}

void audit_find_static_runtime(struct audit *audit, struct cudli_view file)
{
    int own = audit_cudl_runtime_in(file);
    raise_to(&audit->runtime.cudl, own);
    bool has_nvidias = audit_is_pe(file) ? !own && matches(file, &any_runtime)
                                         : matches(file, &nvidia_runtime_on_linux);
    if (!has_nvidias)
        return;
    raise_to(&audit->runtime.nvidia_static, any_runtime.version);
    for (size_t i = 0; i < CUDLI_COUNT_OF(fingerprints); i++)
        if (matches(file, &fingerprints[i]))
            raise_to(&audit->runtime.nvidia_static, fingerprints[i].version);
}

static void add_need(struct audit *audit, char *name, int without_cudl, int with_cudl,
                     const char *cure)
{
    with_cudl = with_cudl > CUDLI_OLDEST_DRIVER ? with_cudl : CUDLI_OLDEST_DRIVER;
    bool missing = audit->gate && with_cudl > audit->gate;
    audit_add_need(audit, (struct need){
                              .kind = NEED_RUNTIME,
                              .name = name,
                              .without_cudl.version = without_cudl,
                              .with_cudl.version = with_cudl,
                              .missing = missing,
                              .why_missing = missing ? audit_format(audit, "%s", cure) : NULL,
                          });
}

void audit_add_runtime_needs(struct audit *audit)
{
    const struct runtime_use *use = &audit->runtime;
    if (use->nvidia_shared)
        add_need(
            audit, audit_format(audit, "%s", use->shared_name), use->nvidia_shared,
            use->nvidia_shared,
            "Link cudl's runtime in its place, or start the program with `cudl run --runtime`.");
    if (use->nvidia_static)
        add_need(audit,
                 audit_format(audit, "NVIDIA's static libcudart %d", use->nvidia_static / 1000),
                 use->nvidia_static, use->nvidia_static, "Link cudl's runtime in its place.");
    if (use->cudl)
        add_need(audit, audit_format(audit, "cudl's libcudart %d", use->cudl / 1000), use->cudl,
                 CUDLI_OLDEST_DRIVER, "");
    if (use->not_yet_linked)
        add_need(audit,
                 audit_format(audit, "libcudart %d, once linked", use->not_yet_linked / 1000),
                 use->not_yet_linked / 1000 * 1000, CUDLI_OLDEST_DRIVER, "");
}
