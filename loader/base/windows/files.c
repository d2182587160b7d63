#include "base/files.h"

#include "system.h"

#include <errno.h>
#include <string.h>
#include <wchar.h>

int cudli_file_describe(const char *path, struct cudli_file_info *info, int64_t *changed_ns)
{
    *info = (struct cudli_file_info){.kind = CUDLI_FILE_OTHER};
    *changed_ns = 0;
    HANDLE file = cudli_handle_open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return cudli_last_errno();
    BY_HANDLE_FILE_INFORMATION facts;
    FILE_BASIC_INFO times;
    if (GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, &facts) &&
        GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times)) {
        bool folder = facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
        info->kind = folder ? CUDLI_FILE_FOLDER : CUDLI_FILE_REGULAR;
        info->size = (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow;
        info->modified_ns = cudli_time_from_system(times.LastWriteTime.QuadPart);
        info->volume = facts.dwVolumeSerialNumber;
        info->number = (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow;
        /* FAT keeps no time of change. */
        *changed_ns = times.ChangeTime.QuadPart ? cudli_time_from_system(times.ChangeTime.QuadPart)
                                                : info->modified_ns;
    }
    CloseHandle(file);
    return 0;
}

int cudli_file_info(const char *path, struct cudli_file_info *info)
{
    int64_t changed_ns;
    return cudli_file_describe(path, info, &changed_ns);
}

static DWORD attributes_of(const char *path)
{
    wchar_t wide[CUDLI_PATH_MAX];
    return cudli_path_to_system(path, wide) ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
}

bool cudli_file_is_link(const char *path)
{
    DWORD attributes = attributes_of(path);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_REPARSE_POINT;
}

bool cudli_file_is_usable(const char *path)
{
    HANDLE file = cudli_handle_open(path, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, 0, NULL);
    return file != INVALID_HANDLE_VALUE && CloseHandle(file);
}

FILE *cudli_file_open(const char *path, const char *mode)
{
    wchar_t wide[CUDLI_PATH_MAX];
    if (!cudli_path_to_system(path, wide)) {
        errno = cudli_last_errno();
        return NULL;
    }
    const wchar_t private_mode[] = {(wchar_t)mode[0], L'b', L'N', strchr(mode, '+') ? L'+' : 0, 0};
    FILE *file = _wfopen(wide, private_mode);
    struct cudli_file_info info;
    if (!file && errno == EACCES && cudli_file_info(path, &info) == 0)
        errno = info.kind == CUDLI_FILE_FOLDER ? EISDIR : EACCES;
    return file;
}

int cudli_file_real_path(const char *path, char real[CUDLI_PATH_MAX])
{
    HANDLE file = cudli_handle_open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return cudli_last_errno();
    wchar_t wide[CUDLI_PATH_MAX];
    DWORD length = GetFinalPathNameByHandleW(file, wide, CUDLI_PATH_MAX, 0);
    CloseHandle(file);
    /* Some RAM disks and shared folders cannot tell. */
    if (length == 0 && !cudli_path_to_system(path, wide))
        return cudli_last_errno();
    return length < CUDLI_PATH_MAX && cudli_path_from_system(wide, real) ? 0 : ENAMETOOLONG;
}

static HANDLE start_listing(const char *folder, WIN32_FIND_DATAW *entry)
{
    char pattern[CUDLI_PATH_MAX];
    wchar_t wide[CUDLI_PATH_MAX];
    if (!folder[0] || snprintf(pattern, sizeof pattern, "%s/*", folder) >= (int)sizeof pattern ||
        !cudli_path_to_system(pattern, wide))
        return INVALID_HANDLE_VALUE;
    return FindFirstFileExW(wide, FindExInfoBasic, entry, FindExSearchNameMatch, NULL, 0);
}

bool cudli_folder_each(const char *folder, cudli_path_visitor *visit, void *user)
{
    WIN32_FIND_DATAW entry;
    HANDLE listing = start_listing(folder, &entry);
    if (listing == INVALID_HANDLE_VALUE)
        return false;
    bool stopped = false;
    do {
        char path[CUDLI_PATH_MAX];
        int start = snprintf(path, sizeof path, "%s/", folder);
        if (wcscmp(entry.cFileName, L".") != 0 && wcscmp(entry.cFileName, L"..") != 0 &&
            WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, path + start,
                                (int)sizeof path - start, NULL, NULL))
            stopped = visit(path, user);
    } while (!stopped && FindNextFileW(listing, &entry));
    FindClose(listing);
    return stopped;
}

const char *cudli_path_name(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        if (*at == '/' || *at == '\\' || (*at == ':' && at == path + 1))
            name = at + 1;
    return name;
}
