/* The readers of text and device code: what they find, and what they make of damaged input. */
#include "samples.h"

#include "base/text.h"
#include "code/archive.h"
#include "code/declarations.h"
#include "code/elf.h"
#include "code/embedded.h"
#include "code/image.h"
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

#define VIEW(literal) ((struct cudli_view){literal, sizeof(literal) - 1})

static void assert_text(struct cudli_view raw, const char *expected)
{
    struct cudli_bytes text = {0};
    cudli_bytes_print(&text, ">");
    assert_int_equal(cudli_text_add(&text, raw), expected != NULL);
    assert_string_equal(text.data + 1, expected ? expected : "");
    assert_int_equal(text.size, strlen(text.data));
    cudli_bytes_free(&text);
}

TEST(text_loses_its_marks_and_gets_plain_line_ends)
{
    assert_text(VIEW("\xef\xbb\xbfx\r\ny\rz\n\xef\xbb\xbf\xc3\xa9\0\0"), "x\ny\nz\n\xc3\xa9");
    assert_text(VIEW(""), "");
    assert_text(VIEW("x\0y"), NULL);
}

TEST(utf16_becomes_utf8)
{
    assert_text(VIEW("\xff\xfex\0\r\0\n\0\xe9\0\x3d\xd8\x00\xde"), "x\n\xc3\xa9\xf0\x9f\x98\x80");
    assert_text(VIEW("\xfe\xff\0x\0\n"), "x\n");
    assert_text(VIEW("\xff\xfex\0y"), NULL);
}

static const char declared_ptx[] =
    ".version 9.0\n.target sm_90, debug\n.address_size 64\n"
    ".extern .func (.param .b32 r) used(.param .b64 p);\n.extern .func unused();\n"
    ".visible .global .attribute(.managed) .align 4 .u32 table[4] = {1, 0x10}, other;\n"
    ".const .f32 half[] = {0f3F000000};\n.shared .b8 tile[100];\n"
    ".visible .entry k(.param .u8 a, .param .u64 .ptr .global .align 1 b, .param .align 16 .b8 "
    "c[20])\n"
    ".reqntid 32, 4 .pragma \"nounroll\"; .explicitcluster .reqnctapercluster 2\n"
    "{ .local .b32 slot[3]; mov.u32 r, tile; { mov.u32 r, tile; } bar.sync 3; call used; }\n";

TEST(ptx_declares_its_kernels_and_variables)
{
    struct cudli_declarations found = {0};
    assert_ok(cudli_declarations_read(VIEW(declared_ptx), 90, &found));
    assert_int_equal(found.count, 7);
    const struct cudli_symbol *symbols = found.symbols;
    assert_true(!symbols[0].defined && !symbols[0].unused && symbols[1].unused);
    assert_true(symbols[2].managed && symbols[2].bytes == 16 && symbols[2].initial_bytes == 8);
    assert_memory_equal(symbols[2].initial, "\1\0\0\0\x10\0\0\0", 8);
    assert_true(symbols[3].bytes == 4 && symbols[3].exported && !symbols[3].initial);
    assert_true(symbols[4].constant && symbols[4].bytes == 4);

    const struct cudli_symbol *kernel = &symbols[6];
    const struct cudli_parameter parameters[] = {{0, 1}, {8, 8}, {16, 20}};
    assert_string_equal(kernel->name, "k");
    assert_int_equal(kernel->parameter_count, 3);
    assert_memory_equal(kernel->parameters, parameters, sizeof parameters);
    assert_memory_equal(&kernel->block, (&(cudl_dim3){32, 4, 1}), sizeof(cudl_dim3));
    assert_true(kernel->needs_cluster && kernel->cluster.x == 2 && kernel->barriers == 4);
    assert_true(kernel->shared_bytes == 100 && kernel->local_bytes == 12);
    cudli_declarations_free(&found);
}

