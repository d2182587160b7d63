/* Lowering, by itself. constructs.py has real compilers judge it, and equivalence.c a GPU. */
#include "samples.h"

#include "arch/targets.h"
#include "code/lower.h"
#include "code/rewrite.h"

#define HEADER ".version 9.0\n.target sm_80\n.address_size 64\n"
#define LOWERED_HEADER ".version 7.0\n.target sm_80\n.address_size 64\n"

static size_t count_lines(const struct cudli_bytes *text)
{
    return cudli_ptx_line_of(text->data, text->data + text->size);
}

static void check_construct_at(const struct construct *row, const struct cudli_bytes *ptx,
                               int version)
{
    struct cudli_bytes lowered = {0};
    struct cudli_bytes again = {0};
    cudl_status status = cudli_ptx_lower(ptx->data, version, row->target, &lowered);
    if ((status == CUDL_SUCCESS) != (version >= row->lowest))
        fail_msg("%s as PTX %d gives %d: %s", row->name, version, status, cudl_last_error());
    if (status == CUDL_SUCCESS) {
        assert_ok(cudli_ptx_check(lowered.data, cudli_cuda_of_ptx(version)));
        assert_int_equal(count_lines(&lowered), count_lines(ptx));
        assert_ok(cudli_ptx_lower(lowered.data, version, row->target, &again));
        assert_string_equal(again.data, lowered.data);
        bool untouched = strstr(lowered.data, row->code + (*row->code == 'M' ? 6 : 0)) != NULL;
        if (untouched != (version >= row->since))
            fail_msg("%s as PTX %d is %s", row->name, version, untouched ? "kept" : "rewritten");
    } else {
        char needed[40];
        snprintf(needed, sizeof needed, "needs PTX %d.%d,", row->lowest / 10, row->lowest % 10);
        assert_contains(cudl_last_error(), needed);
    }
    cudli_bytes_free(&lowered);
    cudli_bytes_free(&again);
}

TEST(each_construct_is_kept_rewritten_or_refused_as_the_table_says)
{
    size_t count;
    const struct construct *rows = constructs(&count);
    for (const struct construct *row = rows; row < rows + count; row++) {
        struct cudli_bytes ptx = construct_ptx(row, 95);
        int first = cudli_arch_first_ptx(row->target, 0);
        for (int version = first > 70 ? first : 70; version <= 95; version++)
            if (version != 79 && version != 89)
                check_construct_at(row, &ptx, version);
        cudli_bytes_free(&ptx);
    }
}

static bool has_sample(const struct cudli_rule *rule, const struct construct *row)
{
    struct cudli_rule_context context = {.target = {row->target, 0}};
    cudli_name_table_add(&context.registers, cudli_view_of("%p"), CUDLI_REGISTER_PREDICATE);
    struct cudli_ptx_statement statement =
        cudli_ptx_statement_at(row->code + (*row->code == 'M' ? 6 : 0));
    while (statement.kind != CUDLI_PTX_END && !cudli_rule_matches(rule, &statement, &context))
        statement = cudli_ptx_statement_at(cudli_ptx_end_of(&statement));
    cudli_name_table_free(&context.registers);
    return statement.kind != CUDLI_PTX_END &&
           (rule->since == row->since || rule->since == row->lowest);
}

TEST(each_rule_has_a_sample_that_needs_its_version)
{
    size_t count;
    const struct construct *rows = constructs(&count);
    for (const struct cudli_rule *rule = cudli_rules; rule < cudli_rules + cudli_rule_count;
         rule++) {
        size_t i = 0;
        while (i < count && !has_sample(rule, &rows[i]))
            i++;
        if (i == count)
            fail_msg("constructs.tsv has no sample of the rule \"%s\"", rule->pattern);
    }
}

