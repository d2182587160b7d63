/* What this folder's files share. Windows speaks UTF-16; cudl speaks UTF-8, and parts paths by /.
 */
#ifndef CUDLI_BASE_WINDOWS_SYSTEM_H
#define CUDLI_BASE_WINDOWS_SYSTEM_H

#include "base/files.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* Each gives a string that the caller frees, or NULL. */
wchar_t *cudli_wide_of(const char *text);
char *cudli_utf8_of(const wchar_t *text);

/* An absolute path, in the form that Windows needs for one of its length. Sets the last error. */
bool cudli_path_to_system(const char *path, wchar_t wide[CUDLI_PATH_MAX]);
bool cudli_path_from_system(const wchar_t *wide, char path[CUDLI_PATH_MAX]);

/* The errno nearest to GetLastError(). Never 0. */
int cudli_last_errno(void);

/* CreateFileW() for a file or folder, which others may still write, rename and delete. */
HANDLE cudli_handle_open(const char *path, DWORD access, DWORD creation, DWORD flags,
                         SECURITY_ATTRIBUTES *security);

/* Nanoseconds since 1970, from Windows' ticks since 1601. */
int64_t cudli_time_from_system(int64_t ticks);

/* Fills `info`, and the time of the last change to the file. Gives 0 or an errno. */
int cudli_file_describe(const char *path, struct cudli_file_info *info, int64_t *changed_ns);

/* False if the file is no program or library. */
bool cudli_image_header(const char *path, IMAGE_NT_HEADERS64 *header);

/* Ends `path` in six characters that are hard to repeat, in place of its last six. */
void cudli_path_vary(char *path);

/* What makes a program's C library see `arguments`. The caller frees it. */
wchar_t *cudli_command_line(const char *const *arguments);

#endif
