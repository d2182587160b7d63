/* Recognises each tool's lines, and pairs the names of kernels with their figures. */
#include "build_log.h"

#include "base/error.h"
#include "log_figures.h"
#include "log_names.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_COMPILERS = 64, /* that write to one log at once */
    MOST_MARGIN = 256,
    /* ptxas lists constant bank 0 last for every kernel of these architectures. */
    FIRST_WITH_BANK_0 = 20,
    LAST_WITH_BANK_0 = 89,
};

struct reader {
    struct build_log *log;
    size_t capacity;
    bool out_of_memory;

    struct log_cursor cursor;
    const char *line_start;
    size_t record_line; /* where the phrase being read started */

    char section_target[16]; /* of the cubin that cuobjdump is listing */
    bool saw_listing;        /* so that "Function NAME:" is not some other tool's message */
    bool saw_bank_0;         /* the log is unabridged enough to list constant banks */
    size_t run_start;        /* the first kernel of the latest run of ptxas */

    /* The function whose properties ptxas last started, if no kernel of that name is waiting. */
    char *unmatched_name;
    int unmatched_spilled;
    size_t described; /* 1 + the index of the waiting kernel whose properties started, or 0 */
};

static void remark(struct reader *reader, size_t line, const char *text)
{
    struct build_log *log = reader->log;
    if (log->remark_count < LOG_MOST_REMARKS)
        log->remarks[log->remark_count] = (struct log_remark){line, text};
    log->remark_count++;
}

static void refuse(struct reader *reader, const char *problem)
{
    remark(reader, reader->record_line, problem);
    reader->log->is_damaged = true;
}

/* Takes over `name`, which is NULL if memory ran out. Returns NULL for that reason only. */
static struct log_kernel *add(struct reader *reader, enum log_tool tool, char *name)
{
    struct build_log *log = reader->log;
    if (name && log->count == reader->capacity) {
        size_t capacity = reader->capacity ? 2 * reader->capacity : 64;
        void *grown = capacity <= SIZE_MAX / sizeof *log->kernels
                          ? realloc(log->kernels, capacity * sizeof *log->kernels)
                          : NULL;
        log->kernels = grown ? grown : log->kernels;
        reader->capacity = grown ? capacity : reader->capacity;
    }
    if (!name || log->count == reader->capacity) {
        free(name);
        reader->out_of_memory = true;
        return NULL;
    }
    log->kernels[log->count] =
        (struct log_kernel){.name = name, .tool = tool, .line = reader->record_line};
    return &log->kernels[log->count++];
}

static bool is_waiting(const struct log_kernel *kernel, enum log_tool tool)
{
    return kernel->tool == tool && (kernel->state == LOG_NAMED || kernel->state == LOG_DESCRIBED);
}

/* The latest kernel that waits for figures from `tool`. With `name`, one whose name is there. */
static struct log_kernel *find_waiting(const struct reader *reader, enum log_tool tool,
                                       const struct log_cursor *name)
{
    size_t count = reader->log->count;
    for (size_t i = count; i-- > 0 && count - i <= MOST_COMPILERS;) {
        struct log_kernel *kernel = &reader->log->kernels[i];
        if (!is_waiting(kernel, tool))
            continue;
        if (!name)
            return kernel;
        struct log_cursor end = *name;
        if (cursor_take(&end, kernel->name) && cursor_at_line_end(&end))
            return kernel;
    }
    return NULL;
}

/* Adds the kernel whose name follows an opening quote. */
static struct log_kernel *add_quoted(struct reader *reader, enum log_tool tool)
{
    struct log_cursor start = reader->cursor;
    bool whole = log_find_name_end(&reader->cursor, '\'');
    const char *end = whole ? reader->cursor.at++ : start.at;
    struct log_kernel *kernel = add(reader, tool, cursor_copy_name(start, end));
    if (!whole)
        refuse(reader, "the kernel's name is cut short");
    return whole ? kernel : NULL;
}

/* Compiling entry function 'NAME' for 'sm_90'. The oldest releases of ptxas name no target. */
static void read_entry(struct reader *reader)
{
    struct log_cursor *cursor = &reader->cursor;
    struct log_kernel *kernel = add_quoted(reader, LOG_PTXAS);
    free(reader->unmatched_name);
    reader->unmatched_name = NULL;
    reader->described = 0;
    if (!kernel)
        return;
    if (cursor_take(cursor, "for '") ? !log_take_target(cursor, "'", kernel->target)
                                     : !cursor_at_line_end(cursor) && *cursor->at == 'f')
        refuse(reader, "the kernel's target is cut short");
    /* An excerpt may start after a kernel's first line. One run of ptxas has one target. */
    struct log_kernel *first = &reader->log->kernels[reader->run_start];
    if (reader->run_start == 0 && first + 1 == kernel && first->tool == LOG_PTXAS &&
        !*first->target)
        memcpy(first->target, kernel->target, sizeof first->target);
}