TEST(ptx_that_is_cut_inside_a_kernel_says_so)
{
    const char *kernel = strstr(declared_ptx, ".entry") + strlen(".entry");
    for (size_t size = (size_t)(kernel - declared_ptx); size < strlen(declared_ptx) - 1; size++) {
        struct cudli_declarations found = {0};
        assert_status(cudli_declarations_read((struct cudli_view){declared_ptx, size}, 90, &found),
                      CUDL_ERROR_INVALID_PTX);
        assert_contains(cudl_last_error(), "at line");
        cudli_declarations_free(&found);
    }
}

static struct cudli_bytes sample_fatbin(void)
{
    struct cudli_bytes fatbin = {0};
    add_cubin(&fatbin, empty_cubin(90, 13000), CUDLI_PACKING_LZ4);
    add_ptx(&fatbin, kernel_ptx(90, "sm_80", "bmsk.wrap.b32 %r, 1, 2;"), CUDLI_PACKING_LZ4);
    add_ptx(&fatbin, kernel_ptx(90, "sm_75", "szext.wrap.u32 %r, 1, 2;"), CUDLI_PACKING_NONE);
    return fatbin;
}

TEST(every_cut_of_a_fatbin_or_cubin_is_refused)
{
    struct cudli_bytes images[] = {sample_fatbin(), empty_cubin(80, 12000)};
    for (size_t i = 0; i < CUDLI_COUNT_OF(images); i++) {
        for (size_t size = 4; size < images[i].size; size++) {
            assert_status(cudli_image_check_whole((struct cudli_view){images[i].data, size}),
                          CUDL_ERROR_INVALID_IMAGE);
            assert_contains(cudl_last_error(), "cut short");
        }
        assert_ok(cudli_image_check_whole(cudli_bytes_view(&images[i])));
        cudli_bytes_free(&images[i]);
    }
}

TEST(an_lz4_match_may_overlap_its_own_output_but_not_start_before_it)
{
    struct cudli_fatbin_entry entry = {
        .packing = CUDLI_PACKING_LZ4, .payload = VIEW("\x23xy\2\0\x10z"), .unpacked_size = 10};
    struct cudli_bytes storage = {0};
    struct cudli_view code;
    assert_ok(cudli_fatbin_unpack(&entry, &storage, &code));
    assert_string_equal(code.data, "xyxyxyxyxz");
    cudli_bytes_free(&storage);
    entry.payload = VIEW("\x23xy\3\0\x10z");
    assert_status(cudli_fatbin_unpack(&entry, &storage, &code), CUDL_ERROR_INVALID_IMAGE);
    cudli_bytes_free(&storage);
}

TEST(images_are_found_among_other_bytes)
{
    struct cudli_bytes images[] = {sample_fatbin(), empty_cubin(80, 12000),
                                   kernel_ptx(70, "sm_75", "")};
    struct cudli_bytes file = {0};
    for (size_t i = 0; i < CUDLI_COUNT_OF(images); i++) {
        cudli_bytes_add(&file, VIEW("\0.version %d.%d\0" CUDLI_FATBIN_MAGIC "\177ELF\2\1 code\0"));
        cudli_bytes_add(&file, cudli_bytes_view(&images[i]));
    }
    struct cudli_view rest = cudli_bytes_view(&file);
    struct cudli_view found;
    for (size_t i = 0; i < CUDLI_COUNT_OF(images); i++) {
        assert_true(cudli_embedded_next(&rest, &found));
        assert_true(cudli_view_equal(found, cudli_bytes_view(&images[i])));
        cudli_bytes_free(&images[i]);
    }
    assert_false(cudli_embedded_next(&rest, &found));
    cudli_bytes_free(&file);
}

/* A host object whose sections are the names and the fatbin, in an archive. */
static struct cudli_bytes sample_archive(void)
{
    struct cudli_bytes object = empty_cubin(0, 0);
    struct cudli_bytes fatbin = sample_fatbin();
    const struct cudli_view sections[] = {VIEW(""), VIEW("\0__nv_relfatbin\0"),
                                          cudli_bytes_view(&fatbin)};
    char headers[3][64] = {""};
    for (size_t i = 1; i < 3; i++) {
        cudli_number_put(headers[i], 8, (uint64_t)1 << 32 | (i - 1));
        cudli_number_put(headers[i] + 24, 8, object.size);
        cudli_number_put(headers[i] + 32, 8, sections[i].size);
        cudli_bytes_add(&object, sections[i]);
    }
    cudli_number_put(object.data + 18, 2, 62);
    cudli_number_put(object.data + 40, 8, object.size);
    cudli_number_put(object.data + 60, 4, 1 << 16 | 3);
    cudli_bytes_add(&object, (struct cudli_view){(const char *)headers, sizeof headers});

