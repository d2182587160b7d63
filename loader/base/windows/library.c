#include "base/library.h"

#include "base/error.h"
#include "base/paths.h"
#include "system.h"

#include <psapi.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static bool is_bare_name(const char *path)
{
    return cudli_path_name(path) == path;
}

static bool is_driver_name(const char *name)
{
    return _stricmp(name, "nvcuda.dll") == 0 || _stricmp(name, "nvcuda") == 0;
}

static bool module_name(const char *path, wchar_t wide[CUDLI_PATH_MAX])
{
    if (is_bare_name(path))
        return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, CUDLI_PATH_MAX);
    if (!cudli_path_to_system(path, wide))
        return false;
    /* Windows adds ".dll" to a name with no dot. */
    if (!strchr(cudli_path_name(path), '.'))
        wmemcpy(wide + wcslen(wide), L".", 2);
    return true;
}

/* The code comes first, since the text is in the user's language. */
static void explain(DWORD error, char *reason, size_t reason_size)
{
    wchar_t wide[256] = L"";
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                      FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                  NULL, error, 0, wide, CUDLI_COUNT_OF(wide), NULL);
    while (length > 0 && wcschr(L". \r\n", wide[length - 1]))
        wide[--length] = L'\0';
    char *text = cudli_utf8_of(wide);
    snprintf(reason, reason_size, "Windows error %lu (%s)", error, text ? text : "");
    free(text);
}

/* Neither the working folder nor PATH is ever searched, for the library or for what it needs. */
void *cudli_library_open(const char *path, char *reason, size_t reason_size)
{
    DWORD places = LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
    if (!is_bare_name(path))
        places |= LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR;
    else if (is_driver_name(path))
        places = LOAD_LIBRARY_SEARCH_SYSTEM32;

    /* A damaged file must not put a dialogue box on the screen. */
    DWORD mode;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &mode);
    wchar_t wide[CUDLI_PATH_MAX];
    HMODULE library = module_name(path, wide) ? LoadLibraryExW(wide, NULL, places) : NULL;
    if (!library)
        explain(GetLastError(), reason, reason_size);
    SetThreadErrorMode(mode, NULL);
    return library;
}

void *cudli_library_open_loaded(const char *path)
{
    wchar_t wide[CUDLI_PATH_MAX];
    HMODULE library;
    return module_name(path, wide) && GetModuleHandleExW(0, wide, &library) ? library : NULL;
}

void cudli_library_close(void *library)
{
    FreeLibrary(library);
}

void *cudli_library_resolve(const char *symbol, void *library)
{
    return (void *)(uintptr_t)GetProcAddress(library, symbol);
}

static bool module_path(HMODULE module, char path[CUDLI_PATH_MAX])
{
    wchar_t wide[CUDLI_PATH_MAX];
    DWORD length = GetModuleFileNameW(module, wide, CUDLI_PATH_MAX);
    return length > 0 && length < CUDLI_PATH_MAX && cudli_path_from_system(wide, path);
}

bool cudli_library_path_of(const void *address, char path[CUDLI_PATH_MAX])
{
    HMODULE module;
    path[0] = '\0';
    return GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                                  GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                              address, &module) &&
           module_path(module, path);
}

bool cudli_library_each_loaded(const char *prefix, cudli_path_visitor *visit, void *user)
{
    DWORD size = 0;
    DWORD needed = 0;
    K32EnumProcessModules(GetCurrentProcess(), NULL, 0, &size);
    HMODULE *modules = size ? malloc(size) : NULL;
    if (!modules || !K32EnumProcessModules(GetCurrentProcess(), modules, size, &needed))
        needed = 0;
    bool stopped = false;
    for (size_t i = 0; i < (needed < size ? needed : size) / sizeof *modules && !stopped; i++) {
        char path[CUDLI_PATH_MAX];
        stopped = module_path(modules[i], path) &&
                  _strnicmp(cudli_path_name(path), prefix, strlen(prefix)) == 0 &&
                  visit(path, user);
    }
    free(modules);
    return stopped;
}

static bool system_path(const char *name, char path[CUDLI_PATH_MAX])
{
    wchar_t wide[MAX_PATH];
    char folder[CUDLI_PATH_MAX];
    UINT length = GetSystemDirectoryW(wide, MAX_PATH);
    return length > 0 && length < MAX_PATH && cudli_path_from_system(wide, folder) &&
           cudli_path_format(path, "%s/%s", folder, name);
}

bool cudli_library_each_search_path(const char *name, cudli_path_visitor *visit, void *user)
{
    char path[CUDLI_PATH_MAX];
    return system_path(name, path) && visit(path, user);
}

bool cudli_image_header(const char *path, IMAGE_NT_HEADERS64 *header)
{
    FILE *file = cudli_file_open(path, "r");
    if (!file)
        return false;
    IMAGE_DOS_HEADER start;
    bool read = fread(&start, sizeof start, 1, file) == 1 && start.e_magic == IMAGE_DOS_SIGNATURE &&
                fseek(file, start.e_lfanew, SEEK_SET) == 0 &&
                fread(header, sizeof *header, 1, file) == 1;
    fclose(file);
    return read && header->Signature == IMAGE_NT_SIGNATURE;
}

cudl_outcome cudli_library_refusal(const char *path, const char *reason)
{
    (void)reason; /* it is the same for a missing file and for one that lacks a dependency */
    char whole[CUDLI_PATH_MAX];
    struct cudli_file_info info;
    if (is_bare_name(path)) {
        if (!system_path(path, whole) || cudli_file_info(whole, &info) != 0)
            return CUDL_OUTCOME_ABSENT;
        path = whole;
    }
    FILE *file = cudli_file_open(path, "r");
    if (!file)
        return CUDL_OUTCOME_UNLOADABLE;
    fclose(file);
    IMAGE_NT_HEADERS64 header;
    if (!cudli_image_header(path, &header))
        return CUDL_OUTCOME_NOT_A_LIBRARY;
    return header.FileHeader.Machine == IMAGE_FILE_MACHINE_AMD64 ? CUDL_OUTCOME_UNLOADABLE
                                                                 : CUDL_OUTCOME_WRONG_ARCHITECTURE;
}

bool cudli_library_each_preferred_path(const void *address, const char *name,
                                       cudli_path_visitor *visit, void *user)
{
    (void)address, (void)name, (void)visit, (void)user;
    return false;
}
