/* Architectures by the names that people and build tools give them. */
#include "arch.h"
#include "base/error.h"
#include "base/sized.h"

#include <string.h>

struct card {
    const char *name;
    int capability; /* 86 for 8.6 */
    int sm_count;   /* 0 where it varies or is unknown */
};

/* The best-known card of a capability comes first. */
/* clang-format off */
static const struct card cards[] = {
    {"K40", 35, 15}, {"K20", 35, 13}, {"K80", 37, 13},
    {"M40", 52, 24}, {"M60", 52, 16}, {"GTX 970", 52, 13}, {"GTX 980", 52, 16},
    {"Jetson Nano", 53, 1}, {"TX1", 53, 2}, {"TX2", 62, 2},
    {"P100", 60, 56}, {"P40", 61, 30}, {"P4", 61, 20}, {"GTX 1050", 61, 0}, {"GTX 1060", 61, 0},
    {"GTX 1070", 61, 15}, {"GTX 1080", 61, 20}, {"GTX 1080 Ti", 61, 28},
    {"V100", 70, 80}, {"V100S", 70, 80}, {"Titan V", 70, 80}, {"Xavier", 72, 0},
    {"T4", 75, 40}, {"GTX 1650", 75, 0}, {"GTX 1660", 75, 22}, {"RTX 2060", 75, 0},
    {"RTX 2070", 75, 36}, {"RTX 2080", 75, 46}, {"RTX 2080 Ti", 75, 68}, {"Titan RTX", 75, 72},
    {"A100", 80, 108}, {"A800", 80, 108}, {"A30", 80, 56},
    {"A10", 86, 72}, {"A10G", 86, 80}, {"A40", 86, 84}, {"A2", 86, 10}, {"A16", 86, 10},
    {"RTX 3050", 86, 0}, {"RTX 3060", 86, 28}, {"RTX 3070", 86, 46}, {"RTX 3080", 86, 0},
    {"RTX 3090", 86, 82}, {"RTX A4000", 86, 48}, {"RTX A5000", 86, 64}, {"RTX A6000", 86, 84},
    {"Orin", 87, 0},
    {"L40S", 89, 142}, {"L40", 89, 142}, {"L4", 89, 58}, {"L20", 89, 92}, {"RTX 4060", 89, 24},
    {"RTX 4070", 89, 46}, {"RTX 4080", 89, 76}, {"RTX 4090", 89, 128}, {"RTX 6000 Ada", 89, 142},
    {"H100", 90, 132}, {"H100 PCIe", 90, 114}, {"H200", 90, 132}, {"GH200", 90, 132},
    {"H800", 90, 0}, {"H20", 90, 78},
    {"B200", 100, 148}, {"B100", 100, 0}, {"GB200", 100, 0}, {"B300", 103, 0}, {"GB300", 103, 0},
    {"VR200", 107, 0}, {"Thor", 110, 0},
    {"RTX 5090", 120, 170}, {"RTX 5080", 120, 84}, {"RTX 5070", 120, 48}, {"RTX 5060", 120, 30},
    {"RTX PRO 6000", 120, 188}, {"GB10", 121, 48}, {"DGX Spark", 121, 48},
};

static const char *const brands[] = {"NVIDIA", "GeForce", "Tesla", "Jetson", "AGX", NULL};

/* Words after a card's name that leave its SMs as they are, and words that may not. */
static const char *const packagings[] = {
    "SXM2", "SXM3", "SXM4", "SXM5", "SXM6", "SXM", "PCIe", "NVL", "HBM3e", "HBM3", "HBM2e",
    "Blackwell", "Generation", "Server", "Workstation", "Edition", NULL};
static const char *const variants[] = {"Ti", "Super", "Laptop", "GPU", "Nano", "NX", NULL};
/* clang-format on */

enum {
    CARD_COUNT = sizeof cards / sizeof *cards
};

static const char gaps[] = " \t\r\n-_";
static const char digits[] = "0123456789";

/* Not tolower(), which a Turkish locale would change. */
static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool at_end(const char *text)
{
    return text[strspn(text, " \t\r\n")] == '\0';
}

