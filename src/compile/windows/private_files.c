#include "compile/private_files.h"

#include "base/paths.h"
#include "base/settings.h"
#include "base/windows/system.h"
#include "private_folder.h"

#include <aclapi.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct user {
    TOKEN_USER token;
    char sid[SECURITY_MAX_SID_SIZE];
};

static bool find_user(struct user *user)
{
    HANDLE token;
    DWORD size;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
        return false;
    bool found = GetTokenInformation(token, TokenUser, user, sizeof *user, &size);
    CloseHandle(token);
    return found;
}

/* Rights for this user alone, whatever the folder above would hand down. */
struct privacy {
    SECURITY_ATTRIBUTES attributes;
    SECURITY_DESCRIPTOR descriptor;
    ACL list;
    char entry[sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE];
};

static bool make_privacy(struct privacy *own, DWORD inheritance)
{
    struct user user;
    own->attributes = (SECURITY_ATTRIBUTES){sizeof own->attributes, &own->descriptor, FALSE};
    return find_user(&user) &&
           InitializeAcl(&own->list, sizeof own->list + sizeof own->entry, ACL_REVISION) &&
           AddAccessAllowedAceEx(&own->list, ACL_REVISION, inheritance, FILE_ALL_ACCESS,
                                 user.token.User.Sid) &&
           InitializeSecurityDescriptor(&own->descriptor, SECURITY_DESCRIPTOR_REVISION) &&
           SetSecurityDescriptorDacl(&own->descriptor, TRUE, &own->list, FALSE) &&
           SetSecurityDescriptorControl(&own->descriptor, SE_DACL_PROTECTED, SE_DACL_PROTECTED);
}

static HANDLE open_private(const char *path, DWORD access, DWORD creation)
{
    struct privacy privacy;
    if (!make_privacy(&privacy, 0))
        return INVALID_HANDLE_VALUE;
    return cudli_handle_open(path, access, creation, FILE_FLAG_OPEN_REPARSE_POINT,
                             &privacy.attributes);
}

/* The system and its administrators can change any file anyway. */
static bool is_trusted(PSID sid, const struct user *user)
{
    return sid && (EqualSid(sid, user->token.User.Sid) || IsWellKnownSid(sid, WinLocalSystemSid) ||
                   IsWellKnownSid(sid, WinBuiltinAdministratorsSid));
}

static bool others_may_write(ACL *list, const struct user *user)
{
    const DWORD writing =
        FILE_WRITE_DATA | FILE_APPEND_DATA | WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
    void *found;
    for (DWORD i = 0; list && GetAce(list, i, &found); i++) {
        ACCESS_ALLOWED_ACE *entry = found;
        if (entry->Header.AceType != ACCESS_DENIED_ACE_TYPE && entry->Mask & writing &&
            !(entry->Header.AceType == ACCESS_ALLOWED_ACE_TYPE &&
              is_trusted(&entry->SidStart, user)))
            return true;
    }
    return !list;
}

static bool is_private(HANDLE file, uint64_t *size)
{
    struct user user;
    BY_HANDLE_FILE_INFORMATION facts;
    PSID owner;
    ACL *list;
    PSECURITY_DESCRIPTOR descriptor;
    if (!find_user(&user) || GetFileType(file) != FILE_TYPE_DISK ||
        !GetFileInformationByHandle(file, &facts) ||
        facts.dwFileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT) ||
        GetSecurityInfo(file, SE_FILE_OBJECT,
                        OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner, NULL, &list,
                        NULL, &descriptor) != ERROR_SUCCESS)
        return false;
    bool own = is_trusted(owner, &user) && !others_may_write(list, &user);
    LocalFree(descriptor);
    *size = (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow;
    return own;
}

bool cudli_user_cache_folder(char path[CUDLI_PATH_MAX])
{
    return cudli_setting_path("LOCALAPPDATA", path);
}

int cudli_private_make_folder(const char *path)
{
    struct privacy privacy;
    wchar_t wide[CUDLI_PATH_MAX];
    bool made = make_privacy(&privacy, OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE) &&
                cudli_path_to_system(path, wide) && CreateDirectoryW(wide, &privacy.attributes);
    return made ? 0 : cudli_last_errno();
}

