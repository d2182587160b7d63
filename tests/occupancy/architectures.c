#include "cases.h"

#include "arch/tables.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

TEST(names_are_read_as_people_and_tools_write_them)
{
    static const struct {
        const char *text;
        int capability;
        int suffix;
        int sm_count;
    } names[] = {
        {"9.0", 90, 0, 0},
        {"90", 90, 0, 0},
        {"9", 90, 0, 0},
        {"sm_90", 90, 0, 0},
        {"SM90", 90, 0, 0},
        {"Sm_90A", 90, 'a', 0},
        {"COMPUTE_100f", 100, 'f', 0},
        {" 12.1\r\n", 121, 0, 0},
        {"\xef\xbb\xbf"
         "8.6+PTX",
         86, 0, 0},
        {"120a-real", 120, 'a', 0},
        {"sm_10", 10, 0, 0},
        {"h100", 90, 0, 132},
        {"NVIDIA H100 80GB HBM3", 90, 0, 132},
        {"H100-PCIe", 90, 0, 114},
        {"NVIDIA A100-SXM4-40GB", 80, 0, 108},
        {"A10", 86, 0, 72},
        {"a10g", 86, 0, 80},
        {"Tesla T4", 75, 0, 40},
        {"L40S", 89, 0, 142},
        {"GeForce RTX 4090", 89, 0, 128},
        {"rtx4090", 89, 0, 128},
        {"4090", 89, 0, 128},
        {"RTX 4070 Ti SUPER", 89, 0, 66},
        {"H100 80GB PCIe", 90, 0, 114},
        {"NVIDIA H100-PCIE-80GB", 90, 0, 114},
        {"NVIDIA H100 NVL", 90, 0, 132},
        {"Tesla K40m", 35, 0, 15},
        {"Tesla K20Xm", 35, 0, 14},
        {"Tesla V100-SXM2-32GB-LS", 70, 0, 80},
        {"NVIDIA GH200 144G HBM3e", 90, 0, 132},
        {"NVIDIA H20-3e", 90, 0, 78},
        {"NVIDIA B300 SXM6 AC", 103, 0, 0},
        {"NVIDIA GeForce RTX 4090 D", 89, 0, 114},
        {"4090d", 89, 0, 114},
        {"NVIDIA GeForce RTX 4050 Laptop GPU", 89, 0, 20},
        {"NVIDIA GeForce RTX 4090 Laptop GPU", 89, 0, 76},
        {"NVIDIA RTX A2000 12GB", 86, 0, 26},
        {"NVIDIA RTX A2000 8GB Laptop GPU", 86, 0, 0},
        {"NVIDIA RTX 4000 SFF Ada Generation", 89, 0, 48},
        {"Quadro RTX 4000", 75, 0, 36},
        {"Quadro RTX 6000", 75, 0, 72},
        {"GeForce RTX 2080 with Max-Q Design", 75, 0, 46},
        {"GeForce RTX 3080 Max-Q", 86, 0, 0},
        {"NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", 120, 0, 188},
        {"GeForce GTX 1060 6GB", 61, 0, 10},
        {"GeForce GTX TITAN X", 52, 0, 24},
        {"NVIDIA TITAN X (Pascal)", 61, 0, 28},
        {"Orin (nvgpu)", 87, 0, 0},
        {"NVIDIA A100-SXM4-40GB MIG 1g.5gb", 80, 0, 0},
        {"NVIDIA H100 80GB HBM3 MIG 1c.3g.40gb+me", 90, 0, 0},
        {"A100 3g.20gb", 80, 0, 0},
        {"GRID A100-4C", 80, 0, 0},
        {"NVIDIA A10-24Q", 86, 0, 0},
        {"RTX 2080 Ti", 75, 0, 68},
        {"Jetson Orin Nano", 87, 0, 0},
        {"Jetson Nano", 53, 0, 1},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        cudl_architecture sm = named(names[i].text);
        if (sm.major * 10 + sm.minor != names[i].capability || sm.suffix != names[i].suffix ||
            sm.sm_count != names[i].sm_count)
            fail_msg("%s: %d.%d, suffix %d, %d SMs", names[i].text, sm.major, sm.minor, sm.suffix,
                     sm.sm_count);
    }
}

