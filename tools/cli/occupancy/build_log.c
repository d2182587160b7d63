#include "build_log.h"

#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    PENDING = -1,   /* in `registers`: named, with figures yet to come */
    DROPPED = -2,   /* likewise: not a kernel, or a repeat */
    LOOK_BACK = 64, /* more compilers than this never write at once */
};

struct reader {
    struct build_log *log;
    size_t room;
    size_t line;
    const char *section_target; /* of the cubin that cuobjdump is listing */
    const char *subject;        /* the function whose properties ptxas last announced */
};

static bool refuse(struct reader *reader, const char *problem)
{
    reader->log->problem = problem;
    reader->log->problem_line = reader->line;
    return false;
}

/* Drops colour codes, and leaves one space for each run of blanks, no-break spaces too. */
static void tidy(char *line)
{
    char *out = line;
    for (const char *in = line; *in; in++) {
        bool no_break = in[0] == '\xc2' && in[1] == '\xa0';
        if (in[0] == '\033' && in[1] == '[') {
            in += 1 + strspn(in + 2, "0123456789;");
            in += in[1] != '\0';
        } else if ((unsigned char)*in > ' ' && *in != '\x7f' && !no_break) {
            *out++ = *in;
        } else if (in += no_break, out > line && out[-1] != ' ') {
            *out++ = ' ';
        }
    }
    *out = '\0';
}

/* What follows the first `phrase` in `text`, in any letter case, or NULL. */
static char *after(char *text, const char *phrase)
{
    for (size_t length = strlen(phrase); *text; text++)
        if ((*text | ' ') == (*phrase | ' ') && strncasecmp(text, phrase, length) == 0)
            return text + length;
    return NULL;
}

