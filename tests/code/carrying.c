/* What cudl makes of an image for a given driver and GPU. No driver is loaded. */
#include "samples.h"

#include "code/ptx_lexer.h"

#define BMSK "bmsk.clamp.b32 %r, 0, 2;"
#define ALLOCA "alloca.u64 %rd1, 8;"

static struct cudli_bytes image;
static struct cudli_bytes carried;

static int free_images(void **state)
{
    (void)state;
    cudli_bytes_free(&image);
    cudli_bytes_free(&carried);
    return 0;
}

/* A `gpu` of 0 stands for any. */
static cudl_status carry_to(int release, int gpu)
{
    cudli_bytes_free(&carried);
    struct cudli_recipient recipient = {release, &gpu, .gpu_count = gpu != 0};
    return cudli_image_carry(cudli_bytes_view(&image), &recipient, &carried);
}

static cudl_status check_on(int release, int gpu)
{
    struct cudli_recipient recipient = {release, &gpu, .gpu_count = gpu != 0};
    return cudli_image_check(cudli_bytes_view(&image), &recipient);
}

/* Such as "cubin 86, ptx 75 v74". Each entry must be unpacked, and must have kept its options. */
static const char *carried_entries(void)
{
    static char list[200];
    struct cudli_view entries;
    assert_ok(cudli_fatbin_open(cudli_bytes_view(&carried), &entries));
    list[0] = '\0';
    for (struct cudli_fatbin_entry entry; cudli_fatbin_next(&entries, &entry);) {
        assert_int_equal(entry.packing, CUDLI_PACKING_NONE);
        assert_string_equal(entry.header.data + 72, SAMPLE_OPTIONS);
        struct cudli_ptx_header header;
        char *end = list + strlen(list);
        size_t room = sizeof list - strlen(list);
        if (entry.kind == CUDLI_ENTRY_CUBIN) {
            snprintf(end, room, "%scubin %d", *list ? ", " : "", entry.target.architecture);
            continue;
        }
        assert_true(cudli_ptx_read_header(entry.payload.data, &header));
        assert_int_equal(header.version, entry.version);
        assert_int_equal(header.target.architecture, entry.target.architecture);
        snprintf(end, room, "%sptx %d v%d", *list ? ", " : "", entry.target.architecture,
                 entry.version);
    }
    return list;
}

#define assert_carried(release, gpu, entries) \
    (assert_ok(carry_to(release, gpu)), assert_string_equal(carried_entries(), entries))
#define assert_untouched(release, gpu) \
    (assert_ok(carry_to(release, gpu)), assert_int_equal(carried.size, 0))

TEST(the_default_output_of_nvcc_13_becomes_lowered_ptx)
{
    need_zstd();
    add_cubin(&image, empty_cubin(80, 13000), CUDLI_PACKING_NONE);
    add_ptx(&image, kernel_ptx(90, "sm_80", BMSK), CUDLI_PACKING_ZSTD);
    assert_untouched(13000, 80);
    assert_untouched(13000, 90);
    assert_carried(12090, 80, "ptx 80 v88");
    assert_carried(12060, 90, "ptx 80 v85");
    assert_carried(11000, 80, "ptx 80 v70");
    assert_status(check_on(12090, 80), CUDL_ERROR_INVALID_IMAGE);
    assert_status(check_on(12040, 90), CUDL_ERROR_UNSUPPORTED_PTX_VERSION);
    assert_status(check_on(12020, 90), CUDL_ERROR_INVALID_IMAGE);
    assert_contains(cudl_last_error(), "Zstandard");
}

TEST(a_cubin_that_the_driver_loads_leaves_the_image_untouched)
{
    add_cubin(&image, empty_cubin(80, 12090), CUDLI_PACKING_NONE);
    add_ptx(&image, kernel_ptx(88, "sm_80", BMSK), CUDLI_PACKING_LZ4);
    assert_untouched(12000, 86);
    assert_carried(12000, 90, "ptx 80 v80");
    assert_carried(12000, 0, "cubin 80, ptx 80 v80");
    assert_carried(11080, 86, "ptx 80 v78");
}

TEST(code_that_is_only_packed_too_newly_is_only_unpacked)
{
    need_zstd();
    add_cubin(&image, empty_cubin(75, 11080), CUDLI_PACKING_ZSTD);
    add_ptx(&image, kernel_ptx(70, "sm_80", ""), CUDLI_PACKING_ZSTD);
    assert_untouched(12040, 0);
    assert_carried(11040, 75, "cubin 75");
    assert_carried(12020, 80, "ptx 80 v70");
}

TEST(the_best_ptx_is_taken_and_lesser_ptx_stands_in_for_it)
{
    add_ptx(&image, kernel_ptx(90, "sm_75", BMSK), CUDLI_PACKING_LZ4);
    add_ptx(&image, kernel_ptx(90, "sm_90", ""), CUDLI_PACKING_NONE);
    add_ptx(&image, kernel_ptx(90, "sm_80", ALLOCA), CUDLI_PACKING_LZ4);
    assert_carried(11040, 86, "ptx 80 v74");
    assert_carried(11020, 86, "ptx 75 v72");
    assert_carried(12000, 0, "ptx 90 v80, ptx 80 v80, ptx 75 v80");
    int gpus[] = {75, 90, 90};
    cudli_bytes_free(&carried);
    assert_ok(cudli_image_carry(cudli_bytes_view(&image),
                                &(struct cudli_recipient){12000, gpus, .gpu_count = 3}, &carried));
    assert_string_equal(carried_entries(), "ptx 90 v80, ptx 75 v80");
}

