/* The scanner of includes must never miss one. */
#include "support.h"

#include "compile/cache/includes.h"

#include <string.h>

static void note_include(const struct cudli_include *include, void *user)
{
    cudli_bytes_print(user, "%s%c%.*s", include->tested ? "?" : "", include->quoted ? '"' : '<',
                      (int)include->name.size, include->name.data);
}

static void ignore_macro(__attribute__((unused)) struct cudli_view name,
                         __attribute__((unused)) void *user)
{
}

static const char *scan(const char *text, struct cudli_bytes *found)
{
    struct cudli_bytes copy = {0};
    cudli_bytes_add(&copy, cudli_view_of(text));
    const char *problem = cudli_includes_scan(
        &copy, &(struct cudli_include_visitor){note_include, ignore_macro, found, true,
                                               &(struct cudli_pastes){0}});
    cudli_bytes_free(&copy);
    return problem;
}

TEST(every_spelling_of_an_include_is_found)
{
    static const char *const cases[][2] = {
        {"#include <a>\n#include \"b\"", "<a\"b"},
        {"\357\273\277#include<a>", "<a"},
        {" /* c */ # /* d\n */ include /**/ <a>", "<a"},
        {"#inc\\\nlude <a\\\r\nb>", "<ab"},
        {"%:include <a>", "<a"},
        {"#include_next <a>", "<a"},
        {"#if 0\n#include <a>\n#endif", "<a"},
        {"// x\r\n#include <a>", "<a"},
        {"#include <a/*b>\n#include <c>\n*/", "<a/*b<c"},
        {"/*/ #include <a> */#include <b>\n/*", "<b"},
        {"#ifndef __CUDACC_RTC__\n#if A\n#else\n#include X\n#endif\n#include <a>\n#else\n#include "
         "<b>\n#endif",
         "<b"},
        {"#if !defined(__CUDACC_RTC__) // c\n#include <a>\n#endif\n#include <b>", "<b"},
        {"#if !defined(__CUDACC_RTC__) /**/ || A\n#include <a>\n#endif", "<a"},
        {"#if !_CCCL_COMPILER(NVRTC)\n#include <a>\n#endif\n#include <b>", "<b"},
        {"#ifndef __CUDACC_RTC__X\n#include <a>\n#endif", "<a"},
        {"#include <a//b>", "<a//b"},
        {"#include NAME // c\n#include STRING(a.h)", "<NAME <STRING(a.h)"},
        {"#if __has_include(F(\")\")) && B", "?<F(\")\")"},
        {"char *s = \"/*\";\n#include <a>\n// */", "<a"},
        {"char *s = \"\\\"/*\";\n#include <a>\n// */", "<a"},
        {"char c = '\"', *s = \"/*\";\n#include <a>\n// */", "<a"},
        {"int i = 1'0; char *s = \"'/*\";\n#include <a>\n// */", "<a"},
        {"auto s = R\"x(\" )\" /* )x\";\n#include <a>\n// */", "<a"},
        {"#error don't\n#include <a>", "<a"},
        {"#define S(include) #include\n#include <a>", "<a"},
        {"#if __has_include(<a>) && __has_include_next (\"b\")", "?<a?\"b"},
        {"#define MY_HAS_INCLUDE(x) __has_include(x)\n#if MY_HAS_INCLUDE(<a>)", "?<a"},
        {"#define FOUND __has_include(<a>)", "?<a"},
        {"#if defined(__has_include)\n#ifdef __has_include", ""},
        {"// #include <a>\n/* __TIME__\n#include B */ \"__DATE__\"", ""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct cudli_bytes found = {0};
        const char *problem = scan(cases[i][0], &found);
        if (problem)
            fail_msg("%s: %s", cases[i][0], problem);
        assert_string_equal(cudli_bytes_view(&found).data, cases[i][1]);
        cudli_bytes_free(&found);
    }
}

TEST(what_cannot_be_followed_raises_a_problem)
{
    static const char *const cases[] = {
        "#define HAS(x) __has_include(x)",
        "#define HAS __has_include",
        "#define MY_HAS_INCLUDE(x) __has_include(<d/x>)",
        "#define MY_HAS_INCLUDE(x) __has_include(x##_h)",
        "#define MY_HAS_INCLUDE(x) __has_include(NAME)",
        "#define FOUND __has_include(\"a\")",
        "// x\r/*\n#include <a>\n/**/",
        "#embed \"a\"",
        "#if __has_embed(\"a\")",
        "#import <a>",
        "#undef __CUDACC_RTC__",
        "#ifndef __CUDACC_RTC__",
        "?\?=include <a>",
        "char *s = __DATE__;",
        "#define NOW __TI\\\nME__",
        "f(__TIMESTAMP__)",
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct cudli_bytes found = {0};
        if (!scan(cases[i], &found))
            fail_msg("no problem about: %s", cases[i]);
        cudli_bytes_free(&found);
    }
}

/* With no block comment, raw string or splice to hide it, no line can hide the next one. */
TEST(random_text_never_hides_the_next_line)
{
    static const char *const pieces[] = {
        "#",       "include", "define", "<", ">", "\"", "'",  "\\ ",
        "//",      "(",       ")",      "1", "x", " ",  "\n", "__has_include",
        "defined", "%:",      "\xff",
    };
    uint64_t seed = 6;
    unsigned followed = 0;
    for (int round = 0; round < 20000; round++) {
        struct cudli_bytes text = {0};
        struct cudli_bytes found = {0};
        for (uint64_t count = next_random(&seed) % 12; count > 0; count--)
            cudli_bytes_print(&text, "%s",
                              pieces[next_random(&seed) % (sizeof pieces / sizeof *pieces)]);
        cudli_bytes_print(&text, "\n#include <last>");
        if (!scan(text.data, &found)) {
            assert_contains(cudli_bytes_view(&found).data, "<last");
            followed++;
        }
        cudli_bytes_free(&text);
        cudli_bytes_free(&found);
    }
    assert_true(followed > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_an_include_is_found),
        cmocka_unit_test(what_cannot_be_followed_raises_a_problem),
        cmocka_unit_test(random_text_never_hides_the_next_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
