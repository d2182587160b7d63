#include "support.h"

#include <string.h>

void check_status(cudl_status got, cudl_status expected, const char *call, const char *file,
                  int line)
{
    if (got == expected)
        return;
    print_error("%s:%d: %s gave %s (%d), not %s. Last error: %s\n", file, line, call,
                cudl_status_name(got), got, cudl_status_name(expected), cudl_last_error());
    _fail(file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("%s:%d: \"%s\" does not hold \"%s\"\n", file, line, text ? text : "(NULL)", part);
    _fail(file, line);
}

void skip_because(const char *reason)
{
    print_message("# skipped: %s\n", reason);
    skip();
}

static cudl_driver_info driver(void)
{
    cudl_driver_info info = {.size = sizeof info};
    assert_ok(cudl_driver_get_info(&info));
    return info;
}

int driver_version(void)
{
    return driver().version;
}

bool driver_is_simulated(void)
{
    return driver().simulated;
}

/* SplitMix64. */
uint64_t next_random(uint64_t *seed)
{
    uint64_t mixed = *seed += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}