int cudli_private_make_parents(const char *path)
{
    char folder[CUDLI_PATH_MAX];
    struct cudli_file_info info;
    if (!cudli_path_format(folder, "%.*s", (int)(cudli_path_name(path) - path), path))
        return ENAMETOOLONG;
    if (!folder[0] || cudli_file_info(folder, &info) == 0)
        return 0;
    /* A drive or a server cannot be made, so only the last step's failure counts. */
    int error = 0;
    for (char *end = folder; (end = strpbrk(end + 1, "/\\"));) {
        *end = '\0';
        error = cudli_private_make_folder(folder);
        *end = '/';
    }
    return error == EEXIST ? 0 : error;
}

static DWORD one_go(size_t size)
{
    return size < 1U << 30 ? (DWORD)size : 1U << 30;
}

int cudli_private_read(const char *path, size_t most, char **bytes, size_t *size)
{
    *bytes = NULL;
    *size = 0;
    HANDLE file =
        cudli_handle_open(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return cudli_last_errno();
    uint64_t whole = 0;
    int error = is_private(file, &whole) ? 0 : EACCES;
    size_t wanted = whole < most ? whole : most;
    if (!error && !(*bytes = malloc(wanted + 1)))
        error = ENOMEM;
    DWORD got;
    while (!error && *size < wanted &&
           ReadFile(file, *bytes + *size, one_go(wanted - *size), &got, NULL) && got > 0)
        *size += got;
    CloseHandle(file);
    return error;
}

static int write_all(HANDLE file, const char *bytes, size_t size)
{
    for (DWORD done; size > 0; bytes += done, size -= done)
        if (!WriteFile(file, bytes, one_go(size), &done, NULL) || done == 0)
            return cudli_last_errno();
    return 0;
}

static int rename_over(const char *from, const char *to)
{
    wchar_t wide_from[CUDLI_PATH_MAX];
    wchar_t wide_to[CUDLI_PATH_MAX];
    if (!cudli_path_to_system(from, wide_from) || !cudli_path_to_system(to, wide_to))
        return cudli_last_errno();
    /* It fails while a reader or a virus scanner has either file open. */
    for (DWORD pause = 1; !MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING); pause *= 2) {
        int error = cudli_last_errno();
        if (error != EACCES || pause > 32)
            return error;
        Sleep(pause);
    }
    return 0;
}

int cudli_private_replace(const char *path, const void *bytes, size_t size)
{
    char draft[CUDLI_PATH_MAX];
    if (!cudli_path_format(draft, "%s.XXXXXX", path))
        return ENAMETOOLONG;
    HANDLE file;
    do {
        cudli_path_vary(draft);
        file = open_private(draft, GENERIC_WRITE, CREATE_NEW);
    } while (file == INVALID_HANDLE_VALUE && cudli_last_errno() == EEXIST);
    if (file == INVALID_HANDLE_VALUE)
        return cudli_last_errno();
    int error = write_all(file, bytes, size);
    if (!CloseHandle(file) && !error)
        error = cudli_last_errno();
    if (!error)
        error = rename_over(draft, path);
    if (error)
        cudli_file_remove(draft);
    return error;
}

uint64_t cudli_tally_add(const char *path, uint64_t amount)
{
    const DWORD appending = FILE_APPEND_DATA | FILE_READ_ATTRIBUTES | READ_CONTROL | SYNCHRONIZE;
    HANDLE file = open_private(path, appending, OPEN_ALWAYS);
    if (file == INVALID_HANDLE_VALUE)
        return 0;
    uint64_t before;
    LARGE_INTEGER total;
    char *marks = calloc(amount + 1, 1);
    bool added = marks && is_private(file, &before) && write_all(file, marks, amount) == 0 &&
                 GetFileSizeEx(file, &total);
    free(marks);
    CloseHandle(file);
    return added ? (uint64_t)total.QuadPart : 0;
}

void cudli_file_touch(const char *path)
{
    HANDLE file = cudli_handle_open(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING,
                                    FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return;
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    SetFileTime(file, NULL, NULL, &now);
    CloseHandle(file);
}

int cudli_file_remove(const char *path)
{
    wchar_t wide[CUDLI_PATH_MAX];
    return cudli_path_to_system(path, wide) && DeleteFileW(wide) ? 0 : cudli_last_errno();
}
