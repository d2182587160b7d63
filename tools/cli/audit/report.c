/* Prints an audit's needs, as text or as JSON. */
#include "audit.h"

#include "../command.h"
#include "../json.h"

enum {
    MOST_IMAGES_LISTED = 5 /* under one heading of the text; JSON has them all */
};

enum selection {
    SETS_BOUND_WITHOUT_CUDL,
    SETS_BOUND_WITH_CUDL,
    BRIDGED_THERE,
    CARRIED_THERE,
    MISSING_THERE,
    OPTIONAL_THERE,
};

struct report {
    const struct audit *audit;
    int without_cudl;
    int with_cudl;
    int there; /* the driver of --cuda, or else the oldest one with cudl */
};

static struct report report_of(const struct audit *audit)
{
    int with_cudl = audit_oldest_driver(audit, true);
    return (struct report){audit, audit_oldest_driver(audit, false), with_cudl,
                           audit->gate ? audit->gate : with_cudl};
}

static bool is_call(enum need_kind kind)
{
    return kind == NEED_CALL || kind == NEED_RUNTIME_CALL;
}

static bool is_selected(const struct report *report, enum selection selection,
                        const struct need *need)
{
    bool absent = report->audit->gate ? need->missing : need->with_cudl.version > report->there;
    bool helped = !absent && need->without_cudl.version > report->there;
    switch (selection) {
    case SETS_BOUND_WITHOUT_CUDL:
        return need->without_cudl.version == report->without_cudl;
    case SETS_BOUND_WITH_CUDL: /* nothing in the input is to blame for cudl's own floor */
        return !need->optional && need->with_cudl.version == report->with_cudl &&
               report->with_cudl > CUDLI_OLDEST_DRIVER;
    case BRIDGED_THERE:
        return helped && is_call(need->kind);
    case CARRIED_THERE:
        return helped && need->kind == NEED_DEVICE_CODE;
    case MISSING_THERE:
        return absent && !need->optional;
    case OPTIONAL_THERE:
        break;
    }
    return absent && need->optional;
}

static bool has_need(const struct audit *audit, enum need_kind kind)
{
    for (size_t i = 0; i < audit->need_count; i++)
        if (audit->needs[i].kind == kind)
            return true;
    return false;
}

/* Calls `print` for each thing that the verdict depends on, but that the input does not show. */
static void each_note(const struct report *report, void (*print)(const char *note))
{
    const struct audit *audit = report->audit;
    const struct runtime_use *runtime = &audit->runtime;
    bool has_code = has_need(audit, NEED_DEVICE_CODE);
    if (audit->notes & NOTE_UNMARKED_DROPIN)
        print("The drop-in of cudl 1.0 leaves no trace of a program's calls. Link the program "
              "again, or audit its object files.");
    if (audit->notes & NOTE_LOOKS_UP_CALLS)
        print("Calls that the program looks up as it runs are not counted.");
    if (runtime->called && !has_need(audit, NEED_RUNTIME))
        print("The input calls the runtime library, and does not show which version. NVIDIA's "
              "needs a driver of its own major version or later.");
    if (!runtime->called && has_need(audit, NEED_RUNTIME))
        print("Calls into a static runtime leave no trace. Audit the object files to check those.");
    if (runtime->not_yet_linked)
        print("The figure with cudl holds if the objects are linked with cudl's runtime.");
    if (has_code && (runtime->nvidia_shared || runtime->nvidia_static))
        print("NVIDIA's runtime loads kernels by itself, so cudl carries them only under `cudl "
              "run`.");
}

static void json_version(const char *key, int version)
{
    if (version == AUDIT_NEVER || version == 0)
        json_string(key, NULL);
    else
        json_integer(key, version);
}

static void json_selection(const struct report *report, const char *key, enum selection selection)
{
    json_list(key);
    for (size_t i = 0; i < report->audit->need_count; i++)
        if (is_selected(report, selection, &report->audit->needs[i]))
            json_string(NULL, report->audit->needs[i].name);
    json_end();
}

static void json_bound(const struct report *report, const char *key, int version,
                       enum selection selection)
{
    if (!version) {
        json_string(key, NULL);
        return;
    }
    json_object(key);
    json_version("version", version);
    json_selection(report, "set_by", selection);
    json_end();
}

static void json_needs(const struct audit *audit, const char *key, enum need_kind kind)
{
    json_list(key);
    for (const struct need *need = audit->needs; need && need < audit->needs + audit->need_count;
         need++) {
        if (need->kind != kind)
            continue;
        json_object(NULL);
        json_string(is_call(kind) ? "symbol" : "name", need->name);
        json_version("since", need->without_cudl.version);
        json_version("with_cudl", need->with_cudl.version);
        if (kind == NEED_DEVICE_CODE) {
            json_string("since_reason", need->without_cudl.reason);
            json_string("with_cudl_reason", need->with_cudl.reason);
        }
        if (!is_call(kind))
            json_string("problem", need->why_missing);
        json_end();
    }
    json_end();
}

static void json_note(const char *note)
{
    json_string(NULL, note);
}

