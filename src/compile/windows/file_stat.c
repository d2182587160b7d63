#include "compile/file_stat.h"

#include "base/windows/system.h"

#include <string.h>

enum {
    MILLISECOND = 1000000,
    TICK = 16 * MILLISECOND, /* the longest step of the system's clock */
};

int cudli_file_stat_get(const char *path, struct cudli_file_stat *file_stat)
{
    struct cudli_file_info info;
    int64_t changed_ns;
    int error = cudli_file_describe(path, &info, &changed_ns);
    *file_stat = (struct cudli_file_stat){info.kind, info.size, info.number,
                                          (uint64_t)info.modified_ns, (uint64_t)changed_ns};
    return error;
}

int cudli_folder_handle_open(const char *folder)
{
    (void)folder;
    return -1;
}

void cudli_folder_handle_close(int handle)
{
    (void)handle;
}

int cudli_file_stat_get_in(int handle, const char *path, struct cudli_file_stat *file_stat)
{
    (void)handle;
    return cudli_file_stat_get(path, file_stat);
}

uint64_t cudli_file_time_now(void)
{
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return (uint64_t)cudli_time_from_system((int64_t)now.dwHighDateTime << 32 | now.dwLowDateTime);
}

bool cudli_file_stat_settle(const struct cudli_file_stat *file_stat)
{
    /* A round time betrays FAT, which keeps even seconds. */
    const uint64_t second = 1000ULL * MILLISECOND;
    uint64_t end = file_stat->changed_ns + (file_stat->changed_ns % second ? TICK : 2 * second);
    uint64_t now = cudli_file_time_now();
    if (end > now + 2ULL * TICK)
        return false;
    while (cudli_file_time_now() <= end)
        Sleep(1);
    return true;
}

/* A DLL has no such ID, so it is known by its file_stat. */
size_t cudli_build_id_read(const char *path, unsigned char id[CUDLI_BUILD_ID_MAX])
{
    (void)path;
    (void)id;
    return 0;
}

/* A loaded DLL cannot be overwritten, but an installer may rename it to make way for another. */
bool cudli_library_is_current(void *library, const char *path)
{
    const IMAGE_DOS_HEADER *start = library;
    const IMAGE_NT_HEADERS64 *loaded = (const void *)((const char *)library + start->e_lfanew);
    IMAGE_NT_HEADERS64 stored;
    return cudli_image_header(path, &stored) &&
           memcmp(&stored.FileHeader, &loaded->FileHeader, sizeof stored.FileHeader) == 0 &&
           stored.OptionalHeader.SizeOfImage == loaded->OptionalHeader.SizeOfImage &&
           stored.OptionalHeader.CheckSum == loaded->OptionalHeader.CheckSum;
}
