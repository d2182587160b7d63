/* Saying why a toolkit lost, and what to install when all of them did. */
#include "discovery.h"

#include "base/error.h"
#include "base/settings.h"

#include <stdarg.h>

/* Text that is cut short when it outgrows its room. */
struct text {
    char *bytes;
    size_t size;
};

CUDLI_PRINTF(2) static void say(struct text text, const char *format, ...)
{
    size_t length = strlen(text.bytes);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.bytes + length, text.size - length, format, arguments);
    va_end(arguments);
}

/* Lists `parts`, each with the reason why `set` (of `version`, or NULL) left it out. */
static void say_parts(struct text text, unsigned parts, const cudl_toolkit *set, int version)
{
    for (enum cudli_part part = 0; part < CUDLI_PART_COUNT; part++) {
        if (!(parts & 1U << part))
            continue;
        parts &= ~(1U << part);
        bool builtins = set && part == CUDLI_NVRTC && set->lacks_builtins;
        say(text, "%s", cudli_part_title(builtins ? CUDLI_BUILTINS : part));
        if (set && !builtins && set->versions[part])
            say(text, " for CUDA %d.%d (the one there is %d.%d)", CUDLI_VERSION_PARTS(version),
                CUDLI_VERSION_PARTS(set->versions[part]));
        if (parts)
            say(text, parts & (parts - 1) ? ", " : " and ");
    }
}

void cudli_verdict_describe(const struct cudli_toolkit_verdict *verdict,
                            const cudl_toolkit_options *options, char detail[CUDLI_DETAIL_SIZE])
{
    const struct text text = {detail, CUDLI_DETAIL_SIZE};
    const cudl_toolkit *set = verdict->set;
    int architecture = options->architecture;
    int target = cudli_toolkit_target(set->version, architecture);
    int version = cudli_set_newest_version(set, options->required);
    int driver = options->driver_version;
    detail[0] = '\0';
    switch (verdict->outcome) {
    case CUDL_TOOLKIT_CHOSEN:
    case CUDL_TOOLKIT_OUTRANKED:
        say(text, verdict->outcome == CUDL_TOOLKIT_CHOSEN ? "is chosen" : "is outranked");
        if (!options->required && !(set->parts & CUDL_TOOLKIT_NVRTC))
            say(text, ", and has no NVRTC");
        else if (target && target != architecture)
            say(text, ", and serves sm_%d only through PTX for sm_%d", architecture, target);
        else if (verdict->outcome == CUDL_TOOLKIT_OUTRANKED)
            say(text, " by one that comes earlier");
        break;
    case CUDL_TOOLKIT_ABSENT:
        say(text, "holds no toolkit");
        break;
    case CUDL_TOOLKIT_INCOMPLETE:
        say(text, "lacks ");
        say_parts(text, options->required ? options->required & ~set->parts : CUDL_TOOLKIT_NVRTC,
                  set, version);
        break;
    case CUDL_TOOLKIT_TOO_NEW_FOR_DRIVER:
        say(text, "is CUDA %d.%d, %s too new for a CUDA %d.%d driver", CUDLI_VERSION_PARTS(version),
            version / 1000 == driver / 1000 ? "whose PTX is" : "which is",
            CUDLI_VERSION_PARTS(driver));
        break;
    case CUDL_TOOLKIT_TOO_NEW_FOR_GPU:
        say(text, "is CUDA %d.%d, which no longer supports sm_%d",
            CUDLI_VERSION_PARTS(set->version), architecture);
        break;
    case CUDL_TOOLKIT_TOO_OLD_FOR_GPU:
        say(text, "is CUDA %d.%d, which is too old for sm_%d", CUDLI_VERSION_PARTS(set->version),
            architecture);
        if (cudli_architecture_since(architecture))
            say(text, " (that needs %d.%d)",
                CUDLI_VERSION_PARTS(cudli_architecture_since(architecture)));
        break;
    case CUDL_TOOLKIT_DUPLICATE:
        say(text, "was met earlier in the search");
        break;
    }
}

/* The newest major version that would suit, or 0. */
static int suitable_major(const cudl_toolkit_options *options)
{
    int driver = options->driver_version;
    int architecture = options->architecture;
    bool known = cudli_architecture_since(architecture) != 0;
    for (int major = CUDLI_NEWEST_TOOLKIT_MAJOR; major >= CUDLI_OLDEST_TOOLKIT_MAJOR; major--) {
        int version = major * 1000 + 990;
        if (options->flags & CUDL_TOOLKIT_NEED_PTX && driver / 1000 == major)
            version = driver;
        int target = cudli_toolkit_target(version, architecture);
        if ((!driver || major <= driver / 1000) &&
            (known ? target == architecture : target || !architecture) &&
            (major >= 12 || !(options->required & CUDL_TOOLKIT_NVJITLINK)))
            return major;
    }
    return 0;
}