/* Function properties for 'NAME': (target: sm_90) */
static void read_linker_properties(struct reader *reader)
{
    struct log_cursor *cursor = &reader->cursor;
    struct log_kernel *kernel = add_quoted(reader, LOG_NVLINK);
    if (kernel && cursor_take(cursor, ": (") &&
        !(cursor_take(cursor, "target:") && log_take_target(cursor, ")", kernel->target)))
        refuse(reader, "the kernel's target is cut short");
}

/* Function properties for NAME. ptxas prints this for device functions too. */
static void read_properties(struct reader *reader)
{
    struct log_cursor *cursor = &reader->cursor;
    if (cursor_take(cursor, "'")) {
        read_linker_properties(reader);
        return;
    }
    free(reader->unmatched_name);
    reader->unmatched_name = NULL;
    reader->unmatched_spilled = 0;
    struct log_kernel *kernel = find_waiting(reader, LOG_PTXAS, cursor);
    reader->described = kernel ? 1 + (size_t)(kernel - reader->log->kernels) : 0;
    if (kernel) {
        kernel->state = LOG_DESCRIBED;
        cursor_take(cursor, kernel->name);
        return;
    }
    struct log_cursor start = *cursor;
    log_skip_bare_name(cursor);
    reader->unmatched_name = cursor_copy_name(start, cursor->at);
    reader->out_of_memory |= !reader->unmatched_name;
}

/* ... bytes stack frame, 60 bytes spill stores, 64 bytes spill loads */
static void read_spills(struct reader *reader)
{
    uint32_t bytes;
    if (!cursor_take_number(&reader->cursor, &bytes) || bytes > INT_MAX ||
        !cursor_take(&reader->cursor, "bytes spill stores"))
        remark(reader, reader->record_line, "the count of spilled bytes is cut short");
    else if (reader->described)
        reader->log->kernels[reader->described - 1].spilled = (int)bytes;
    else
        reader->unmatched_spilled = (int)bytes;
}

/* The kernel that a "Used" line of ptxas belongs to, which is new if its first line is missing. */
static struct log_kernel *owner_of_usage(struct reader *reader)
{
    struct log_kernel *kernels = reader->log->kernels;
    if (reader->described && is_waiting(&kernels[reader->described - 1], LOG_PTXAS))
        return &kernels[reader->described - 1];
    struct log_kernel *kernel = find_waiting(reader, LOG_PTXAS, NULL);
    if (kernel &&
        (!reader->unmatched_name || kernel->state == LOG_DESCRIBED || !*kernel->name ||
         strncmp(kernel->name, reader->unmatched_name, strlen(reader->unmatched_name)) == 0))
        return kernel;
    kernel = add(reader, LOG_PTXAS, reader->unmatched_name ? reader->unmatched_name : strdup(""));
    if (kernel && reader->unmatched_name)
        kernel->spilled = reader->unmatched_spilled;
    reader->unmatched_name = NULL;
    return kernel;
}

static void flag_interleaving(struct build_log *log, struct log_kernel *kernel)
{
    struct log_kernel *end = log->kernels + log->count;
    for (struct log_kernel *each = kernel; kernel + 1 < end && each < end; each++)
        each->interleaved |= each->tool == kernel->tool && end[-1].tool == kernel->tool;
}

/* ptxas leaves out shared memory that is 0, so a line that was cut at a comma looks whole. */
static bool may_have_lost_shared(const struct reader *reader, const struct log_kernel *kernel,
                                 const struct log_figures *figures)
{
    if (figures->shared >= 0 || figures->has_parameters)
        return false;
    long architecture = *kernel->target ? strtol(kernel->target + strlen("sm_"), NULL, 10) : 0;
    return *reader->cursor.at == '\0' || (reader->saw_bank_0 && architecture >= FIRST_WITH_BANK_0 &&
                                          architecture <= LAST_WITH_BANK_0);
}

static void complete(struct log_kernel *kernel, const struct log_figures *figures)
{
    kernel->state = figures->is_device_function ? LOG_DROPPED : LOG_COMPLETE;
    kernel->registers = figures->registers;
    kernel->shared = figures->shared < 0 ? 0 : figures->shared;
    kernel->barriers = figures->barriers;
}

