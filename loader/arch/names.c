/* Architectures by the names that people and build tools give them. */
#include "arch.h"
#include "base/error.h"
#include "base/sized.h"
#include "tables.h"

#include <string.h>

/* clang-format off */
static const char *const brands[] = {"NVIDIA", "GeForce", "Tesla", "Jetson", "AGX", NULL};

/* Words after a card's name that leave its SMs as they are, and words that may not. */
static const char *const packagings[] = {
    "SXM2", "SXM3", "SXM4", "SXM5", "SXM6", "SXM", "PCIe", "NVL", "HBM3e", "HBM3", "HBM2e",
    "Blackwell", "Generation", "Server", "Workstation", "Edition", NULL};
static const char *const variants[] = {"Ti", "Super", "Laptop", "GPU", "Nano", "NX", NULL};
/* clang-format on */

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

static bool names_card(const char *text, const struct cudli_card_row *card, bool *variant)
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
static const struct cudli_card_row *find_card(const char *text, bool *variant)
{
    const struct cudli_card_row *found = NULL;
    for (const struct cudli_card_row *card = cudli_card_rows;
         card < cudli_card_rows + cudli_card_rows_count; card++) {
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
    const struct cudli_card_row *card = find_card(name, &variant);
    int capability = card ? card->architecture : read_capability(name, &suffix);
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
    const struct cudli_card_row *found = cudli_card_rows;
    for (const struct cudli_card_row *card = cudli_card_rows;
         card < cudli_card_rows + cudli_card_rows_count; card++)
        if (card->sm_count && card->architecture > found->architecture &&
            (card->architecture / 10 < major ||
             (card->architecture / 10 == major && card->architecture % 10 <= minor)))
            found = card;
    return found->sm_count;
}