TEST(a_construct_newer_than_its_own_version_is_found)
{
    size_t count;
    const struct construct *rows = constructs(&count);
    for (const struct construct *row = rows; row < rows + count; row++) {
        struct cudli_bytes ptx = construct_ptx(row, row->since - 1);
        /* A driver ignores a pragma that it does not know. */
        bool pragma = strncmp(row->name, "pragma", 6) == 0;
        int release = pragma ? 13050 : cudli_cuda_of_ptx(row->since) - 10;
        if (cudli_ptx_check(ptx.data, release) != CUDL_ERROR_INVALID_PTX)
            fail_msg("%s passes", row->name);
        if (pragma)
            assert_ok(cudli_ptx_check(ptx.data, 11000));
        cudli_bytes_free(&ptx);
    }
}

static void assert_lowers_to(const char *body, const char *expected)
{
    struct cudli_bytes ptx = {0};
    struct cudli_bytes lowered = {0};
    cudli_bytes_print(&ptx, HEADER "%s", body);
    assert_ok(cudli_ptx_lower(ptx.data, 70, 80, &lowered));
    assert_memory_equal(lowered.data, LOWERED_HEADER, strlen(LOWERED_HEADER));
    assert_string_equal(lowered.data + strlen(LOWERED_HEADER), expected ? expected : body);
    cudli_bytes_free(&ptx);
    cudli_bytes_free(&lowered);
}

TEST(comments_strings_and_names_are_not_instructions)
{
    assert_lowers_to("// bmsk.clamp.b32 a, b, c;\n/* alloca.u64 a, b;\n.version 9.0 */\n", NULL);
    assert_lowers_to(".file 1 \"/a \\\" alloca; bar.cta.sync 0; .shared::cta\"\n", NULL);
    assert_lowers_to(".entry bmsk() { alloca: add.u32 discard, elect, szext; bra alloca; }", NULL);
    assert_lowers_to(".section .debug_str { bmsk: .b8 1, 2\n.b32 .debug_info+3 }", NULL);
}

TEST(a_statement_is_found_however_it_is_laid_out)
{
    assert_lowers_to(".loc 1 2 3, function_name $L__f+4, inlined_at 1 2 3\nbar.cta.sync 0;",
                     ".loc 1 2 3, function_name $L__f+4, inlined_at 1 2 3\nbar.sync 0;");
    assert_lowers_to(".file 1 \"a\", 0, 0 { a: b: @ !%p bar .cta.sync 0; }",
                     ".file 1 \"a\", 0, 0 { a: b: @ !%p bar .sync 0; }");
    assert_lowers_to("ld.L2::cache_hint.v2.u32 {a, // x, y;\r\n b},\r\n [c+4], /* , */ d; ret;",
                     "ld.v2.u32 {a, b}, [c+4];\n\n ret;");
    assert_lowers_to(".entry k() .pragma \"frequency 2\"; .maxntid 32 { bar.cta.sync 0; }",
                     ".entry k()  .maxntid 32 { bar.sync 0; }");
}

TEST(only_the_step_that_writes_the_result_is_guarded)
{
    assert_lowers_to(
        "@!p szext.wrap.s32 a, a, b;",
        "{ .reg .b32 %cudl_n; and.b32 %cudl_n, b, 31; @!p bfe.s32 a, a, 0, %cudl_n; }");
}

TEST(an_operand_may_be_an_expression)
{
    assert_lowers_to(
        "szext.wrap.s32 a, 1|2, (3|4)|5;",
        "{ .reg .b32 %cudl_n; and.b32 %cudl_n, (3|4)|5, 31;  bfe.s32 a, 1|2, 0, %cudl_n; }");
}

TEST(a_load_of_32_bytes_may_overwrite_its_own_address)
{
    assert_lowers_to(
        "ld.global.v4.u64 {a, b, c, d}, [a+8];",
        "{ .reg .u64 %cudl_a, %cudl_b;  ld.global.v2.u64 {%cudl_a, %cudl_b}, [a+8];  "
        "ld.global.v2.u64 {c, d}, [a+8+16];  mov.u64 a, %cudl_a;  mov.u64 b, %cudl_b; }");
    assert_lowers_to("@p st.v8.f32 [x], {a,b,c,d,e,f,g,-1};",
                     "@p st.v4.f32 [x], {a, b, c, d}; @p st.v4.f32 [x+16], {e, f, g, -1};");
}