static void read_usage_of(struct reader *reader, enum log_tool tool)
{
    struct log_figures figures;
    struct log_cursor start = reader->cursor;
    const char *problem = log_read_usage(&reader->cursor, &figures);
    if (tool == LOG_NVLINK && !problem && figures.shared < 0)
        problem = "the figures are cut short";
    if (figures.is_from_linker)
        tool = LOG_NVLINK;
    struct log_kernel *kernel =
        tool == LOG_PTXAS ? owner_of_usage(reader) : find_waiting(reader, tool, NULL);
    if (!kernel && !(kernel = add(reader, tool, strdup(""))))
        return;
    if (problem) {
        refuse(reader, problem);
        kernel->state = LOG_DROPPED;
        /* The failed read may have gone on into the next message. */
        reader->cursor = start;
        reader->cursor.at += strcspn(start.at, "\n");
        return;
    }
    complete(kernel, &figures);
    flag_interleaving(reader->log, kernel);
    reader->saw_bank_0 |= figures.has_parameters;
    if (figures.has_unknown_item)
        remark(reader, reader->record_line, "one resource is unknown to cudl, and is not counted");
    if (may_have_lost_shared(reader, kernel, &figures)) {
        kernel->doubtful_line = reader->record_line;
        remark(reader, reader->record_line, "the line may be cut short before its shared memory");
    }
}

static void read_usage(struct reader *reader)
{
    read_usage_of(reader, LOG_PTXAS);
}

static void read_linker_usage(struct reader *reader)
{
    read_usage_of(reader, LOG_NVLINK);
}

/* "Used 32 registers" with nothing before it, as `grep -o` leaves it. */
static void read_bare_usage(struct reader *reader)
{
    struct log_cursor ahead = reader->cursor;
    if (cursor_take_number(&ahead, &(uint32_t){0}) && cursor_sees(ahead, "registers"))
        read_usage(reader);
}

/* Shared memory outside any "Used" line is the tail of one, from which other text has parted it. */
static void read_stray_shared(struct reader *reader)
{
    struct build_log *log = reader->log;
    struct log_kernel *last = log->count ? &log->kernels[log->count - 1] : NULL;
    if (last && last->state == LOG_COMPLETE && last->tool == LOG_PTXAS && last->shared == 0) {
        refuse(reader, "this shared memory is parted from its kernel's other figures");
        last->state = LOG_DROPPED;
    } else if (!last || last->state != LOG_DROPPED) {
        remark(reader, reader->record_line, "these figures belong to no kernel that the log names");
    }
}

/* "N bytes gmem" starts each run of ptxas. */
static void read_run_start(struct reader *reader)
{
    reader->run_start = reader->log->count;
    reader->saw_bank_0 = true;
}

/* Function NAME: */
static void read_function(struct reader *reader)
{
    struct log_cursor start = reader->cursor;
    if (cursor_sees(start, ":"))
        return;
    struct log_cursor end = start;
    if (!log_find_name_end(&end, ':')) {
        /* If this was a listing's line, its figures will be refused for want of a name. */
        reader->cursor.at += strcspn(start.at, "\n");
        return;
    }
    struct log_kernel *kernel = add(reader, LOG_CUOBJDUMP, cursor_copy_name(start, end.at));
    if (kernel)
        memcpy(kernel->target, reader->section_target, sizeof kernel->target);
    /* Other tools print such words too, so the lines that follow are still searched. */
    reader->cursor.at += strcspn(start.at, "\n");
}

static void read_resources(struct reader *reader)
{
    struct build_log *log = reader->log;
    struct log_figures figures;
    struct log_cursor end = reader->cursor;
    const char *problem = log_read_resources(&end, &figures);
    struct log_kernel *kernel = find_waiting(reader, LOG_CUOBJDUMP, NULL);
    if (problem && !kernel && !reader->saw_listing)
        return;
    reader->saw_listing = true;
    if (problem)
        refuse(reader, problem);
    else if (!kernel && log->count && *log->kernels[log->count - 1].name)
        refuse(reader, "the name of the function that has these figures is missing or cut short");
    else if (!kernel)
        kernel = add(reader, LOG_CUOBJDUMP, strdup(""));
    if (kernel && problem)
        kernel->state = LOG_DROPPED;
    else if (kernel)
        complete(kernel, &figures);
}

static void read_section_start(struct reader *reader)
{
    reader->section_target[0] = '\0';
}

/* arch = sm_90a */
static void read_section_target(struct reader *reader)
{
    const char *number = reader->cursor.at;
    snprintf(reader->section_target, sizeof reader->section_target, "sm_%.*s",
             (int)strspn(number, "0123456789af") % 8, number);
}

static void read_listing_start(struct reader *reader)
{
    reader->saw_listing = true;
}

/* What precedes a tool's own words on this line is taken to precede every line. */
static void learn_margin(struct reader *reader, const char *words)
{
    size_t length = words > reader->line_start ? (size_t)(words - reader->line_start) : 0;
    length -= length > 0 && reader->line_start[length - 1] == ' ';
    reader->cursor.margin = reader->line_start;
    reader->cursor.margin_length = length <= MOST_MARGIN ? length : 0;
}