TEST(a_target_that_the_release_lacks_becomes_the_next_that_it_has)
{
    add_ptx(&image, kernel_ptx(90, "sm_88", ""), CUDLI_PACKING_NONE);
    add_ptx(&image, kernel_ptx(90, "sm_110", ""), CUDLI_PACKING_NONE);
    assert_carried(12040, 90, "ptx 89 v84");
    assert_carried(12080, 120, "ptx 120 v87");
}

TEST(under_a_cap_the_gpus_own_architecture_is_the_one_exception)
{
    add_ptx(&image, kernel_ptx(90, "sm_90", BMSK), CUDLI_PACKING_NONE);
    assert_carried(11000, 90, "ptx 90 v78");
    add_ptx(&image, kernel_ptx(90, "sm_80", ALLOCA), CUDLI_PACKING_NONE);
    assert_carried(11040, 90, "ptx 80 v74");
    assert_status(carry_to(11020, 90), CUDL_ERROR_UNSUPPORTED_PTX_VERSION);
    assert_contains(cudl_last_error(), "kernel fill uses `alloca.u64 %rd1, 8`");
}

TEST(a_cap_makes_no_exception_for_another_gpus_architecture)
{
    add_ptx(&image, kernel_ptx(90, "sm_86", ""), CUDLI_PACKING_NONE);
    assert_status(carry_to(11000, 90), CUDL_ERROR_INVALID_PTX);
    assert_contains(cudl_last_error(), "sm_86 needs CUDA 11.1");
}

TEST(an_architecture_specific_target_needs_the_release_that_brought_it)
{
    add_ptx(&image, kernel_ptx(90, "sm_90a", ""), CUDLI_PACKING_NONE);
    assert_carried(12000, 90, "ptx 90 v80");
    assert_status(carry_to(11080, 90), CUDL_ERROR_UNSUPPORTED_PTX_VERSION);
    assert_contains(cudl_last_error(), "sm_90a needs CUDA 12.0");
    assert_status(check_on(13000, 100), CUDL_ERROR_NO_BINARY_FOR_GPU);
}

TEST(cuda_11_0_has_no_code_of_its_own_for_ptx_that_is_too_new)
{
    image = kernel_ptx(90, "sm_75", ALLOCA);
    assert_status(carry_to(11000, 75), CUDL_ERROR_INVALID_PTX);
    assert_status(carry_to(11010, 75), CUDL_ERROR_UNSUPPORTED_PTX_VERSION);
    assert_contains(cudl_last_error(), "CUDA 11.3");
}

TEST(cubins_alone_cannot_be_carried)
{
    image = empty_cubin(86, 13000);
    assert_status(carry_to(12090, 86), CUDL_ERROR_INVALID_IMAGE);
    struct cudli_bytes fatbin = {0};
    add_cubin(&fatbin, image, CUDLI_PACKING_LZ4);
    image = fatbin;
    assert_status(carry_to(12090, 86), CUDL_ERROR_NO_BINARY_FOR_GPU);
    assert_contains(cudl_last_error(), "cubin for sm_86 needs CUDA 13.0");
    assert_contains(cudl_last_error(), "-gencode arch=compute_86,code=compute_86");
}

TEST(a_cubin_of_cuda_12_8_for_blackwell_is_not_taken_for_one_of_13)
{
    image = empty_cubin(120, 12080);
    assert_untouched(12080, 120);
    assert_ok(check_on(12080, 120));
}

TEST(the_linker_takes_no_cubin_of_a_later_minor_release)
{
    add_cubin(&image, empty_cubin(80, 12040), CUDLI_PACKING_NONE);
    add_ptx(&image, kernel_ptx(84, "sm_80", ""), CUDLI_PACKING_LZ4);
    int gpu = 80;
    assert_ok(cudli_image_carry(cudli_bytes_view(&image),
                                &(struct cudli_recipient){12020, &gpu, 1, .linking = true},
                                &carried));
    assert_string_equal(carried_entries(), "ptx 80 v82");
}

TEST(an_image_with_no_code_for_the_gpu_names_both_sides_and_the_cure)
{
    add_cubin(&image, empty_cubin(75, 12000), CUDLI_PACKING_NONE);
    add_ptx(&image, kernel_ptx(80, "sm_90", ""), CUDLI_PACKING_NONE);
    assert_untouched(12000, 86);
    assert_status(check_on(12000, 86), CUDL_ERROR_NO_BINARY_FOR_GPU);
    assert_string_equal(
        cudl_last_error(),
        "the GPU is sm_86, and the image has a cubin for sm_75, PTX for compute_90. "
        "Build with nvcc -gencode arch=compute_86,code=compute_86 as well.");
}

