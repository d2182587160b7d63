/*
 * Helpers for the Windows code. Windows' functions take UTF-16 and backslashes, while the rest of
 * cudl uses UTF-8 and forward slashes.
 */
#ifndef CUDLI_BASE_WINDOWS_SYSTEM_H
#define CUDLI_BASE_WINDOWS_SYSTEM_H

#include "base/files.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* Each converts a string to the other encoding, and returns a string that the caller frees, or
 * NULL. */
wchar_t *cudli_wide_of(const char *text);
char *cudli_utf8_of(const wchar_t *text);

/* Makes a path absolute, with the prefix that a long one needs. A failure sets GetLastError(). */
bool cudli_path_to_system(const char *path, wchar_t wide[CUDLI_PATH_MAX]);
bool cudli_path_from_system(const wchar_t *wide, char path[CUDLI_PATH_MAX]);

/* The errno nearest to GetLastError(). Never 0. */
int cudli_last_errno(void);

/* CreateFileW() for a file or folder, which others may still write, rename and delete. */
HANDLE cudli_handle_open(const char *path, DWORD access, DWORD creation, DWORD flags,
                         SECURITY_ATTRIBUTES *security);

/* Nanoseconds since 1970, from Windows' ticks since 1601. */
int64_t cudli_time_from_system(int64_t ticks);

/* Fills `info`, and the time of the last change to the file. Returns 0 or an errno. */
int cudli_file_describe(const char *path, struct cudli_file_info *info, int64_t *changed_ns);

/* Reads the PE header of a program or a DLL. Returns false for any other file. */
bool cudli_image_header(const char *path, IMAGE_NT_HEADERS64 *header);

/* Replaces the last six characters of `path` by random ones, as mkstemp() does. */
void cudli_path_vary(char *path);

/* Quotes `arguments` into a command line that a C program splits back. The caller frees it. */
wchar_t *cudli_command_line(const char *const *arguments);

#endif
