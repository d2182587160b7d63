/* Finds the oldest driver that loads each image of device code, as it is and once cudl carries it.
 */
#include "audit.h"

#include "../command.h"
#include "arch/targets.h"
#include "code/carry.h"
#include "code/cubin.h"
#include "code/declarations.h"
#include "code/detect.h"
#include "code/embedded.h"

#include <stdlib.h>
#include <string.h>

enum {
    MINORS_PER_MAJOR = 10,
    MOST_TARGETS_NAMED = 8,
};

/* What an image holds. */
struct contents {
    struct cudli_bytes targets; /* such as "sm_75, compute_75" */
    size_t entry_count;
    int gpus[CUDLI_MAX_GPU_KINDS]; /* the architectures that its code was built for, each once */
    size_t gpu_count;
    bool has_ptx;
    int toolkit; /* the CUDA release that made it, as far as the image shows */
    struct cudli_declarations declarations;
    bool declarations_known;
    bool is_embedded; /* found by searching a host file, so its text may be a mere template */
};

/* The releases in order: 0 is CUDA 11.0, 10 is 12.0. Some, such as 11.9, stand for the one before.
 */
static int release_at(int index)
{
    return CUDLI_OLDEST_DRIVER + index / MINORS_PER_MAJOR * 1000 + index % MINORS_PER_MAJOR * 10;
}

/* An image that is being judged, either as it is or as cudl would carry it. */
struct subject {
    struct cudli_view image;
    const struct contents *contents;
    bool with_cudl;
};

/* A `gpu` of 0 stands for any GPU that the release knows. */
static cudl_status try_gpu(const struct subject *subject, int release, int gpu)
{
    struct cudli_view image = subject->image;
    struct cudli_recipient driver = {.release = release, .gpus = &gpu, .gpu_count = gpu != 0};
    if (!subject->with_cudl)
        return cudli_image_check(image, &driver);
    struct cudli_bytes carried = {0};
    cudl_status status = cudli_image_carry(image, &driver, &carried);
    /* Carrying succeeds on an image that has no code for the GPU, and leaves that to the driver. */
    if (status == CUDL_SUCCESS)
        status = cudli_image_check(carried.size ? cudli_bytes_view(&carried) : image, &driver);
    cudli_bytes_free(&carried);
    return status;
}

/* Without --gpu, the image must load on each GPU that it was built for and that the release knows.
 */
static cudl_status try_driver(const struct audit *audit, const struct subject *subject, int release)
{
    bool tried = false;
    for (size_t i = 0; !audit->gpu && i < subject->contents->gpu_count; i++) {
        int gpu = subject->contents->gpus[i];
        int since = cudli_architecture_since(gpu);
        if (!since || since > release)
            continue;
        CUDLI_RETURN_ON_ERROR(try_gpu(subject, release, gpu));
        tried = true;
    }
    return tried ? CUDL_SUCCESS : try_gpu(subject, release, audit->gpu);
}

/* The last error. Its advice on carrying is left out where cudl takes no part. */
static char *copy_reason(struct audit *audit, const struct subject *subject)
{
    const char *message = cudl_last_error();
    const char *advice = subject->with_cudl ? NULL : strstr(message, ", and only PTX");
    return advice ? audit_format(audit, "%.*s.", (int)(advice - message), message)
                  : audit_format(audit, "%s", message);
}

/* Bisects the releases, up to the end of the major version after the newest that cudl knows. */
static struct need_bound find_bound(struct audit *audit, const struct subject *subject)
{
    int majors = cudli_newest_known_cuda() / 1000 + 2 - CUDLI_OLDEST_DRIVER / 1000;
    int end = majors * MINORS_PER_MAJOR;
    struct need_bound bound = {0};
    int refuses = -1;
    int takes = end;
    /* Most images reach the oldest driver with cudl, so that one is tried first. */
    for (int index = 0; refuses + 1 < takes; index = (refuses + takes) / 2) {
        if (try_driver(audit, subject, release_at(index)) == CUDL_SUCCESS) {
            takes = index;
            continue;
        }
        refuses = index;
        free(bound.reason);
        bound.reason = copy_reason(audit, subject);
    }
    bound.version = takes == end ? AUDIT_NEVER : release_at(takes);
    return bound;
}

