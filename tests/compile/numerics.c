/* Writing the numeric flags into PTX. same_code.py holds the result to NVIDIA's own. */
#include "support.h"

#include "compile/numerics.h"

static void assert_becomes(const char *ptx, unsigned flags, const char *expected)
{
    struct cudli_bytes result = {0};
    cudli_numerics_apply(ptx, flags, &result);
    assert_string_equal(result.data, expected);
    cudli_bytes_free(&result);
}

TEST(each_instruction_gets_its_modifiers_in_their_order)
{
    static const char *const cases[][2] = {
        {"mul.f32 a, b, c;", "mul.rn.ftz.f32 a, b, c;"},
        {"L: @!p sub.sat.f32 a,b,.5;", "L: @!p sub.rn.ftz.sat.f32 a,b,.5;"},
        {"add.ftz.f32 a; add.rz.f32 a;", "add.rn.ftz.f32 a; add.rz.ftz.f32 a;"},
        {"{add.f64 a;mul.f16x2 a;}", "{add.rn.f64 a;mul.rn.f16x2 a;}"},
        {"div.rn.f32 a; div.rz.f32 a;", "div.full.ftz.f32 a; div.rz.ftz.f32 a;"},
        {"rcp.rn.f32 a; sqrt.rn.ftz.f32 a;", "rcp.approx.ftz.f32 a; sqrt.approx.ftz.f32 a;"},
        {"setp.lt.and.f32 p; max.NaN.f32 a;", "setp.lt.and.ftz.f32 p; max.ftz.NaN.f32 a;"},
        {"set.eq.u32.f32 a; cvt.rzi.s32.f32 a;", "set.eq.ftz.u32.f32 a; cvt.rzi.ftz.s32.f32 a;"},
    };
    for (size_t i = 0; i < CUDLI_COUNT_OF(cases); i++) {
        assert_becomes(cases[i][0], CUDLI_NUMERIC_FLAGS, cases[i][1]);
        assert_becomes(cases[i][0], 0, cases[i][0]);
    }
}

TEST(nothing_else_changes)
{
    static const char ptx[] =
        "// mul.f32 a;\n.file 1 \"add.f32 a;\"\n/* sub.f32 */ add.s32 a;\n"
        "mul.lo.u64 a; atom.add.f32 a; div.rn.f64 a; sqrt.rn.f64 a; mov.f32 a;\n"
        "cvt.rn.f32.s32 a; cvt.rn.f16.f32 a; set.eq.f32.s32 a; tanh.approx.f32 a;";
    assert_becomes(ptx, CUDLI_NUMERIC_FLAGS, ptx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_instruction_gets_its_modifiers_in_their_order),
        cmocka_unit_test(nothing_else_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