TEST(a_variant_is_not_given_its_base_models_name)
{
    assert_string_equal(named("NVIDIA GeForce RTX 3080").card, "RTX 3080");
    assert_string_equal(named("rtx 2080 ti").card, "RTX 2080 Ti");
    assert_null(named("RTX 3050 Laptop").card);
    assert_null(named("A100 MIG 2g.10gb").card);
}

TEST(no_listed_card_is_taken_for_another)
{
    for (size_t i = 0; i < cudli_card_rows_count; i++)
        assert_string_equal(named(cudli_card_rows[i].name).card, cudli_card_rows[i].name);
}

TEST(other_text_is_refused_and_quoted)
{
    static const char *const texts[] = {
        "",       "sm_",  "sm_9",        "-9.0",  "0.5",     "9.",       "9.0.1",        "9.10",
        "sm_90x", "9000", "99999999999", "H1000", "A1080GB", "RTX 6000", "H100 and more"};
    cudl_architecture sm = named("H100");
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        assert_status(cudl_architecture_parse(texts[i], &sm), CUDL_ERROR_INVALID_VALUE);
        assert_contains(cudl_last_error(), texts[i]);
        assert_int_equal(sm.major, 0);
    }
    assert_status(cudl_architecture_parse(NULL, &sm), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_architecture_get(0, 9, &sm), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_architecture_get(9, -1, &sm), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_architecture_get(100, 0, &sm), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_architecture_get_at(cudl_architecture_count(), &sm), CUDL_ERROR_NOT_FOUND);
}

TEST(an_unknown_capability_is_estimated_from_the_nearest_earlier_row)
{
    assert_string_equal(named("9.5").name, "Hopper");
    assert_int_equal(named("9.5").minor, 5);
    assert_int_equal(named("4.0").registers_per_sm, named("3.7").registers_per_sm);
    assert_int_equal(occupancy_on("9.5", NEEDS(.registers = 16), 32).blocks, 32);
    /* Far past the table's end, so that a new row does not change the answer. */
    assert_true(occupancy_on("50.0", NEEDS(.registers = 16), 32).estimated);
    assert_false(occupancy_on("12.1", NEEDS(.registers = 16), 32).estimated);
}

static void count_warning(cudl_log_level level, const char *message, void *count)
{
    if (level == CUDL_LOG_WARNING && strstr(message, "capability 2"))
        atomic_fetch_add((atomic_int *)count, 1);
}

/* Also races to prepare a row and to use it. */
static void *ask_for_everything(void *wrong)
{
    cudl_architecture sm = {.size = sizeof sm};
    for (int i = 0; i < 100; i++) {
        int blocks = 0;
        bool fine =
            cudl_architecture_get(20 + i % 5, 0, &sm) == CUDL_SUCCESS &&
            cudl_architecture_get(6, 1, &sm) == CUDL_SUCCESS &&
            cudl_occupancy_blocks(&sm, NEEDS(.registers = 64), 256, &blocks) == CUDL_SUCCESS;
        atomic_fetch_add((atomic_int *)wrong, !fine || blocks != 4);
    }
    return NULL;
}

TEST(each_unknown_capability_is_logged_once_from_any_thread)
{
    atomic_int warnings = 0;
    atomic_int wrong = 0;
    pthread_t threads[8];
    cudl_log_set_callback(count_warning, &warnings);
    for (size_t i = 0; i < 8; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, ask_for_everything, &wrong), 0);
    for (size_t i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    cudl_log_set_callback(NULL, NULL);
    assert_int_equal(warnings, 5);
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_read_as_people_and_tools_write_them),
        cmocka_unit_test(a_variant_is_not_given_its_base_models_name),
        cmocka_unit_test(no_listed_card_is_taken_for_another),
        cmocka_unit_test(other_text_is_refused_and_quoted),
        cmocka_unit_test(an_unknown_capability_is_estimated_from_the_nearest_earlier_row),
        cmocka_unit_test(each_unknown_capability_is_logged_once_from_any_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
