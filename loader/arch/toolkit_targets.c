/* Which GPU architectures each toolkit compiles for. */
#include "arch.h"

enum {
    NEWEST_KNOWN_VERSION = 13050,
    STILL = 99, /* no major version has dropped it */
};

static const struct known {
    uint16_t architecture;
    uint16_t since;
    uint16_t last_major;
} known[] = {
    {20, 3000, 8},       {21, 3020, 8},       {30, 4020, 10},      {32, 6000, 10},
    {35, 5000, 11},      {37, 6050, 11},      {50, 6000, 12},      {52, 6050, 12},
    {53, 7000, 12},      {60, 8000, 12},      {61, 8000, 12},      {62, 8000, 12},
    {70, 9000, 12},      {72, 9010, 12},      {75, 10000, STILL},  {80, 11000, STILL},
    {86, 11010, STILL},  {87, 11040, STILL},  {88, 13000, STILL},  {89, 11080, STILL},
    {90, 11080, STILL},  {100, 12080, STILL}, {101, 12080, 12},    {103, 12090, STILL},
    {107, 13040, STILL}, {110, 13000, STILL}, {120, 12080, STILL}, {121, 12090, STILL},
};

static const struct known *const known_end = known + sizeof known / sizeof *known;

int cudli_architecture_since(int architecture)
{
    for (const struct known *row = known; row < known_end; row++)
        if (row->architecture == architecture)
            return row->since;
    return 0;
}

int cudli_toolkit_target(int version, int architecture)
{
    int target = 0;
    for (const struct known *row = known; row < known_end; row++)
        if (row->architecture <= architecture && version >= row->since &&
            version / 1000 <= row->last_major)
            target = row->architecture;
    bool beyond_cudl = version > NEWEST_KNOWN_VERSION && !cudli_architecture_since(architecture);
    return target && beyond_cudl ? architecture : target;
}
