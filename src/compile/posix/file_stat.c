#include "compile/file_stat.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    MILLISECOND = 1000000,
    SECOND = 1000000000,
    LONGEST_WAIT = 30 * MILLISECOND,
    MOST_SEGMENTS = 32,
    MOST_NOTE_BYTES = 512,
};

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

int cudli_folder_handle_open(const char *folder)
{
    return open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

void cudli_folder_handle_close(int handle)
{
    if (handle >= 0)
        close(handle);
}

int cudli_file_stat_get(const char *path, struct cudli_file_stat *file_stat)
{
    return cudli_file_stat_get_in(-1, path, file_stat);
}

int cudli_file_stat_get_in(int handle, const char *path, struct cudli_file_stat *file_stat)
{
    struct stat status;
    *file_stat = (struct cudli_file_stat){.kind = CUDLI_FILE_OTHER};
    if ((handle < 0 ? stat(path, &status) : fstatat(handle, cudli_path_name(path), &status, 0)) !=
        0)
        return errno == ENOTDIR ? ENOENT : errno;
    if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
        file_stat->kind = S_ISREG(status.st_mode) ? CUDLI_FILE_REGULAR : CUDLI_FILE_FOLDER;
    file_stat->size = (uint64_t)status.st_size;
    file_stat->number = status.st_ino;
    file_stat->modified_ns = nanoseconds(status.st_mtim);
    file_stat->changed_ns = nanoseconds(status.st_ctim);
    return 0;
}

uint64_t cudli_file_time_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return nanoseconds(now);
}

bool cudli_file_stat_settle(const struct cudli_file_stat *file_stat)
{
    /* A round time betrays a file system that keeps whole or even seconds, or hundredths. */
    const uint64_t hundredth = SECOND / 100;
    uint64_t end = file_stat->changed_ns;
    if (end % SECOND == 0)
        end += 2ULL * SECOND;
    else if (end % hundredth == 0)
        end += hundredth;
    for (uint64_t now; (now = cudli_file_time_now()) <= end;) {
        if (end - now > LONGEST_WAIT)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND / 2}, NULL);
    }
    return true;
}

struct elf_file {
    int descriptor;
    size_t count;
    Elf64_Phdr segments[MOST_SEGMENTS];
};

static bool read_at(const struct elf_file *file, void *bytes, size_t size, uint64_t offset)
{
    return offset <= INT64_MAX &&
           pread(file->descriptor, bytes, size, (off_t)offset) == (ssize_t)size;
}

/* A file that is no ELF file opens with no segments. */
static bool elf_open(const char *path, struct elf_file *file)
{
    Elf64_Ehdr header;
    file->count = 0;
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0)
        return false;
    if (read_at(file, &header, sizeof header, 0) && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
        header.e_phnum <= MOST_SEGMENTS &&
        read_at(file, file->segments, header.e_phnum * sizeof *file->segments, header.e_phoff))
        file->count = header.e_phnum;
    return true;
}

/* Returns the size of a segment of notes, or 0 for any other. */
static size_t read_notes(const struct elf_file *file, size_t index, char notes[MOST_NOTE_BYTES])
{
    const Elf64_Phdr *segment = &file->segments[index];
    size_t size = segment->p_filesz < MOST_NOTE_BYTES ? segment->p_filesz : MOST_NOTE_BYTES;
    return segment->p_type == PT_NOTE && read_at(file, notes, size, segment->p_offset) ? size : 0;
}

static size_t find_build_id(const char *notes, size_t size, unsigned char id[CUDLI_BUILD_ID_MAX])
{
    Elf64_Nhdr note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note;
        size_t value = name + ((size_t)note.n_namesz + 3) / 4 * 4;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
            note.n_descsz <= CUDLI_BUILD_ID_MAX && value + note.n_descsz <= size &&
            memcmp(notes + name, "GNU", 4) == 0) {
            memcpy(id, notes + value, note.n_descsz);
            return note.n_descsz;
        }
        at = value + ((size_t)note.n_descsz + 3) / 4 * 4;
    }
    return 0;
}

size_t cudli_build_id_read(const char *path, unsigned char id[CUDLI_BUILD_ID_MAX])
{
    struct elf_file file;
    if (!elf_open(path, &file))
        return 0;
    size_t length = 0;
    char notes[MOST_NOTE_BYTES];
    for (size_t i = 0; i < file.count && length == 0; i++)
        length = find_build_id(notes, read_notes(&file, i, notes), id);
    close(file.descriptor);
    return length;
}

struct comparison {
    const struct link_map *loaded;
    struct elf_file file;
};

static bool is_mapped(const struct elf_file *file, uint64_t address, size_t size)
{
    for (const Elf64_Phdr *each = file->segments; each < file->segments + file->count; each++)
        if (each->p_type == PT_LOAD && address >= each->p_vaddr &&
            address + size <= each->p_vaddr + each->p_filesz)
            return true;
    return false;
}

/* Returns 1 for the same layout and notes, the build ID among them, and -1 for others. */
static int compare_object(struct dl_phdr_info *object, size_t object_size, void *user)
{
    (void)object_size;
    const struct comparison *comparison = user;
    const struct elf_file *file = &comparison->file;
    if (object->dlpi_addr != comparison->loaded->l_addr)
        return 0;
    if (object->dlpi_phnum != file->count ||
        memcmp(object->dlpi_phdr, file->segments, file->count * sizeof *file->segments) != 0)
        return -1;
    char notes[MOST_NOTE_BYTES];
    for (size_t i = 0; i < file->count; i++) {
        size_t size = read_notes(file, i, notes);
        uint64_t address = file->segments[i].p_vaddr;
        if (size && is_mapped(file, address, size) &&
            memcmp((const void *)(object->dlpi_addr + address), notes, size) != 0)
            return -1;
    }
    return 1;
}

bool cudli_library_is_current(void *library, const char *path)
{
    struct comparison comparison;
    if (dlinfo(library, RTLD_DI_LINKMAP, &comparison.loaded) != 0 ||
        !elf_open(path, &comparison.file))
        return false;
    bool same = dl_iterate_phdr(compare_object, &comparison) == 1;
    close(comparison.file.descriptor);
    return same;
}
