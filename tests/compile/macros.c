/* The headers that an include made of macros may name. */
#include "support.h"

#include "compile/cache/macros.h"

#include <string.h>

static void note_name(struct cudli_view name, bool quoted, void *found)
{
    cudli_bytes_print(found, "%c%.*s;", quoted ? '"' : '<', (int)name.size, name.data);
}

/* `definitions` has one on each line. */
static const char *expand(const char *definitions, const char *operand, struct cudli_bytes *found)
{
    struct cudli_macros macros = {0};
    for (const char *at = definitions; *at; at += strspn(at, "\n")) {
        cudli_macros_add(&macros, (struct cudli_view){at, strcspn(at, "\n")});
        at += strcspn(at, "\n");
    }
    const char *problem = cudli_macros_expand(&macros, operand, note_name, found);
    cudli_macros_free(&macros);
    return problem;
}

#define STRING "S(x) #x\nT(x) S(x)\n"

TEST(the_name_that_the_preprocessor_makes_is_among_those_found)
{
    static const char *const cases[][3] = {
        {"A \"a.h\"", "A", "\"a.h;"},
        {"A <D/a.h> // c\nD x/y", "A /* c */", "<x/y/a.h;"},
        {"A \"a.h\"\nA \"b.h\"", "A", "\"b.h;"},
        {"A <a.h>\na b", "A", "<a.h;"},
        {STRING "N n", "S(N.h)", "\"N.h;"},
        {STRING "N n", "T( N.h )", "\"n.h;"},
        {STRING "J(a, b) a ## b\nxy z", "T(J(x, y).h)", "\"z.h;"},
        {STRING "J(a, b) a##b", "T(J(,y)J(x,)/J(J,).h)", "\"yx/J.h;"},
        {STRING "K(a, b) a##b\nJ(a, b) K(a, b)\nV 2", "T(J(J(v, V), _1).h)", "\"v2_1.h;"},
        {"P(d, ...) <d/__VA_ARGS__>", "P(x, a,b)", "<x/a,b;"},
        {"P(d, rest...) <d/rest>", "P(x,(a,b))", "<x/(a,b);"},
        {"F(x) <x.h>\nG F", "G(a)", "<a.h;"},
        {"F() <a.h>", "F ( )", "<a.h;"},
        {"A <F/a.h>\nF(x) x", "A", "<F/a.h;"},
        {"A <self/a.h>\nself self/deeper", "A", "<self/deeper/a.h;"},
        {"A <E/3d.N/a.h>\nE\nN n", "A", "</3d.N/a.h;"},
        {"A <my dir/a.h>", "A", "<my dir/a.h;"},
    };
    for (size_t i = 0; i < CUDLI_COUNT_OF(cases); i++) {
        struct cudli_bytes found = {0};
        const char *problem = expand(cases[i][0], cases[i][1], &found);
        if (problem)
            fail_msg("%s: %s", cases[i][0], problem);
        assert_contains(cudli_bytes_view(&found).data, cases[i][2]);
        cudli_bytes_free(&found);
    }
}

TEST(what_cannot_be_known_is_reported)
{
    static const char *const cases[][2] = {
        {STRING, "T(__LINE__.h)"},
        {STRING, "T(v/CUDART_VERSION)"},
        {"F(...) <a __VA_OPT__(b)>", "F(1)"},
        {"A <a b c d e f g h.h>", "A"},
        {"F(x) x x x x x x x x x x", "F(F(F(F(F(F(a))))))"},
        {"a 1\nb 1\nc 1\nd 1\ne 1\nf 1\ng 1\nh 1\ni 1\nj 1\nk 1\nl 1\nm 1",
         "<a/b/c/d/e/f/g/h/i/j/k/l/m>"},
    };
    for (size_t i = 0; i < CUDLI_COUNT_OF(cases); i++) {
        struct cudli_bytes found = {0};
        if (!expand(cases[i][0], cases[i][1], &found))
            fail_msg("no problem with: %s", cases[i][1]);
        cudli_bytes_free(&found);
    }
}

static void add_random_text(uint64_t *seed, struct cudli_bytes *text)
{
    static const char *const pieces[] = {"A",  "B",   "F",  "x",  "(",  ")",
                                         ",",  "#",   "##", " ",  "<",  ">",
                                         "\"", "...", "1",  "/*", "\\", "__VA_ARGS__"};
    for (uint64_t count = next_random(seed) % 8; count > 0; count--)
        cudli_bytes_print(text, "%s", pieces[next_random(seed) % CUDLI_COUNT_OF(pieces)]);
}

TEST(random_definitions_never_hide_a_plain_one)
{
    uint64_t seed = 8;
    unsigned followed = 0;
    for (int round = 0; round < 3000; round++) {
        struct cudli_bytes definitions = {0};
        struct cudli_bytes found = {0};
        cudli_bytes_print(&definitions, "A <plain.h>");
        for (size_t i = 0; i < 4; i++) {
            cudli_bytes_print(&definitions, "\n%s", (const char *[]){"A F(", "A ", "B ", "F(x"}[i]);
            add_random_text(&seed, &definitions);
            cudli_bytes_print(&definitions, i % 3 ? "" : ") ");
            add_random_text(&seed, &definitions);
        }
        if (!expand(definitions.data, "A", &found)) {
            assert_contains(cudli_bytes_view(&found).data, "<plain.h;");
            followed++;
        }
        cudli_bytes_free(&definitions);
        cudli_bytes_free(&found);
    }
    assert_true(followed > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_name_that_the_preprocessor_makes_is_among_those_found),
        cmocka_unit_test(what_cannot_be_known_is_reported),
        cmocka_unit_test(random_definitions_never_hide_a_plain_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
