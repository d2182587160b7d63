/* Reads an image as the simulated release would, or refuses it with that release's error. */
#include "image.h"

#include "base/paths.h"
#include "base/process.h"
#include "code/detect.h"
#include "code/elf.h"
#include "code/ptx_lexer.h"
#include "code/support.h"

/* Copies the message of a failure in loader/code to the caller's error log. */
static cudl_status logged(cudl_status status, struct sim_jit *jit)
{
    if (status != CUDL_SUCCESS)
        sim_log(&jit->error, "error   : %s", cudl_last_error());
    return status;
}

static cudl_status read_ptx(const char *ptx, struct sim_jit *jit, struct sim_image *image)
{
    size_t first = image->declared.count;
    CUDLI_RETURN_ON_ERROR(sim_ptx_check_text(ptx, jit));
    CUDLI_RETURN_ON_ERROR(logged(cudli_declarations_read_ptx(ptx, &image->declared), jit));
    return sim_ptx_check_symbols(image, first, jit);
}

/* The linker takes only relocatable cubins, and a module only linked ones. */
static cudl_status read_cubin(struct cudli_view cubin, struct sim_jit *jit, struct sim_image *image)
{
    struct cudli_elf elf;
    CUDLI_RETURN_ON_ERROR(logged(cudli_elf_open(cubin, &elf), jit));
    if ((elf.type == CUDLI_ELF_RELOCATABLE) != image->linking) {
        sim_log(&jit->error, "error   : The cubin %s",
                image->linking ? "is not relocatable" : "is relocatable, and must be linked");
        return image->linking ? CUDL_ERROR_NO_BINARY_FOR_GPU : CUDL_ERROR_INVALID_IMAGE;
    }
    return logged(cudli_declarations_read_cubin(cubin, &image->declared), jit);
}

/* The driver crashes on, or refuses, a PTX entry that lacks even an empty list of options. */
static bool has_options_record(const struct cudli_fatbin_entry *entry)
{
    enum {
        OPTIONS_OFFSET = 20
    };
    return cudli_view_number(entry->header, OPTIONS_OFFSET, 4) != 0;
}

static cudl_status read_entry(const struct cudli_fatbin_entry *entry, struct sim_jit *jit,
                              struct sim_image *image)
{
    if (entry->kind == CUDLI_ENTRY_PTX && !has_options_record(entry)) {
        sim_log(&jit->error, "error   : The fatbin's PTX entry has no record of compiler options");
        return CUDL_ERROR_INVALID_PTX;
    }
    struct cudli_bytes storage = {0};
    struct cudli_view code;
    cudl_status status = logged(cudli_fatbin_unpack(entry, &storage, &code), jit);
    if (status == CUDL_SUCCESS)
        status = entry->kind == CUDLI_ENTRY_PTX ? read_ptx(code.data, jit, image)
                                                : read_cubin(code, jit, image);
    cudli_bytes_free(&storage);
    return status;
}

static cudl_status read_fatbin(struct cudli_view fatbin, const struct cudli_recipient *driver,
                               struct sim_jit *jit, struct sim_image *image)
{
    struct cudli_view entries;
    struct cudli_fatbin_entry best = {0};
    int best_rank = 0;
    CUDLI_RETURN_ON_ERROR(logged(cudli_fatbin_open(fatbin, &entries), jit));
    for (struct cudli_fatbin_entry entry; cudli_fatbin_next(&entries, &entry);) {
        int rank = cudli_entry_rank(&entry, driver, image->capability);
        if (rank > best_rank) {
            best = entry;
            best_rank = rank;
        }
    }
    return best_rank ? read_entry(&best, jit, image) : CUDL_ERROR_NO_BINARY_FOR_GPU;
}

/* The linker's PTX has a size, and need not end in a NUL. */
static cudl_status read_text(struct cudli_view text, struct sim_jit *jit, struct sim_image *image)
{
    char *ptx = sim_duplicate(text.data, text.size);
    cudl_status status = ptx ? read_ptx(ptx, jit, image) : CUDL_ERROR_OUT_OF_MEMORY;
    free(ptx);
    return status;
}

cudl_status sim_image_read(struct cudli_view code, struct sim_jit *jit, struct sim_image *image)
{
    const char *forced = cudli_process_getenv("CUDA_FORCE_PTX_JIT");
    struct cudli_recipient driver = {.release = sim_release,
                                     .gpus = &image->capability,
                                     .gpu_count = 1,
                                     .linking = image->linking,
                                     .ptx_only = forced && strcmp(forced, "1") == 0};
    CUDLI_RETURN_ON_ERROR(logged(cudli_image_check(code, &driver), jit));
    if (cudli_code_is_tile_ir(code)) {
        sim_log(&jit->error, "error   : The simulator cannot read Tile IR");
        return CUDL_ERROR_NOT_SUPPORTED;
    }
    switch (cudli_code_binary_kind(code)) {
    case CUDL_CODE_FATBIN:
        return read_fatbin(code, &driver, jit, image);
    case CUDL_CODE_CUBIN:
        return read_cubin(code, jit, image);
    default:
        return read_text(code, jit, image);
    }
}

cudl_status sim_read_file(const char *path, char **bytes, size_t *size)
{
    if (!path)
        return CUDL_ERROR_INVALID_VALUE;
    return cudli_file_read(path, (size_t)1 << 31, bytes, size) == 0 ? CUDL_SUCCESS
                                                                    : CUDL_ERROR_FILE_NOT_FOUND;
}
