#include "../pages.h"

#include "base/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *map(void *at, size_t bytes, int protection, int flags, int file)
{
    void *pages = mmap(at, bytes, protection, flags | (at ? MAP_FIXED : 0), file, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void *cudli_pages_allocate(size_t bytes)
{
    return map(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
               -1);
}

void *cudli_pages_reserve(void *at, size_t bytes)
{
    return map(at, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

void cudli_pages_free(void *pages, size_t bytes)
{
    if (pages)
        munmap(pages, bytes);
}

static bool describe(int file, struct cudli_shared *shared)
{
    struct stat info;
    if (file < 0 || fstat(file, &info) != 0)
        return false;
    *shared = (struct cudli_shared){.process = getpid(), .file = file, .number = info.st_ino};
    return true;
}

bool cudli_shared_create(size_t bytes, struct cudli_shared *shared)
{
    /* glibc has memfd_create() and its MFD_CLOEXEC only from 2.27. */
    int file = (int)syscall(SYS_memfd_create, "cudl", 1);
    if (file < 0)
        return false;
    if (ftruncate(file, (off_t)bytes) == 0 && describe(file, shared))
        return true;
    close(file);
    return false;
}

bool cudli_shared_open(const struct cudli_shared *theirs, struct cudli_shared *shared)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%lld/fd/%lld", (long long)theirs->process,
             (long long)theirs->file);
    /* The descriptor's number may have gone to another file since. */
    struct cudli_file_info info;
    if (cudli_file_info(path, &info) != 0 || info.number != theirs->number)
        return false;
    return describe(open(path, O_RDWR | O_CLOEXEC), shared);
}

void *cudli_shared_map(const struct cudli_shared *shared, void *at, size_t bytes)
{
    return map(at, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, (int)shared->file);
}

void cudli_shared_close(struct cudli_shared *shared)
{
    if (shared->process)
        close((int)shared->file);
    *shared = (struct cudli_shared){0};
}