static void add_gpu(struct contents *contents, int gpu)
{
    for (size_t i = 0; i < contents->gpu_count; i++)
        if (contents->gpus[i] == gpu)
            return;
    if (contents->gpu_count < CUDLI_COUNT_OF(contents->gpus))
        contents->gpus[contents->gpu_count++] = gpu;
}

static cudl_status describe_entry(const struct cudli_fatbin_entry *entry, struct contents *contents)
{
    bool is_ptx = entry->kind == CUDLI_ENTRY_PTX;
    const char *form = is_ptx ? "compute" : entry->kind == CUDLI_ENTRY_CUBIN ? "sm" : "lto";
    if (++contents->entry_count <= MOST_TARGETS_NAMED)
        cudli_bytes_print(&contents->targets, "%s%s_" CUDLI_TARGET_FORMAT,
                          contents->targets.size ? ", " : "", form,
                          CUDLI_TARGET_PARTS(entry->target));
    else if (contents->entry_count == MOST_TARGETS_NAMED + 1)
        cudli_bytes_print(&contents->targets, " and more");
    contents->has_ptx |= is_ptx;
    if (!is_ptx && entry->kind != CUDLI_ENTRY_CUBIN)
        return CUDL_SUCCESS;
    add_gpu(contents, entry->target.architecture);

    struct cudli_bytes storage = {0};
    struct cudli_view code;
    struct cudli_elf cubin;
    cudl_status status = cudli_fatbin_unpack(entry, &storage, &code);
    if (status == CUDL_SUCCESS && !is_ptx)
        status = cudli_elf_open(code, &cubin);
    if (status == CUDL_SUCCESS && !contents->toolkit)
        contents->toolkit =
            is_ptx ? cudli_cuda_of_ptx(entry->version) : cudli_cubin_release(&cubin);
    /* Code for one architecture may leave out kernels that code for another has. */
    if (status == CUDL_SUCCESS && !contents->declarations.count) {
        status = is_ptx ? cudli_declarations_read_ptx(code.data, &contents->declarations)
                        : cudli_declarations_read_cubin(code, &contents->declarations);
        contents->declarations_known = status == CUDL_SUCCESS;
        status = contents->is_embedded ? CUDL_SUCCESS : status;
    }
    cudli_bytes_free(&storage);
    return status;
}

/* Fails if the image is cut short or corrupt. */
static cudl_status describe(struct cudli_view image, struct contents *contents)
{
    struct cudli_fatbin_entry entry;
    if (cudli_code_is_tile_ir(image)) {
        cudli_bytes_print(&contents->targets, "Tile IR");
        return CUDL_SUCCESS;
    }
    if (cudli_code_binary_kind(image) != CUDL_CODE_FATBIN) {
        struct cudli_bytes storage = {0};
        cudl_status status = cudli_entry_of_image(image, &storage, &entry);
        if (status == CUDL_SUCCESS)
            status = describe_entry(&entry, contents);
        cudli_bytes_free(&storage);
        return status;
    }
    struct cudli_view entries;
    CUDLI_RETURN_ON_ERROR(cudli_fatbin_open(image, &entries));
    while (cudli_fatbin_next(&entries, &entry))
        CUDLI_RETURN_ON_ERROR(describe_entry(&entry, contents));
    return CUDL_SUCCESS;
}

static void free_contents(struct contents *contents)
{
    cudli_bytes_free(&contents->targets);
    cudli_declarations_free(&contents->declarations);
}