/* Steps over `words` in any letter case, however they are spaced. */
static bool take(const char **text, const char *words)
{
    const char *at = *text;
    for (bool starts_word = true; *words; words++) {
        if (starts_word)
            at += strspn(at, gaps);
        starts_word = *words == ' ';
        if (!starts_word && lower(*at++) != lower(*words))
            return false;
    }
    *text = at;
    return true;
}

static bool take_any(const char **text, const char *const *choices)
{
    while (*choices && !take(text, *choices))
        choices++;
    return *choices != NULL;
}

static bool take_memory_size(const char **text)
{
    const char *number = *text + strspn(*text, gaps);
    const char *unit = number + strspn(number, digits);
    if (number == *text || unit == number || !take(&unit, "GB"))
        return false;
    *text = unit;
    return true;
}

static bool names_card(const char *text, const struct card *card, bool *variant)
{
    /* "4090" and "A6000" are how people say it. */
    bool has_line = strncmp(card->name + 1, "TX ", 3) == 0 && strlen(card->name + 4) > 3;
    while (!take(&text, card->name) && !(has_line && take(&text, card->name + 4)))
        if (!take_any(&text, brands))
            return false;
    *variant = false;
    while (!at_end(text)) {
        if (take_any(&text, variants))
            *variant = true;
        else if (!take_any(&text, packagings) && !take_memory_size(&text))
            return false;
    }
    return true;
}

/* The longest name wins, since "H100 PCIe" is not an H100 in another package. */
static const struct card *find_card(const char *text, bool *variant)
{
    const struct card *found = NULL;
    for (const struct card *card = cards; card < cards + CARD_COUNT; card++) {
        bool varies;
        if ((!found || strlen(card->name) > strlen(found->name)) &&
            names_card(text, card, &varies)) {
            found = card;
            *variant = varies;
        }
    }
    return found;
}

/* Gives 86 for 8.6, or 0. */
static int read_capability(const char *text, int *suffix)
{
    static const char *const prefixes[] = {"sm", "compute", "lto", NULL};
    static const char *const endings[] = {"+PTX", "real", "virtual", NULL};
    bool prefixed = take_any(&text, prefixes);
    text += strspn(text, prefixed ? gaps : " \t\r\n");
    size_t length = strspn(text, digits);
    if (length == 0 || length > 3 || *text == '0')
        return 0;
    int number = 0;
    for (size_t i = 0; i < length; i++)
        number = number * 10 + (*text++ - '0');
    if (length < 3 && text[0] == '.' && strspn(text + 1, digits) == 1) {
        number = number * 10 + (text[1] - '0');
        text += 2;
    } else if (length == 1 && !prefixed) {
        number *= 10;
    }
    if (lower(*text) == 'a' || lower(*text) == 'f')
        *suffix = lower(*text++);
    take_any(&text, endings);
    return at_end(text) && number >= 10 ? number : 0;
}

cudl_status cudl_architecture_parse(const char *text, cudl_architecture *architecture)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(architecture, "cudl_architecture"));
    if (!text)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the name is NULL.", __func__);
    const char *name = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
    int suffix = 0;
    bool variant = false;
    const struct card *card = find_card(name, &variant);
    int capability = card ? card->capability : read_capability(name, &suffix);
    if (capability == 0)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: \"%s\" names no architecture. Give one such as 9.0, sm_90 or H100.",
                          __func__, text);
    cudl_architecture own = {.size = sizeof own};
    CUDLI_RETURN_ON_ERROR(cudl_architecture_get(capability / 10, capability % 10, &own));
    own.suffix = suffix;
    if (card && !variant) {
        own.card = card->name;
        own.sm_count = card->sm_count;
    }
    cudli_sized_write(architecture, &own, sizeof own);
    return CUDL_SUCCESS;
}

int cudli_architecture_typical_sm_count(int major, int minor)
{
    const struct card *found = cards;
    for (const struct card *card = cards; card < cards + CARD_COUNT; card++)
        if (card->sm_count && card->capability > found->capability &&
            (card->capability / 10 < major ||
             (card->capability / 10 == major && card->capability % 10 <= minor)))
            found = card;
    return found->sm_count;
}
