#include "entry.h"

#include "records.h"

#include <string.h>

enum {
    VERSION = 1,
    HEAD_SIZE = CUDLI_ENTRY_MAGIC_SIZE + 8,
    CHECKSUM_SIZE = 8,
};

static const char magic[] = "\211cudl\r\n\032";

static const char tags[CUDLI_ENTRY_PARTS][5] = {
    "KEY ", "DEPS", "NAME", "ARCH", "TOOL", "KIND", "CODE", "LOG ", "SYMS",
};

static struct cudli_view with_nul(const char *text)
{
    return (struct cudli_view){text, strlen(text) + 1};
}

void cudli_entry_encode(struct cudli_view key, struct cudli_view dependencies, const char *name,
                        const cudl_compilation *compilation, struct cudli_bytes *file)
{
    const char kind[8] = {(char)compilation->kind};
    const struct cudli_view parts[CUDLI_ENTRY_PARTS] = {
        [CUDLI_ENTRY_KEY] = key,
        [CUDLI_ENTRY_DEPENDENCIES] = dependencies,
        [CUDLI_ENTRY_NAME] = with_nul(name),
        [CUDLI_ENTRY_ARCH] = with_nul(compilation->arch),
        [CUDLI_ENTRY_COMPILER] = with_nul(compilation->compiler),
        [CUDLI_ENTRY_KIND] = {kind, sizeof kind},
        [CUDLI_ENTRY_IMAGE] = cudli_bytes_view(&compilation->image),
        [CUDLI_ENTRY_LOG] = cudli_bytes_view(&compilation->log),
        [CUDLI_ENTRY_NAMES] = cudli_bytes_view(&compilation->names),
    };
    cudli_bytes_add(file, cudli_view_of(magic));
    cudli_number_add(file, VERSION);
    for (int i = 0; i < CUDLI_ENTRY_PARTS; i++)
        cudli_record_add(file, tags[i], parts[i]);
    cudli_number_add(file, cudli_checksum(cudli_bytes_view(file)));
}

static bool is_string(struct cudli_view view)
{
    return view.size > 0 && view.data[view.size - 1] == '\0';
}

static bool parts_make_sense(struct cudli_entry *entry)
{
    const struct cudli_view *parts = entry->parts;
    if (parts[CUDLI_ENTRY_KIND].size != 8)
        return false;
    uint64_t kind = cudli_number_get(parts[CUDLI_ENTRY_KIND].data, 8);
    if (kind < CUDL_CODE_PTX || kind > CUDL_CODE_LTO_IR)
        return false;
    entry->kind = (cudl_code_kind)kind;
    return is_string(parts[CUDLI_ENTRY_NAME]) && is_string(parts[CUDLI_ENTRY_ARCH]) &&
           is_string(parts[CUDLI_ENTRY_COMPILER]) && parts[CUDLI_ENTRY_IMAGE].size > 0 &&
           (parts[CUDLI_ENTRY_NAMES].size == 0 || is_string(parts[CUDLI_ENTRY_NAMES]));
}

bool cudli_entry_decode(struct cudli_view file, struct cudli_entry *entry)
{
    if (file.size < HEAD_SIZE + CHECKSUM_SIZE || !cudli_entry_is_ours(file) ||
        cudli_number_get(file.data + CUDLI_ENTRY_MAGIC_SIZE, 8) != VERSION)
        return false;
    file.size -= CHECKSUM_SIZE;
    if (cudli_checksum(file) != cudli_number_get(file.data + file.size, CHECKSUM_SIZE))
        return false;
    struct cudli_view rest = {file.data + HEAD_SIZE, file.size - HEAD_SIZE};
    for (int i = 0; i < CUDLI_ENTRY_PARTS; i++) {
        struct cudli_record record;
        if (!cudli_record_take(&rest, &record) || strcmp(record.tag, tags[i]) != 0)
            return false;
        entry->parts[i] = record.body;
    }
    return parts_make_sense(entry);
}

void cudli_entry_unpack(const struct cudli_entry *entry, cudl_compilation *compilation)
{
    const struct cudli_view *parts = entry->parts;
    compilation->kind = entry->kind;
    compilation->cached = true;
    snprintf(compilation->arch, sizeof compilation->arch, "%s", parts[CUDLI_ENTRY_ARCH].data);
    snprintf(compilation->compiler, sizeof compilation->compiler, "%s",
             parts[CUDLI_ENTRY_COMPILER].data);
    cudli_bytes_add(&compilation->image, parts[CUDLI_ENTRY_IMAGE]);
    cudli_bytes_add(&compilation->log, parts[CUDLI_ENTRY_LOG]);
    cudli_bytes_add(&compilation->names, parts[CUDLI_ENTRY_NAMES]);
}

bool cudli_entry_is_ours(struct cudli_view start)
{
    size_t size = start.size < CUDLI_ENTRY_MAGIC_SIZE ? start.size : CUDLI_ENTRY_MAGIC_SIZE;
    return memcmp(start.data, magic, size) == 0;
}
