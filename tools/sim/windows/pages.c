#include "../pages.h"

#include "base/process.h"
#include "base/windows/system.h"

#include <stdatomic.h>

void *cudli_pages_allocate(size_t bytes)
{
    return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

/*
 * Windows maps nothing over a reservation, and releases one only whole. So a part is freed by
 * releasing all and reserving the rest again. Reservations lie at the top of the address space,
 * where other threads' allocations do not land meanwhile.
 */
static void *reserve(void *at, size_t bytes)
{
    return VirtualAlloc(at, bytes, MEM_RESERVE | MEM_TOP_DOWN, PAGE_NOACCESS);
}

void cudli_pages_free(void *pages, size_t bytes)
{
    MEMORY_BASIC_INFORMATION part;
    char *at = pages;
    char *end = pages ? at + bytes : NULL;
    while (at != end && VirtualQuery(at, &part, sizeof part)) {
        char *base = part.AllocationBase;
        char *top = (char *)part.BaseAddress + part.RegionSize;
        if (part.Type == MEM_MAPPED)
            UnmapViewOfFile(base);
        else if (part.State != MEM_FREE)
            VirtualFree(base, 0, MEM_RELEASE);
        if (part.State == MEM_RESERVE && base < at)
            reserve(base, (size_t)(at - base));
        if (part.State == MEM_RESERVE && top > end)
            reserve(end, (size_t)(top - end));
        at = top < end ? top : end;
    }
}

void *cudli_pages_reserve(void *at, size_t bytes)
{
    cudli_pages_free(at, bytes);
    return reserve(at, bytes);
}

/*
 * A block is named by its number. That name lasts while anybody maps it, so each holder also keeps
 * an event, whose name goes when the holder closes. `file` has both handles, of 32 bits each.
 */
static HANDLE block_of(const struct cudli_shared *shared)
{
    return LongToHandle((LONG)(shared->file & 0xffffffff));
}

struct name {
    char text[80];
};

static struct name block_name(uint64_t number)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "cudl-%llx", (unsigned long long)number);
    return name;
}

static struct name holder_name(const struct cudli_shared *shared)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "cudl-%llx-%llx-%p", (unsigned long long)shared->number,
             (unsigned long long)shared->process, block_of(shared));
    return name;
}

static bool hold(HANDLE block, uint64_t number, struct cudli_shared *shared)
{
    if (!block)
        return false;
    struct cudli_shared held = {cudli_process_id(), HandleToLong(block), number};
    HANDLE event = CreateEventA(NULL, TRUE, FALSE, holder_name(&held).text);
    if (!event) {
        CloseHandle(block);
        return false;
    }
    held.file |= (int64_t)HandleToLong(event) << 32;
    *shared = held;
    return true;
}

bool cudli_shared_create(size_t bytes, struct cudli_shared *shared)
{
    static atomic_uint serial;
    for (;;) {
        uint64_t number = (uint64_t)GetCurrentProcessId() << 32 | serial++;
        HANDLE block =
            CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, (DWORD)(bytes >> 32),
                               (DWORD)bytes, block_name(number).text);
        if (!block || GetLastError() != ERROR_ALREADY_EXISTS)
            return hold(block, number, shared);
        CloseHandle(block);
    }
}

bool cudli_shared_open(const struct cudli_shared *theirs, struct cudli_shared *shared)
{
    HANDLE event = OpenEventA(SYNCHRONIZE, FALSE, holder_name(theirs).text);
    if (!event)
        return false;
    CloseHandle(event);
    HANDLE block = OpenFileMappingA(FILE_MAP_ALL_ACCESS, FALSE, block_name(theirs->number).text);
    return hold(block, theirs->number, shared);
}

void *cudli_shared_map(const struct cudli_shared *shared, void *at, size_t bytes)
{
    cudli_pages_free(at, bytes);
    void *view = MapViewOfFileEx(block_of(shared), FILE_MAP_ALL_ACCESS, 0, 0, bytes, at);
    if (!view && at)
        reserve(at, bytes);
    return view;
}

void cudli_shared_close(struct cudli_shared *shared)
{
    if (shared->process) {
        CloseHandle(LongToHandle((LONG)(shared->file >> 32)));
        CloseHandle(block_of(shared));
    }
    *shared = (struct cudli_shared){0};
}