/* The first kernel that the image defines, or else its first other definition. NULL with none. */
static const char *first_symbol(const struct contents *contents)
{
    const char *other = NULL;
    for (size_t i = 0; i < contents->declarations.count; i++) {
        const struct cudli_symbol *symbol = &contents->declarations.symbols[i];
        if (symbol->defined && symbol->kind == CUDLI_SYMBOL_KERNEL)
            return symbol->name;
        other = other || !symbol->defined ? other : symbol->name;
    }
    return other;
}

static void add_need(struct audit *audit, const char *file, struct cudli_view image,
                     const struct contents *contents)
{
    const char *symbol = first_symbol(contents);
    struct subject as_it_is = {image, contents, false};
    struct subject carried = {image, contents, true};
    struct need need = {
        .kind = NEED_DEVICE_CODE,
        .name = audit_format(audit, "%s: %s%s(%s)", file, symbol ? symbol : "", symbol ? " " : "",
                             cudli_bytes_view(&contents->targets).data),
        .without_cudl = find_bound(audit, &as_it_is),
        .with_cudl = find_bound(audit, &carried),
    };
    need.missing = audit->gate && try_driver(audit, &carried, audit->gate) != CUDL_SUCCESS;
    if (need.missing)
        need.why_missing = copy_reason(audit, &carried);
    audit_add_need(audit, need);
}

bool audit_read_image(struct audit *audit, const char *name, struct cudli_view image)
{
    struct contents contents = {0};
    bool fine = describe(image, &contents) == CUDL_SUCCESS;
    if (fine)
        add_need(audit, name, image, &contents);
    else
        cli_warn("%s: %s", name, cudl_last_error());
    free_contents(&contents);
    return fine;
}

/* The state of a search through one host file. */
struct host_file {
    const char *name;
    struct cudli_view bytes;
    struct name_set linked; /* the symbols of the inputs of a device link */
    int toolkit;
};

/*
 * Two kinds of image set no bound. nvcc adds one with nothing in it to every program. And the
 * result of a device link holds only cubins: where those do not load, its inputs are linked again.
 */
static bool sets_no_bound(const struct host_file *file, const struct contents *contents)
{
    const char *symbol = first_symbol(contents);
    if (!symbol)
        return contents->declarations_known;
    return !contents->has_ptx && name_set_has(&file->linked, cudli_view_of(symbol));
}

static bool read_range(struct audit *audit, struct host_file *file, struct cudli_view range,
                       bool holds_link_inputs)
{
    bool fine = true;
    for (struct cudli_view image; fine && cudli_embedded_next(&range, &image);) {
        struct contents contents = {.is_embedded = true};
        fine = describe(image, &contents) == CUDL_SUCCESS;
        if (!fine)
            cli_warn("%s, at byte %zu: %s", file->name, (size_t)(image.data - file->bytes.data),
                     cudl_last_error());
        else if (holds_link_inputs ? first_symbol(&contents) || !contents.declarations_known
                                   : !sets_no_bound(file, &contents))
            add_need(audit, file->name, image, &contents);
        for (size_t i = 0; holds_link_inputs && i < contents.declarations.count; i++)
            name_set_add(audit, &file->linked,
                         cudli_view_of(contents.declarations.symbols[i].name));
        file->toolkit = contents.toolkit > file->toolkit ? contents.toolkit : file->toolkit;
        free_contents(&contents);
    }
    return fine;
}

bool audit_read_embedded(struct audit *audit, const char *name, struct cudli_view file,
                         struct cudli_view relocatable, int *toolkit)
{
    struct host_file host = {.name = name, .bytes = file};
    size_t before = relocatable.size ? (size_t)(relocatable.data - file.data) : 0;
    size_t after = before + relocatable.size;
    bool fine = read_range(audit, &host, relocatable, true) &&
                read_range(audit, &host, cudli_view_part(file, 0, before), false) &&
                read_range(audit, &host, cudli_view_part(file, after, file.size - after), false);
    *toolkit = host.toolkit;
    name_set_free(&host.linked);
    return fine;
}