TEST(a_register_has_the_type_of_its_innermost_declaration)
{
    assert_lowers_to(".entry a() { .reg .pred n; } .entry b() { .reg .b32 n; { .reg .pred n; } "
                     "cp.async.ca.shared.global [s], [g], 4, n; }",
                     NULL);
    assert_lowers_to(".entry a() { .reg .pred p; cp.async.ca.shared.global [p1], [g], 4, p2; }",
                     NULL);
    assert_lowers_to(".func f(.reg .pred n) { cp.async.ca.shared.global [s], [g], 4, n; }",
                     ".func f(.reg .pred n) { { .reg .b32 %cudl_3; mov.b32 %cudl_3, 4; @n mov.b32 "
                     "%cudl_3, 0; cp.async.ca.shared.global [s], [g], 4, %cudl_3; } }");
}

TEST(a_malformed_instruction_is_left_for_the_assembler)
{
    assert_lowers_to("bmsk.clamp.b32 a, b;", NULL);
    assert_lowers_to("bmsk.clamp.b32 a, b, c, d, e, f, g, h, i, j, k, l;", NULL);
}

static void assert_refused(const char *body, const char *message)
{
    struct cudli_bytes ptx = {0};
    struct cudli_bytes lowered = {0};
    cudli_bytes_print(&ptx, HEADER "%s", body);
    assert_status(cudli_ptx_lower(ptx.data, 70, 80, &lowered), CUDL_ERROR_UNSUPPORTED_PTX_VERSION);
    assert_string_equal(cudl_last_error(), message);
    cudli_bytes_free(&ptx);
    cudli_bytes_free(&lowered);
}

TEST(a_refusal_names_the_kernel_the_construct_and_the_newest_release_needed)
{
    assert_refused(
        ".entry a() {\nalloca.u64 x, 8;\n}\n.entry b() {\nld.mmio.u32 x, [y];\n}\n"
        ".entry c() {\nalloca.u64 x, 8;\n}",
        "kernel b uses `ld.mmio.u32 x, [y]` (line 8 of the PTX), which needs PTX 8.2, of "
        "CUDA 12.2.");
    assert_refused(
        ".func (.param .b32 r) inner() {\nalloca.u64 x, 8;\ncall inner; }\n"
        ".entry other() { ret; } .func outer() { call inner; } .entry k() { call outer; }",
        "function inner, which kernel k calls, uses `alloca.u64 x, 8` (line 5 of the "
        "PTX), which needs PTX 7.3, of CUDA 11.3.");
    assert_refused(".entry k(.param .b8 a[4352]) { ret; }\n.entry big(.param .b8 a[4353]) { ret; }",
                   "kernel big has more than 4352 bytes of parameters (line 5 of the PTX), which "
                   "needs PTX 8.1, of CUDA 12.1.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_construct_is_kept_rewritten_or_refused_as_the_table_says),
        cmocka_unit_test(each_rule_has_a_sample_that_needs_its_version),
        cmocka_unit_test(a_construct_newer_than_its_own_version_is_found),
        cmocka_unit_test(comments_strings_and_names_are_not_instructions),
        cmocka_unit_test(a_statement_is_found_however_it_is_laid_out),
        cmocka_unit_test(only_the_step_that_writes_the_result_is_guarded),
        cmocka_unit_test(an_operand_may_be_an_expression),
        cmocka_unit_test(a_load_of_32_bytes_may_overwrite_its_own_address),
        cmocka_unit_test(a_register_has_the_type_of_its_innermost_declaration),
        cmocka_unit_test(a_malformed_instruction_is_left_for_the_assembler),
        cmocka_unit_test(a_refusal_names_the_kernel_the_construct_and_the_newest_release_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