/* Ends the text at the first of `stops`, and gives what follows. */
static char *cut(char *text, const char *stops)
{
    text += strcspn(text, stops);
    if (*text)
        *text++ = '\0';
    return text;
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static bool read_number(struct reader *reader, const char *digits, int *number)
{
    if (!is_digit(*digits))
        return refuse(reader, "a figure is missing or negative");
    unsigned long long value = strtoull(digits, NULL, 10);
    if (value > INT_MAX)
        return refuse(reader, "a figure is too large");
    *number = (int)value;
    return true;
}

/* Reads the 8 of "8 barriers". A line with no `unit` leaves `number` alone. */
static bool read_before(struct reader *reader, char *line, const char *unit, int *number)
{
    const char *start = after(line, unit);
    if (!start)
        return true;
    for (start -= strlen(unit); start > line && start[-1] != ' ';)
        start--;
    if (start[strspn(start, "0123456789")] != ' ')
        return refuse(reader, "a figure is not a whole number");
    return read_number(reader, start, number);
}

static bool add(struct reader *reader, enum log_tool tool, const char *name, const char *target)
{
    struct build_log *log = reader->log;
    if (log->count == reader->room) {
        size_t room = reader->room ? 2 * reader->room : 64;
        void *grown = room <= SIZE_MAX / sizeof *log->kernels
                          ? realloc(log->kernels, room * sizeof *log->kernels)
                          : NULL;
        if (!grown)
            return refuse(reader, "there are too many kernels to hold in memory");
        log->kernels = grown;
        reader->room = room;
    }
    log->kernels[log->count++] =
        (struct log_kernel){name, target, tool, reader->line, PENDING, 0, -1, 0, false};
    return true;
}

/* The kernel that this line's figures belong to: the one announced, or else the latest to wait. */
static struct log_kernel *waiting(const struct reader *reader, enum log_tool tool)
{
    struct log_kernel *latest = NULL;
    size_t count = reader->log->count;
    for (size_t i = count; i-- > 0 && count - i <= LOOK_BACK;) {
        struct log_kernel *kernel = &reader->log->kernels[i];
        if (kernel->registers != PENDING || kernel->tool != tool)
            continue;
        if (strcmp(kernel->name, reader->subject) == 0)
            return kernel;
        latest = latest ? latest : kernel;
    }
    return latest;
}

/* Compiling entry function 'NAME' for 'sm_90' */
static bool read_entry(struct reader *reader, char *name)
{
    char *target = after(cut(name, "'"), "for '");
    if (target)
        cut(target, "'");
    return add(reader, LOG_PTXAS, name, target ? target : "");
}

/* Function properties for NAME, or from nvlink: for 'NAME': (target: sm_90) */
static bool read_properties(struct reader *reader, char *name)
{
    if (*name != '\'') {
        cut(name, " ");
        reader->subject = name;
        return true;
    }
    char *target = after(cut(++name, "'"), "(target: ");
    if (target)
        cut(target, ") ");
    return add(reader, LOG_NVLINK, name, target ? target : "");
}

/* 0 bytes stack frame, 60 bytes spill stores, 64 bytes spill loads */
static bool read_spills(struct reader *reader, char *line)
{
    struct log_kernel *kernel = waiting(reader, LOG_PTXAS);
    return !kernel || strcmp(kernel->name, reader->subject) != 0 ||
           read_before(reader, line, " bytes spill stores", &kernel->spilled);
}

/* Used 32 registers, used 1 barriers, 20000 bytes smem, 360 bytes cmem[0] */
static bool read_usage(struct reader *reader, char *line)
{
    struct build_log *log = reader->log;
    enum log_tool tool =
        after(line, "nvlink") || after(line, " bytes lmem") ? LOG_NVLINK : LOG_PTXAS;
    /* Someone who greps for "Used" keeps no names. */
    bool nameless = log->count == 0 || !*log->kernels[log->count - 1].name;
    if (nameless && tool == LOG_PTXAS && !add(reader, tool, "", ""))
        return false;
    struct log_kernel *kernel = waiting(reader, tool);
    if (!kernel)
        return true;
    struct log_kernel *end = log->kernels + log->count;
    for (struct log_kernel *each = kernel; kernel + 1 < end && each < end; each++)
        each->interleaved |= each->tool == tool && end[-1].tool == tool;
    return read_before(reader, line, " register", &kernel->registers) &&
           read_before(reader, line, " barrier", &kernel->barriers) &&
           read_before(reader, line, " bytes smem", &kernel->shared);
}

/* REG:32 STACK:96 SHARED:20000 LOCAL:0 CONSTANT[0]:360 TEXTURE:0 SURFACE:0 SAMPLER:0 */
static bool read_resources(struct reader *reader, char *line)
{
    struct log_kernel *kernel = waiting(reader, LOG_CUOBJDUMP);
    if (!kernel)
        return true;
    /* Only a kernel has parameters, which bank 0 holds. */
    if (!after(line, "CONSTANT[0]:") && after(line, "TEXTURE:")) {
        kernel->registers = DROPPED;
        return true;
    }
    return read_number(reader, after(line, "REG:"), &kernel->registers) &&
           read_number(reader, after(line, "SHARED:"), &kernel->shared);
}

/* Function NAME: alone on its line, but for a prefix that a build tool added. */
static char *listed_function(char *line)
{
    char *name = after(line, "Function ");
    if (!name || name[-(int)strlen("Function ")] != 'F')
        return NULL;
    char *end = name + strcspn(name, ": ");
    return *end == ':' && end[1 + (end[1] == ' ')] == '\0' ? name : NULL;
}

static bool read_line(struct reader *reader, char *line)
{
    char *rest;
    if ((rest = after(line, "Compiling entry function '")))
        return read_entry(reader, rest);
    if ((rest = after(line, "Function properties for ")))
        return read_properties(reader, rest);
    if (after(line, " bytes stack frame, "))
        return read_spills(reader, line);
    if ((rest = after(line, ": Used ")) && after(rest, " register") && after(line, "info"))
        return read_usage(reader, line);
    if (after(line, "REG:") && after(line, "SHARED:"))
        return read_resources(reader, line);
    if ((rest = listed_function(line))) {
        cut(rest, ":");
        return add(reader, LOG_CUOBJDUMP, rest, reader->section_target);
    }
    if (after(line, "Fatbin ")) {
        reader->section_target = "";
    } else if ((rest = after(line, "arch = sm_"))) {
        cut(rest, " ");
        reader->section_target = rest - strlen("sm_");
    }
    return true;
}

static int by_name(const void *first, const void *second)
{
    const struct log_kernel *a = first;
    const struct log_kernel *b = second;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

/* Whether `later`, of the same name, tells of the same code. If so, `kept` learns from it. */
static bool absorb(struct log_kernel *kept, const struct log_kernel *later)
{
    bool other_tool = kept->tool != later->tool;
    if (kept->registers < 0 ||
        (strcasecmp(kept->target, later->target) != 0 && (*later->target || !other_tool)))
        return false;
    /* Before the link, ptxas knows neither the callees' registers nor shared memory outside. */
    if (kept->tool == LOG_PTXAS && later->tool == LOG_NVLINK) {
        kept->tool = LOG_NVLINK;
        kept->registers = later->registers;
        kept->shared = later->shared;
        kept->barriers = later->barriers < 0 ? kept->barriers : later->barriers;
        return true;
    }
    if (other_tool)
        return kept->registers == later->registers &&
               (kept->shared == later->shared || kept->shared == later->shared - 1024);
    return *kept->name && kept->registers == later->registers && kept->shared == later->shared &&
           kept->barriers == later->barriers;
}

static void drop_repeats(struct build_log *log)
{
    struct log_kernel *kernels = log->kernels;
    size_t kept = 0;
    qsort(kernels, log->count, sizeof *kernels, by_name);
    for (size_t i = 0; i < log->count; i++) {
        bool drop = kernels[i].registers < 0;
        log->unfinished += kernels[i].registers == PENDING && kernels[i].tool == LOG_PTXAS;
        for (size_t j = kept; !drop && j-- > 0 && kept - j <= LOOK_BACK &&
                              strcmp(kernels[j].name, kernels[i].name) == 0;)
            drop = absorb(&kernels[j], &kernels[i]);
        if (!drop)
            kernels[kept++] = kernels[i];
    }
    log->count = kept;
}

bool log_read(char *text, struct build_log *log)
{
    *log = (struct build_log){0};
    struct reader reader = {.log = log, .section_target = "", .subject = ""};
    while (*text) {
        char *line = text;
        text = cut(text, "\n");
        reader.line++;
        tidy(line);
        if (!read_line(&reader, line))
            return false;
    }
    if (log->count)
        drop_repeats(log);
    return true;
}