TEST(ptx_as_editors_save_it_is_carried_like_clean_ptx)
{
    image = kernel_ptx(90, "sm_75", BMSK);
    assert_ok(carry_to(11000, 75));
    struct cudli_bytes clean = carried;
    struct cudli_bytes saved = {0};
    carried = (struct cudli_bytes){0};
    cudli_bytes_print(&saved, "\xef\xbb\xbf");
    for (const char *at = image.data; *at; at++)
        cudli_bytes_print(&saved, "%s%c", *at == '\n' ? "\r" : "", *at);
    cudli_bytes_free(&image);
    image = saved;
    assert_ok(carry_to(11000, 75));
    assert_string_equal(carried.data, clean.data);
    cudli_bytes_free(&clean);
}

TEST(an_entry_that_would_unpack_past_the_limit_is_refused_at_once)
{
    add_ptx(&image, kernel_ptx(90, "sm_75", ""), CUDLI_PACKING_ZSTD);
    char *unpacked_size = image.data + 16 + 56;
    cudli_number_put(unpacked_size, 8, CUDLI_UNPACKED_LIMIT + 1);
    assert_status(carry_to(11040, 75), CUDL_ERROR_INVALID_IMAGE);
    assert_contains(cudl_last_error(), "the limit is 1 GiB");
    cudli_number_put(unpacked_size, 8, CUDLI_UNPACKED_LIMIT);
    assert_status(carry_to(11040, 75), CUDL_ERROR_INVALID_IMAGE);
    assert_contains(cudl_last_error(), "corrupt");
}

TEST(after_a_device_link_the_inputs_stand_in_for_a_result_that_is_too_new)
{
    struct cudli_bytes inputs[2] = {0};
    struct cudli_bytes storage = {0};
    add_cubin(&image, empty_cubin(80, 13000), CUDLI_PACKING_NONE);
    add_ptx(&inputs[0], kernel_ptx(70, "sm_75", ""), CUDLI_PACKING_LZ4);
    add_ptx(&inputs[1], kernel_ptx(90, "sm_80", BMSK), CUDLI_PACKING_LZ4);
    const char *list[] = {inputs[0].data, inputs[1].data, NULL};
    struct cudli_fatbin_wrapper wrapper = {.version = 2, .fatbin = image.data, .inputs = list};
    struct cudli_recipient recipient = {13000, &(int){80}, .gpu_count = 1};
    assert_ok(cudli_wrapper_carry(&wrapper, &recipient, &carried, &storage));
    assert_true(wrapper.fatbin == image.data && wrapper.inputs == list);

    recipient.release = 12000;
    assert_ok(cudli_wrapper_carry(&wrapper, &recipient, &carried, &storage));
    assert_int_equal(cudli_image_measure(wrapper.fatbin).size, 16);
    assert_true(wrapper.inputs[0] == list[0] && wrapper.inputs[2] == NULL);
    assert_ok(cudli_image_check(cudli_image_measure(wrapper.inputs[1]), &recipient));
    cudli_bytes_free(&inputs[0]);
    cudli_bytes_free(&inputs[1]);
    cudli_bytes_free(&storage);
}

TEST(tile_ir_needs_cuda_13_1)
{
    cudli_bytes_add(&image, (struct cudli_view){"\177TileIR\0\15\1", 10});
    assert_untouched(13010, 100);
    assert_status(carry_to(13000, 100), CUDL_ERROR_INVALID_IMAGE);
    assert_contains(cudl_last_error(), "13.1");
}

int main(void)
{
#define CASE(name) cmocka_unit_test_teardown(name, free_images)
    const struct CMUnitTest tests[] = {
        CASE(the_default_output_of_nvcc_13_becomes_lowered_ptx),
        CASE(a_cubin_that_the_driver_loads_leaves_the_image_untouched),
        CASE(code_that_is_only_packed_too_newly_is_only_unpacked),
        CASE(the_best_ptx_is_taken_and_lesser_ptx_stands_in_for_it),
        CASE(a_target_that_the_release_lacks_becomes_the_next_that_it_has),
        CASE(under_a_cap_the_gpus_own_architecture_is_the_one_exception),
        CASE(a_cap_makes_no_exception_for_another_gpus_architecture),
        CASE(an_architecture_specific_target_needs_the_release_that_brought_it),
        CASE(cuda_11_0_has_no_code_of_its_own_for_ptx_that_is_too_new),
        CASE(cubins_alone_cannot_be_carried),
        CASE(a_cubin_of_cuda_12_8_for_blackwell_is_not_taken_for_one_of_13),
        CASE(the_linker_takes_no_cubin_of_a_later_minor_release),
        CASE(an_image_with_no_code_for_the_gpu_names_both_sides_and_the_cure),
        CASE(ptx_as_editors_save_it_is_carried_like_clean_ptx),
        CASE(an_entry_that_would_unpack_past_the_limit_is_refused_at_once),
        CASE(after_a_device_link_the_inputs_stand_in_for_a_result_that_is_too_new),
        CASE(tile_ir_needs_cuda_13_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