enum place {
    ANYWHERE,
    WORD_START,
    LINE_START,
    AFTER_MARGIN,
};

/* The phrases that start something worth reading. The first that matches wins. */
static const struct opener {
    const char *phrase;
    void (*read)(struct reader *reader); /* called with the cursor after the phrase */
    enum place place;
} openers[] = {
    {"nvlink info : used", read_linker_usage, AFTER_MARGIN},
    {"ptxas info : Used", read_usage, AFTER_MARGIN},
    {"ptxas info", NULL, AFTER_MARGIN},
    {"nvlink info", NULL, AFTER_MARGIN},
    {"info : Used", read_bare_usage, ANYWHERE},
    {"Used", read_bare_usage, LINE_START},
    {"Compiling entry function '", read_entry, ANYWHERE},
    {"Function properties for", read_properties, ANYWHERE},
    {"bytes stack frame,", read_spills, ANYWHERE},
    {"bytes smem", read_stray_shared, ANYWHERE},
    {"bytes gmem", read_run_start, ANYWHERE},
    {"Fatbin elf code", read_section_start, AFTER_MARGIN},
    {"Fatbin ptx code", read_section_start, AFTER_MARGIN},
    {"arch = sm_", read_section_target, WORD_START},
    {"Resource usage:", read_listing_start, AFTER_MARGIN},
    {"Function", read_function, WORD_START},
    {"REG:", read_resources, WORD_START},
};

static bool may_start_at(const struct reader *reader, const struct opener *opener, const char *at)
{
    if (tolower((unsigned char)*at) != tolower((unsigned char)*opener->phrase))
        return false;
    bool starts_line = at == reader->line_start || (at == reader->line_start + 1 && at[-1] == ' ');
    if (opener->place == LINE_START)
        return starts_line;
    /* Compilers say "in function f:" and "reg: 1" too, so here the case matters. */
    return opener->place != WORD_START ||
           (*at == *opener->phrase && (starts_line || !isalnum((unsigned char)at[-1])));
}

static bool read_record(struct reader *reader)
{
    const char *at = reader->cursor.at;
    for (const struct opener *each = openers; each < openers + CUDLI_COUNT_OF(openers); each++) {
        reader->record_line = reader->cursor.line;
        if (!may_start_at(reader, each, at) || !cursor_take(&reader->cursor, each->phrase))
            continue;
        if (each->read == read_function && *reader->cursor.at != ' ' && *reader->cursor.at != '\n')
            return true;
        if (each->place == AFTER_MARGIN)
            learn_margin(reader, at);
        if (each->read)
            each->read(reader);
        return true;
    }
    return false;
}

/* Unnamed figures count only in a log that names no kernel at all, as `grep Used` leaves it. */
static void remark_on_incomplete_kernels(struct reader *reader)
{
    struct log_kernel *end = reader->log->kernels + reader->log->count;
    bool has_names = false;
    for (struct log_kernel *kernel = reader->log->kernels; kernel < end; kernel++)
        has_names |= *kernel->name && (kernel->tool != LOG_CUOBJDUMP || reader->saw_listing);
    for (struct log_kernel *kernel = reader->log->kernels; kernel < end; kernel++) {
        if (kernel->state == LOG_COMPLETE && has_names && !*kernel->name) {
            remark(reader, kernel->line, "these figures belong to no kernel that the log names");
            kernel->state = LOG_DROPPED;
        }
        if (is_waiting(kernel, kernel->tool) && *kernel->name &&
            (kernel->tool != LOG_CUOBJDUMP || reader->saw_listing))
            remark(reader, kernel->line,
                   "the log has no figures for the kernel that is named here");
    }
}

bool log_read(const char *text, struct build_log *log)
{
    *log = (struct build_log){0};
    struct reader reader = {.log = log, .cursor = {.at = text, .line = 1}, .line_start = text};
    while (*reader.cursor.at && !reader.out_of_memory) {
        const char *before = reader.cursor.at;
        size_t line = reader.cursor.line;
        if (!read_record(&reader))
            reader.cursor.line += *reader.cursor.at++ == '\n';
        if (reader.cursor.line == line)
            continue;
        reader.line_start = reader.cursor.at;
        while (reader.line_start > before && reader.line_start[-1] != '\n')
            reader.line_start--;
    }
    free(reader.unmatched_name);
    if (log->count)
        remark_on_incomplete_kernels(&reader);
    log_merge_repeats(log);
    return !reader.out_of_memory;
}

void log_free(struct build_log *log)
{
    for (size_t i = 0; i < log->count; i++)
        free(log->kernels[i].name);
    free(log->kernels);
}