static void say_wheels(struct text text, int major, const cudl_toolkit_options *options)
{
    char command[384] = "";
    unsigned parts = options->required ? options->required : CUDL_TOOLKIT_NVRTC;
    int driver = options->driver_version;
    for (enum cudli_part part = 0; part < CUDLI_PART_COUNT; part++) {
        char wheel[64];
        if (!(parts & 1U << part))
            continue;
        if (!cudli_part_wheel(part, major, wheel, sizeof wheel))
            return;
        if (strstr(command, wheel))
            continue;
        const struct text line = {command, sizeof command};
        if (options->flags & CUDL_TOOLKIT_NEED_PTX && driver / 1000 == major)
            say(line, " \"%s==%d.%d.*\"", wheel, CUDLI_VERSION_PARTS(driver));
        else
            say(line, " %s", wheel);
    }
    say(text, " (such as with `pip install%s`)", command);
}

static void say_way_out(struct text text, const cudl_toolkit_options *options, bool driver_too_old)
{
    int major = suitable_major(options);
    int driver = options->driver_version;
    int since = cudli_architecture_since(options->architecture);
    if (!major) {
        cudl_toolkit_options any_driver = *options;
        any_driver.driver_version = 0;
        major = suitable_major(&any_driver);
        if (major)
            say(text, " Update the NVIDIA driver, and use a CUDA %d toolkit.", major);
        else
            say(text, " No toolkit from CUDA 11 on can do that for sm_%d.", options->architecture);
        return;
    }
    say(text, driver_too_old ? " Update the NVIDIA driver, or install" : " Install");
    say(text, " a CUDA %d toolkit", major);
    if (options->flags & CUDL_TOOLKIT_NEED_PTX && driver / 1000 == major)
        say(text, " no newer than %d.%d", CUDLI_VERSION_PARTS(driver));
    else if (since > major * 1000)
        say(text, " from %d.%d on", CUDLI_VERSION_PARTS(since));
    else if (!since && options->architecture && options->flags & CUDL_TOOLKIT_NEED_CUBIN)
        say(text, ", or a later one, that knows sm_%d", options->architecture);
    say_wheels(text, major, options);
    say(text, options->root ? ", and give its folder as the root."
                            : ". If it lies in an unusual place, set CUDA_PATH to that.");
}

static bool is_mismatch(cudl_toolkit_outcome outcome)
{
    return outcome == CUDL_TOOLKIT_TOO_NEW_FOR_DRIVER || outcome == CUDL_TOOLKIT_TOO_NEW_FOR_GPU ||
           outcome == CUDL_TOOLKIT_TOO_OLD_FOR_GPU;
}

static void say_verdict(struct text text, const struct cudli_toolkit_verdict *verdict,
                        const cudl_toolkit_options *options)
{
    char detail[CUDLI_DETAIL_SIZE];
    cudli_verdict_describe(verdict, options, detail);
    say(text, "%s (%s) %s.", verdict->set->root, verdict->set->origin, detail);
}

static void say_others(struct text text, const struct cudli_toolkit_verdict *verdicts,
                       const struct cudli_toolkit_verdict *told,
                       const cudl_toolkit_options *options)
{
    for (const struct cudli_toolkit_verdict *each = verdicts; each; each = each->next) {
        if (each != told &&
            (is_mismatch(each->outcome) || each->outcome == CUDL_TOOLKIT_INCOMPLETE)) {
            say(text, " ");
            say_verdict(text, each, options);
        }
    }
    bool any = false;
    for (const struct cudli_toolkit_verdict *each = verdicts; each; each = each->next) {
        if (each->outcome == CUDL_TOOLKIT_ABSENT) {
            say(text, "%s%s (%s)", any ? ", " : " There is none in ", each->set->root,
                each->set->origin);
            any = true;
        }
    }
    if (any)
        say(text, ".");
}

cudl_status cudli_fail_no_toolkit(const char *caller, const struct cudli_toolkit_verdict *verdicts,
                                  const cudl_toolkit_options *options)
{
    /* Longer than a message, so that cudli_fail() is the one to cut it, between characters. */
    char message[CUDLI_MESSAGE_SIZE + 8] = "";
    const struct text text = {message, sizeof message};
    const struct cudli_toolkit_verdict *mismatch = verdicts;
    while (mismatch && !is_mismatch(mismatch->outcome))
        mismatch = mismatch->next;

    if (mismatch) {
        say(text, "the toolkit in ");
        say_verdict(text, mismatch, options);
    } else {
        say(text, "found no CUDA toolkit%s", options->required ? " with " : "");
        say_parts(text, options->required, NULL, 0);
        say(text, ".");
    }
    say_way_out(text, options, mismatch && mismatch->outcome == CUDL_TOOLKIT_TOO_NEW_FOR_DRIVER);
    say_others(text, verdicts, mismatch, options);
    return cudli_fail(mismatch ? CUDL_ERROR_VERSION_MISMATCH : CUDL_ERROR_NO_TOOLKIT, "%s: %s",
                      caller, message);
}