void audit_print_json(const struct audit *audit)
{
    struct report report = report_of(audit);
    json_object(NULL);
    json_bool("ok", audit_passes(audit));
    json_bound(&report, "with_lcuda", report.without_cudl, SETS_BOUND_WITHOUT_CUDL);
    json_bound(&report, "with_cudl", report.with_cudl, SETS_BOUND_WITH_CUDL);
    json_selection(&report, "bridged", BRIDGED_THERE);
    json_selection(&report, "carried", CARRIED_THERE);
    json_selection(&report, "missing", MISSING_THERE);
    json_selection(&report, "optional", OPTIONAL_THERE);
    json_list("unknown");
    for (size_t i = 0; name_set_at(&audit->unknown, i); i++)
        json_string(NULL, name_set_at(&audit->unknown, i));
    json_end();
    json_needs(audit, "calls", NEED_CALL);
    json_bool("uses_runtime", audit->runtime.called || has_need(audit, NEED_RUNTIME));
    json_needs(audit, "runtime_calls", NEED_RUNTIME_CALL);
    json_needs(audit, "runtimes", NEED_RUNTIME);
    json_needs(audit, "device_code", NEED_DEVICE_CODE);
    json_list("notes");
    each_note(&report, json_note);
    json_end();
    json_end();
}

/* Names come from the audited files, so they must not reach a terminal as escape codes. */
static void print_plain(const char *text)
{
    for (; *text; text++)
        putchar((unsigned char)*text < ' ' ? '?' : *text);
}

static void print_need(const struct need *need, enum selection selection)
{
    bool absent = selection == MISSING_THERE || selection == OPTIONAL_THERE;
    const char *reason = selection == SETS_BOUND_WITHOUT_CUDL ? need->without_cudl.reason
                         : selection == SETS_BOUND_WITH_CUDL  ? need->with_cudl.reason
                         : absent                             ? need->why_missing
                                                              : NULL;
    fputs("  ", stdout);
    print_plain(need->name);
    if (absent && need->with_cudl.version != AUDIT_NEVER)
        printf(" needs CUDA %d.%d", CUDLI_VERSION_PARTS(need->with_cudl.version));
    if (reason) {
        fputs("\n    ", stdout);
        print_plain(reason);
    }
    putchar('\n');
}

/* The heading shows only if some need is selected. */
static void print_selection(const struct report *report, const char *heading,
                            enum selection selection)
{
    size_t images = 0;
    for (size_t i = 0; i < report->audit->need_count; i++) {
        const struct need *need = &report->audit->needs[i];
        if (!is_selected(report, selection, need) ||
            (need->kind == NEED_DEVICE_CODE && ++images > MOST_IMAGES_LISTED))
            continue;
        fputs(heading, stdout);
        print_need(need, selection);
        heading = "";
    }
    if (images > MOST_IMAGES_LISTED)
        printf("  and %zu more images, which --json lists\n", images - MOST_IMAGES_LISTED);
}

static void print_bound(const struct report *report, const char *heading, int version,
                        enum selection selection)
{
    if (version == AUDIT_NEVER)
        printf("%snone\n", heading);
    else
        printf("%sCUDA %d.%d\n", heading, CUDLI_VERSION_PARTS(version));
    print_selection(report, "", selection);
}

static const char *verdict_of(const struct report *report)
{
    static const char *const failures[] = {
        [NEED_CALL] = "calls are missing",
        [NEED_RUNTIME_CALL] = "calls are missing",
        [NEED_RUNTIME] = "the runtime library does not start",
        [NEED_DEVICE_CODE] = "device code does not load",
        [NEED_GPU] = "the driver does not know the GPU",
    };
    const struct audit *audit = report->audit;
    if (audit_passes(audit))
        return has_need(audit, NEED_DEVICE_CODE) ? "every call is served, and all device code loads"
                                                 : "every call is served";
    for (size_t i = audit->need_count; i-- > 0;)
        if (is_selected(report, MISSING_THERE, &audit->needs[i]))
            return failures[audit->needs[i].kind];
    return "some calls are unknown";
}

static void print_unknown(const struct audit *audit, const char *heading, bool unvouched)
{
    const char *name;
    for (size_t i = 0; (name = name_set_at(&audit->unknown, i)); i++) {
        if (name_set_has(&audit->unvouched, cudli_view_of(name)) != unvouched)
            continue;
        printf("%s  ", heading);
        print_plain(name);
        putchar('\n');
        heading = "";
    }
}

static void print_note(const char *note)
{
    printf("Note: %s\n", note);
}

void audit_print_text(const struct audit *audit)
{
    struct report report = report_of(audit);
    if (audit_saw_nothing(audit)) {
        puts("The input has no CUDA driver symbol and no device code.");
        each_note(&report, print_note);
        return;
    }
    if (audit->need_count) {
        print_bound(&report, "Oldest driver with -lcuda: ", report.without_cudl,
                    SETS_BOUND_WITHOUT_CUDL);
        print_bound(&report, "Oldest driver with cudl:   ", report.with_cudl, SETS_BOUND_WITH_CUDL);
    }
    if (audit->gate)
        printf("On CUDA %d.%d with cudl:    %s%s%s\n", CUDLI_VERSION_PARTS(audit->gate),
               cli_style(audit_passes(audit) ? CLI_GOOD : CLI_BAD), verdict_of(&report),
               cli_style(CLI_PLAIN));
    print_selection(&report, "", MISSING_THERE);
    print_unknown(audit,
                  "Unknown to cudl, so no driver is known to serve them (give --optional for "
                  "another library's):\n",
                  true);
    print_unknown(audit, "Unknown to cudl, and not counted:\n", false);
    print_selection(&report, "Missing there, but optional:\n", OPTIONAL_THERE);
    print_selection(&report,
                    "Bridged there, so arguments that only newer drivers take are refused:\n",
                    BRIDGED_THERE);
    print_selection(&report, "Carried there as PTX, which the driver compiles on first use:\n",
                    CARRIED_THERE);
    each_note(&report, print_note);
}
