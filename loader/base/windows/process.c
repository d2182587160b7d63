#include "base/process.h"

#include "system.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static char *read_variable(const char *name)
{
    wchar_t *wide_name = cudli_wide_of(name);
    DWORD count = wide_name ? GetEnvironmentVariableW(wide_name, NULL, 0) : 0;
    wchar_t *wide = count ? calloc(count, sizeof *wide) : NULL;
    char *value = NULL;
    if (wide && GetEnvironmentVariableW(wide_name, wide, count) < count)
        value = cudli_utf8_of(wide);
    free(wide);
    free(wide_name);
    return value;
}

/* Callers hold on to what they get, so each distinct value is kept for good. */
static const char *keep(const char *value)
{
    struct kept {
        struct kept *next;
        char value[];
    };
    static struct kept *_Atomic first;
    for (struct kept *kept = first; kept; kept = kept->next)
        if (strcmp(kept->value, value) == 0)
            return kept->value;
    struct kept *fresh = malloc(sizeof *fresh + strlen(value) + 1);
    if (!fresh)
        return NULL;
    memcpy(fresh->value, value, strlen(value) + 1);
    fresh->next = first;
    while (!atomic_compare_exchange_weak(&first, &fresh->next, fresh))
        continue;
    return fresh->value;
}

/* The C library's copy is in the ANSI code page, and misses what the host set through Windows. */
const char *cudli_process_getenv(const char *name)
{
    char *value = read_variable(name);
    if (!value)
        return NULL;
    const char *lasting = getenv(name);
    if (!lasting || strcmp(lasting, value) != 0)
        lasting = keep(value);
    free(value);
    return lasting;
}

long cudli_process_id(void)
{
    return (long)GetCurrentProcessId();
}

long cudli_thread_id(void)
{
    return (long)GetCurrentThreadId();
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
extern const IMAGE_TLS_DIRECTORY _tls_used;

void *cudli_thread_copy(void *original)
{
    enum {
        BLOCKS = 0x58 /* where the thread's own record lists its block for each module */
    };
    char **blocks;
    __asm__("movq %%gs:%c1, %0" : "=r"(blocks) : "i"(BLOCKS));
    return blocks[*(const DWORD *)_tls_used.AddressOfIndex] +
           ((uintptr_t)original - _tls_used.StartAddressOfRawData);
}

void cudli_process_on_fork(void (*handler)(void))
{
    (void)handler; /* Windows has no fork() */
}

/* Looked up, so that those who link cudl need not add ntdll. */
bool cudli_process_is_ending(void)
{
    static _Atomic FARPROC found;
    if (!found)
        found = GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "RtlDllShutdownInProgress");
    return ((BOOLEAN(NTAPI *)(void))(void (*)(void))found)();
}

uint64_t cudli_clock_ns(void)
{
    LARGE_INTEGER count;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return (uint64_t)(count.QuadPart / rate.QuadPart * 1000000000 +
                      count.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart);
}
