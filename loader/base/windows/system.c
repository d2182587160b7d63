#include "system.h"

#include "base/process.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

wchar_t *cudli_wide_of(const char *text)
{
    int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    wchar_t *wide = count > 0 ? calloc((size_t)count, sizeof *wide) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

char *cudli_utf8_of(const wchar_t *text)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = size > 0 ? malloc((size_t)size) : NULL;
    if (narrow)
        WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    return narrow;
}

bool cudli_path_to_system(const char *path, wchar_t wide[CUDLI_PATH_MAX])
{
    enum {
        LONGEST_PLAIN = MAX_PATH - 13, /* of a folder, which must leave room for a short name */
        ROOM = CUDLI_PATH_MAX - sizeof "\\\\?\\UNC"
    };
    wchar_t *given = cudli_wide_of(path);
    DWORD length = given ? GetFullPathNameW(given, ROOM, wide, NULL) : 0;
    free(given);
    if (length == 0 || length >= ROOM) {
        SetLastError(length ? ERROR_FILENAME_EXCED_RANGE : ERROR_INVALID_NAME);
        return false;
    }
    bool share = wide[0] == L'\\';
    if (length <= LONGEST_PLAIN || (share && (wide[2] == L'?' || wide[2] == L'.')))
        return true;
    const wchar_t *prefix = share ? L"\\\\?\\UNC" : L"\\\\?\\";
    wmemmove(wide + wcslen(prefix), wide + share, length + 1 - share);
    wmemcpy(wide, prefix, wcslen(prefix));
    return true;
}

bool cudli_path_from_system(const wchar_t *wide, char path[CUDLI_PATH_MAX])
{
    bool share = wcsncmp(wide, L"\\\\?\\UNC\\", 8) == 0;
    if (share)
        wide += 6;
    else if (wcsncmp(wide, L"\\\\?\\", 4) == 0 && wide[4] && wide[5] == L':')
        wide += 4;
    if (!WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, CUDLI_PATH_MAX, NULL, NULL)) {
        path[0] = '\0';
        return false;
    }
    if (share)
        path[0] = '/';
    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    return true;
}

int cudli_last_errno(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_PATHNAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
    case ERROR_DIRECTORY:
    case ERROR_NOT_READY:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
        return EACCES;
    case ERROR_ALREADY_EXISTS:
    case ERROR_FILE_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
        return ENOMEM;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_BAD_EXE_FORMAT:
    case ERROR_EXE_MACHINE_TYPE_MISMATCH:
        return ENOEXEC;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    default:
        return EIO;
    }
}

HANDLE cudli_handle_open(const char *path, DWORD access, DWORD creation, DWORD flags,
                         SECURITY_ATTRIBUTES *security)
{
    wchar_t wide[CUDLI_PATH_MAX];
    if (!cudli_path_to_system(path, wide))
        return INVALID_HANDLE_VALUE;
    return CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                       security, creation, flags | FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

int64_t cudli_time_from_system(int64_t ticks)
{
    return (int64_t)(((uint64_t)ticks - 116444736000000000) * 100);
}

void cudli_path_vary(char *path)
{
    static atomic_uint serial;
    uint64_t mixed = cudli_clock_ns() ^ (uint64_t)GetCurrentThreadId() << 32;
    mixed = (mixed + serial++) * 0x9e3779b97f4a7c15 >> 32;
    for (char *at = path + strlen(path) - 6; *at; at++, mixed /= 36)
        *at = "0123456789abcdefghijklmnopqrstuvwxyz"[mixed % 36];
}

/* Backslashes are plain, except that those before a quote count in pairs. */
static char *add_quoted(char *out, const char *word)
{
    size_t backslashes = 0;
    *out++ = '"';
    for (;; word++) {
        size_t escapes = *word == '"' ? backslashes + 1 : *word ? 0 : backslashes;
        memset(out, '\\', escapes);
        out += escapes;
        if (!*word)
            break;
        backslashes = *word == '\\' ? backslashes + 1 : 0;
        *out++ = *word;
    }
    *out++ = '"';
    return out;
}

wchar_t *cudli_command_line(const char *const *arguments)
{
    size_t size = 1;
    for (const char *const *word = arguments; *word; word++)
        size += 2 * strlen(*word) + 3;
    char *line = malloc(size);
    if (!line)
        return NULL;
    char *out = line;
    for (const char *const *word = arguments; *word; word++) {
        if (out > line)
            *out++ = ' ';
        size_t plain = strcspn(*word, " \t\n\v\"*?");
        if (plain == 0 || (*word)[plain]) {
            out = add_quoted(out, *word);
        } else {
            memcpy(out, *word, plain);
            out += plain;
        }
    }
    *out = '\0';
    wchar_t *wide = cudli_wide_of(line);
    free(line);
    return wide;
}
