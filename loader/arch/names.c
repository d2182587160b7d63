/* Architectures by the names that people and build tools give them. */
#include "arch.h"
#include "base/error.h"
#include "base/sized.h"
#include "tables.h"

#include <string.h>

/* clang-format off */
/* Words that may come before a card's name. */
static const char *const brands[] = {
    "NVIDIA", "GeForce", "Tesla", "Quadro", "GRID", "Jetson", "AGX", "HGX", "\xc2\xae", "\xe2\x84\xa2",
    NULL};

/* Words in or after a name that say nothing about the SMs. A longer word precedes its prefix. */
static const char *const fillers[] = {
    "SXM2", "SXM3", "SXM4", "SXM5", "SXM6", "SXM", "PCIe", "NVL72", "NVL", "DGXS", "FHHL", "SFF",
    "HBM3e", "HBM3", "HBM2e", "HBM2", "3e", "AC", "LS", "v2", "LHR", "Active", "Blackwell",
    "Generation", "Server", "Workstation", "Founders", "Edition", "with", "Design", "GPU",
    "Tensor Core", "nvgpu", NULL};

/* Words that keep the architecture but change the SMs, unless the table lists the whole name. */
static const char *const variants[] = {
    "Ti", "Super", "Laptop", "Mobile", "Max-Q", "Max Q", "Embedded", "Nano", "NX", NULL};
/* clang-format on */

static const char gaps[] = " \t\r\n-_()";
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

/* Steps over any gap, and then over the first `length` letters of `word` in any letter case. */
static bool take_word(const char **text, const char *word, size_t length)
{
    const char *at = *text + strspn(*text, gaps);
    for (size_t i = 0; i < length; i++)
        if (lower(*at++) != lower(word[i]))
            return false;
    *text = at;
    return true;
}

static bool take(const char **text, const char *word)
{
    return take_word(text, word, strlen(word));
}

static bool take_any(const char **text, const char *const *choices)
{
    while (*choices && !take(text, *choices))
        choices++;
    return *choices != NULL;
}

/* Steps over a gap and a number. The gap keeps "A1080GB" from being an A10. */
static bool take_spaced_number(const char **text)
{
    const char *number = *text + strspn(*text, gaps);
    if (number == *text || !strspn(number, digits))
        return false;
    *text = number + strspn(number, digits);
    return true;
}

/* A filler word, or a memory size such as "80GB" or "144G". */
static bool take_filler(const char **text)
{
    const char *at = *text;
    if (!take_spaced_number(&at) || !(take(&at, "GB") || take(&at, "GiB") || take(&at, "G")))
        return take_any(text, fillers);
    *text = at;
    return true;
}

/* A part of a card: a MIG slice such as "MIG 1g.5gb", or a virtual GPU's profile such as "-8Q". */
static bool take_partition(const char **text)
{
    static const char *const profile_kinds[] = {"Q", "C", "B", "A", NULL};
    const char *at = *text;
    bool says_mig = take(&at, "MIG");
    const char *slice = at + strspn(at, gaps);
    size_t count = strspn(slice, digits);
    if (count && (lower(slice[count]) == 'g' || lower(slice[count]) == 'c') &&
        slice[count + 1] == '.') {
        *text = slice + strcspn(slice, " \t\r\n");
        return true;
    }
    while (!says_mig && take_spaced_number(&at))
        ;
    if (!says_mig && (at == *text || !take_any(&at, profile_kinds) || !at_end(at)))
        return false;
    *text = at;
    return true;
}

/* Steps over the words of `name`. Fillers may lie between them, as in "H100 80GB PCIe". */
static bool take_name(const char **text, const char *name)
{
    const char *at = *text;
    for (const char *word = name; *word; word += strspn(word, " -")) {
        size_t length = strcspn(word, " -");
        while (!take_word(&at, word, length))
            if (word == name || !take_filler(&at))
                return false;
        word += length;
    }
    *text = at;
    return true;
}

/* What people call an "RTX 4090" or an "RTX A6000" for short. Otherwise the whole name. */
static const char *short_name(const char *name)
{
    const size_t line = strlen("RTX ");
    bool has_line = strncmp(name + 1, "TX ", line - 1) == 0;
    return has_line && name[line] != 'T' && strlen(name + line) > 3 ? name + line : name;
}

enum match {
    NO_MATCH,
    VARIANT_OF_CARD,
    SAME_CARD,
};

static enum match match_card(const char *text, const char *name)
{
    while (!take_name(&text, name) && !take_name(&text, short_name(name)))
        if (!take_any(&text, brands))
            return NO_MATCH;
    enum match match = SAME_CARD;
    while (text[strspn(text, gaps)]) {
        if (take_any(&text, variants) || take_partition(&text))
            match = VARIANT_OF_CARD;
        else if (!take_filler(&text))
            return NO_MATCH;
    }
    return match;
}

/* Among equal matches the longest name wins, since "H100 PCIe" has fewer SMs than "H100". */
static const struct cudli_card_row *find_card(const char *text, enum match *best)
{
    const struct cudli_card_row *found = NULL;
    *best = NO_MATCH;
    for (size_t i = 0; i < cudli_card_rows_count; i++) {
        const struct cudli_card_row *card = &cudli_card_rows[i];
        enum match match = match_card(text, card->name);
        if (match > *best ||
            (found && match == *best && strlen(card->name) > strlen(found->name))) {
            found = card;
            *best = match;
        }
    }
    return found;
}

/* Reads "8.6", "sm_86" and the like. Returns 86, or 0 if the text is no capability. */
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
    enum match match;
    const struct cudli_card_row *card = find_card(name, &match);
    int capability = card ? card->architecture : read_capability(name, &suffix);
    if (capability == 0)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: \"%s\" names no architecture. Give one such as 9.0, sm_90 or H100.",
                          __func__, text);
    cudl_architecture own = {.size = sizeof own};
    CUDLI_RETURN_ON_ERROR(cudl_architecture_get(capability / 10, capability % 10, &own));
    own.suffix = suffix;
    if (card && match == SAME_CARD) {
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