    struct cudli_bytes archive = {0};
    cudli_bytes_print(&archive, "!<arch>\n%-48s%-10d`\n%s\n%-48s%-10zu`\n", "//", 21,
                      "a_rather_long_name.o/", "/0", object.size);
    cudli_bytes_add(&archive, cudli_bytes_view(&object));
    cudli_bytes_free(&object);
    cudli_bytes_free(&fatbin);
    return archive;
}

TEST(the_code_in_an_archives_objects_is_carried_for_the_linker)
{
    struct cudli_bytes file = sample_archive();
    struct cudli_bytes carried = {0};
    struct cudli_recipient recipient = {.release = 11040, .linking = true};
    assert_ok(cudli_image_carry(cudli_bytes_view(&file), &recipient, &carried));
    struct cudli_archive archive = {.rest = cudli_bytes_view(&carried)};
    struct cudli_elf object;
    assert_true(cudli_archive_next(&archive));
    assert_true(cudli_view_equal(archive.name, VIEW("a_rather_long_name.o")));
    assert_ok(cudli_elf_open(archive.bytes, &object));
    assert_false(cudli_image_is_old_enough(archive.bytes.data, 13050, true));
    assert_ok(
        cudli_image_check(cudli_elf_section_named(&object, "__nv_relfatbin").bytes, &recipient));
    assert_false(cudli_archive_next(&archive) || archive.corrupt);
    cudli_bytes_free(&file);
    cudli_bytes_free(&carried);
}

/* Each input gets a block of its exact size, so that a sanitizer sees any read past its end. */
static void fuzz_around(struct cudli_bytes sample, int rounds, uint64_t *seed)
{
    static const char marks[] = "\0\xff\x7f{}();,|@.\"/*\n=:[";
    for (int round = 0; round < rounds; round++) {
        size_t size = round % 4 ? sample.size : 1 + next_random(seed) % sample.size;
        uint8_t *input = malloc(size);
        assert_non_null(input);
        memcpy(input, sample.data, size);
        for (int edits = 1 + round % 5; edits > 0; edits--) {
            uint64_t choice = next_random(seed);
            input[next_random(seed) % size] = choice % 2
                                                  ? (uint8_t)(choice >> 8)
                                                  : (uint8_t)marks[choice / 2 % (sizeof marks - 1)];
        }
        assert_int_equal(LLVMFuzzerTestOneInput(input, size), 0);
        free(input);
    }
    cudli_bytes_free(&sample);
}

TEST(damaged_images_give_an_error_or_a_whole_image)
{
    uint64_t seed = 11;
    size_t count;
    const struct construct *rows = constructs(&count);
    struct cudli_bytes declared = {0};
    cudli_bytes_add(&declared, VIEW(declared_ptx));
    fuzz_around(declared, 300, &seed);
    fuzz_around(sample_fatbin(), 400, &seed);
    fuzz_around(sample_archive(), 400, &seed);
    for (size_t i = 0; i < count; i++)
        fuzz_around(kernel_ptx(90, "sm_80", rows[i].code), 5, &seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_loses_its_marks_and_gets_plain_line_ends),
        cmocka_unit_test(utf16_becomes_utf8),
        cmocka_unit_test(ptx_declares_its_kernels_and_variables),
        cmocka_unit_test(ptx_that_is_cut_inside_a_kernel_says_so),
        cmocka_unit_test(every_cut_of_a_fatbin_or_cubin_is_refused),
        cmocka_unit_test(an_lz4_match_may_overlap_its_own_output_but_not_start_before_it),
        cmocka_unit_test(images_are_found_among_other_bytes),
        cmocka_unit_test(the_code_in_an_archives_objects_is_carried_for_the_linker),
        cmocka_unit_test(damaged_images_give_an_error_or_a_whole_image),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
