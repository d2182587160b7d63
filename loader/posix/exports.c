/* dlsym() for each name costs a tenth of loading the driver, so this reads the same table itself.
 */
#include "exports.h"

#include "base/library.h"
#include "base/process.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

struct two_addresses {
    uintptr_t first;
    uintptr_t second;
};

static int holds_both(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    const struct two_addresses *pair = user;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && pair->first - start < segment->p_memsz &&
            pair->second - start < segment->p_memsz)
            return 1;
    }
    return 0;
}

/* GPU sharing tools and profilers replace dlsym() or audit it, and must see every name. */
static bool lookups_are_watched(void)
{
    struct two_addresses calls = {(uintptr_t)dlsym, (uintptr_t)dlinfo};
    return cudli_process_getenv("LD_AUDIT") || !dl_iterate_phdr(holds_both, &calls);
}

/* A wrapper around the driver needs the driver; the driver needs only the C library. */
static bool needs_only_libc(const Elf64_Dyn *entries, const char *names)
{
    static const char parts[] = "libc.\0libm.\0libdl.\0libpthread.\0librt.\0ld-\0";
    for (const Elf64_Dyn *entry = entries; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED)
            continue;
        const char *part = parts;
        while (*part && strncmp(names + entry->d_un.d_val, part, strlen(part)) != 0)
            part += strlen(part) + 1;
        if (!*part)
            return false;
    }
    return true;
}

static void prefetch(const void *start, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset += 64)
        __builtin_prefetch((const char *)start + offset);
}

/* A GNU hash table: four counts, a filter of 64-bit words, the buckets, then a hash a symbol. */
static const uint32_t *buckets_of(const uint32_t *table)
{
    return table + 4 + 2 * (size_t)table[2];
}

/* Lookups read these in no order. One sweep spares each of them three waits for memory. */
static void prefetch_tables(const struct cudli_exports *exports, size_t name_bytes)
{
    const uint32_t *buckets = buckets_of(exports->hash);
    size_t symbols = 0;
    for (size_t i = 0; i < exports->hash[0]; i++)
        symbols = buckets[i] > symbols ? buckets[i] : symbols;
    prefetch(buckets + exports->hash[0], symbols * sizeof *buckets);
    prefetch(exports->symbols, symbols * sizeof(Elf64_Sym));
    prefetch(exports->names, name_bytes);
}

struct cudli_exports cudli_exports_of(void *library)
{
    const struct cudli_exports slow = {.library = library};
    struct link_map *map;
    if (lookups_are_watched() || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
        return slow;
    struct cudli_exports exports = {.library = library, .base = map->l_addr};
    size_t name_bytes = 0;
    for (const Elf64_Dyn *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
        /* glibc has added the base to these addresses, and musl has not. */
        uintptr_t address = entry->d_un.d_ptr + (entry->d_un.d_ptr < map->l_addr ? map->l_addr : 0);
        if (entry->d_tag == DT_SYMTAB)
            exports.symbols = (const void *)address;
        else if (entry->d_tag == DT_STRTAB)
            exports.names = (const char *)address;
        else if (entry->d_tag == DT_STRSZ)
            name_bytes = entry->d_un.d_val;
        else if (entry->d_tag == DT_GNU_HASH)
            exports.hash = (const uint32_t *)address;
        else if (entry->d_tag == DT_VERDEF || entry->d_tag == DT_FILTER ||
                 entry->d_tag == DT_AUXILIARY)
            return slow; /* a name may then mean something other than its entry */
    }
    if (!exports.symbols || !exports.names || !exports.hash)
        return slow;
    prefetch_tables(&exports, name_bytes);
    exports.whole = needs_only_libc(map->l_ld, exports.names);
    return exports;
}

static const Elf64_Sym *find(const struct cudli_exports *exports, const char *name, uint32_t hash)
{
    uint32_t bucket_count = exports->hash[0];
    uint32_t first_hashed = exports->hash[1];
    const uint32_t *buckets = buckets_of(exports->hash);
    const Elf64_Sym *symbols = exports->symbols;
    for (uint32_t i = bucket_count ? buckets[hash % bucket_count] : 0; i != 0; i++) {
        uint32_t stored = buckets[bucket_count + i - first_hashed];
        if ((stored | 1) == (hash | 1) && strcmp(exports->names + symbols[i].st_name, name) == 0)
            return &symbols[i];
        if (stored & 1) /* the last of its bucket */
            break;
    }
    return NULL;
}

void *cudli_exports_find(const struct cudli_exports *exports, const char *symbol, uint32_t hash)
{
    const Elf64_Sym *found = exports->hash ? find(exports, symbol, hash) : NULL;
    if (found && ELF64_ST_TYPE(found->st_info) == STT_FUNC && found->st_shndx != SHN_UNDEF &&
        found->st_shndx < SHN_LORESERVE)
        return (void *)(exports->base + found->st_value);
    return !found && exports->whole ? NULL : cudli_library_resolve(symbol, exports->library);
}
