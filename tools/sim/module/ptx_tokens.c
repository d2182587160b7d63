#include "ptx_tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_blanks(const char *text, int *line)
{
    for (bool in_comment = false; *text; text++) {
        if (!in_comment && text[0] == '/' && text[1] == '/')
            text += strcspn(text, "\n") - 1;
        else if (strncmp(text, in_comment ? "*/" : "/*", 2) == 0) {
            in_comment = !in_comment;
            text++;
        } else if (!in_comment && !isspace((unsigned char)*text))
            break;
        *line += *text == '\n';
    }
    return text;
}

/* An instruction keeps its suffixes, while directives that touch, as in .ptr.global, come apart. */
static size_t word_length(const char *text)
{
    size_t length = 1;
    for (;; length++) {
        char next = text[length];
        if (next == ':' && text[length + 1] == ':')
            length++;
        else if (!isalnum((unsigned char)next) && next != '_' && next != '$' &&
                 (next != '.' || *text == '.'))
            return length;
    }
}

void sim_token_next(struct sim_token *token)
{
    const char *text = token->text = skip_blanks(token->text + token->length, &token->line);
    token->length = *text != '\0';
    if (*text == '"') {
        token->length += strcspn(text + 1, "\"\n");
        token->length += text[token->length] == '"';
    } else if (*text && (isalnum((unsigned char)*text) || strchr("._$%-", *text)))
        token->length = word_length(text);
}

bool sim_token_is(const struct sim_token *token, const char *word)
{
    return strlen(word) == token->length && memcmp(token->text, word, token->length) == 0;
}

bool sim_token_take(struct sim_token *token, const char *word)
{
    bool found = sim_token_is(token, word);
    if (found)
        sim_token_next(token);
    return found;
}

uint64_t sim_token_number(struct sim_token *token)
{
    if (!isdigit((unsigned char)*token->text))
        return 0;
    uint64_t number = strtoull(token->text, NULL, 0);
    sim_token_next(token);
    return number;
}

void sim_token_skip_line(struct sim_token *token)
{
    for (int line = token->line; token->length && token->line == line;)
        sim_token_next(token);
}

bool sim_token_is_instruction(const struct sim_token *token)
{
    static const char known[] =
        " abs activemask add addc alloca and applypriority atom bar barrier bfe bfi bfind bmsk bra "
        "brev brkpt brx call clmad clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt "
        "cvta discard div dp2a dp4a elect ex2 exit fabric fence fma fns getctarank griddepcontrol "
        "isspacep istypep ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max mbarrier membar "
        "min mma mov movmatrix mul mul24 multimem nanosleep neg not or pmevent popc prefetch "
        "prefetchu prmt rcp red redux rem ret rsqrt sad selp set setmaxnreg setp shf shfl shl shr "
        "sin slct sqrt st stackrestore stacksave stmatrix sub subc suld suq sured sust szext tanh "
        "tcgen05 tensormap testp tex tld4 trap txq vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 "
        "vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vote vset vset2 vset4 vshl vshr vsub "
        "vsub2 vsub4 wgmma wmma xor ";
    char word[32] = " ";
    const char *dot = memchr(token->text, '.', token->length);
    size_t length = dot ? (size_t)(dot - token->text) : token->length;
    if (length > sizeof word - 3)
        return false;
    memcpy(word + 1, token->text, length);
    word[length + 1] = ' ';
    return strstr(known, word) != NULL;
}

size_t sim_token_type_size(const struct sim_token *token)
{
    if (sim_token_is(token, ".texref") || sim_token_is(token, ".surfref") ||
        sim_token_is(token, ".samplerref"))
        return 8;
    if (token->length < 3 || token->text[0] != '.' || !strchr("bsuf", token->text[1]))
        return 0;
    char *end;
    size_t bits = strtoul(token->text + 2, &end, 10);
    return bits <= 128 ? bits / 8 * (*end == 'x' ? 2 : 1) : 0;
}
