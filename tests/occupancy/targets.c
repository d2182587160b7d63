/* Architectures, PTX versions and CUDA releases. The figures are from the PTX manual's history. */
#include "cases.h"

#include "arch/targets.h"

TEST(a_target_has_a_first_release_and_a_first_ptx_version)
{
    static const struct {
        int architecture;
        int suffix;
        int cuda;
        int ptx;
    } targets[] = {
        {52, 0, 6050, 41},     {75, 0, 10000, 63},    {86, 0, 11010, 71},  {88, 0, 13000, 90},
        {90, 0, 11080, 78},    {90, 'a', 12000, 80},  {100, 0, 12080, 86}, {100, 'a', 12080, 86},
        {100, 'f', 12090, 88}, {110, 'f', 13000, 90}, {120, 0, 12080, 87}, {121, 'a', 12090, 88},
        {80, 'a', 0, 0},       {90, 'f', 0, 0},       {95, 0, 0, 0},       {0, 0, 0, 0},
    };
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        int architecture = targets[i].architecture;
        assert_int_equal(cudli_arch_first_cuda(architecture, targets[i].suffix), targets[i].cuda);
        assert_int_equal(cudli_arch_first_ptx(architecture, targets[i].suffix), targets[i].ptx);
    }
}

TEST(releases_and_ptx_versions_convert_both_ways)
{
    static const int pairs[][2] = {{10020, 65}, {11000, 70}, {11080, 78}, {12050, 85}, {12080, 87},
                                   {12090, 88}, {13000, 90}, {13050, 95}, {14020, 102}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        assert_int_equal(cudli_ptx_of_cuda(pairs[i][0]), pairs[i][1]);
        assert_int_equal(cudli_cuda_of_ptx(pairs[i][1]), pairs[i][0]);
    }
    assert_int_equal(cudli_ptx_of_cuda(12060), 85); /* CUDA 12.6 brought no new PTX version */
    assert_int_equal(cudli_ptx_of_cuda(2030), 0);
}

TEST(the_release_that_brings_an_architecture_reads_its_first_ptx_version)
{
    for (int architecture = 0; architecture < 1000; architecture++)
        if (cudli_ptx_of_cuda(cudli_arch_first_cuda(architecture, 0)) <
            cudli_arch_first_ptx(architecture, 0))
            fail_msg("gpus.tsv and releases.tsv disagree about sm_%d", architecture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_target_has_a_first_release_and_a_first_ptx_version),
        cmocka_unit_test(releases_and_ptx_versions_convert_both_ways),
        cmocka_unit_test(the_release_that_brings_an_architecture_reads_its_first_ptx_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
