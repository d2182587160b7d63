/* The stored format. */
#include "workspace.h"

#include "base/paths.h"
#include "compile/cache/cache.h"
#include "compile/cache/dependencies.h"
#include "compile/cache/entry.h"
#include "compile/cache/records.h"

#include <stdlib.h>
#include <string.h>

/* tests/data holds an entry written from the manual's format 1. It must never be made anew. */
static const char stored_key[] = "the key of the stored entry";
static const char stored_path[] = "cache/6d629921a7136f4f.cudl";

static struct cudli_bytes read_stored(void)
{
    char path[CUDLI_PATH_MAX];
    struct cudli_bytes file = {0};
    assert_true(
        cudli_path_format(path, "%s/tests/data/cache-entry-1.cudl", getenv("CUDL_TEST_SOURCE")));
    assert_int_equal(cudli_file_read(path, 4096, &file.data, &file.size), 0);
    write_file("header.h", "#define N 4\n", 12);
    return file;
}

static void seal(char *file, size_t size)
{
    uint64_t sum = cudli_checksum((struct cudli_view){file, size - 8});
    for (int i = 0; i < 8; i++)
        file[size - 8 + i] = (char)(sum >> 8 * i);
}

TEST(the_stored_entry_of_format_1_is_read)
{
    struct cudli_bytes file = read_stored();
    write_file(stored_path, file.data, file.size);
    cudl_compilation compilation = {0};
    const char *name;
    assert_true(cudli_cache_load(&small_cache, cudli_view_of(stored_key), &compilation));
    cudl_compilation_info info = info_of(&compilation);
    assert_int_equal(info.kind, CUDL_CODE_PTX);
    assert_string_equal(info.image, ".version 7.0\n.target sm_80\n");
    assert_string_equal(info.arch, "compute_80");
    assert_string_equal(info.compiler, "NVRTC 12.4");
    assert_string_equal(info.log, "stored.cu(1): warning\n");
    assert_ok(cudl_compilation_get_lowered_name(&compilation, "f<int>", &name));
    assert_string_equal(name, "_Z1fIiEvv");
    cudli_compilation_reset(&compilation);

    write_file("absent.h", "", 0);
    assert_false(cache_loads(stored_key));
    assert_int_equal(remove("absent.h"), 0);
    assert_true(cache_loads(stored_key));
    write_file("header.h", "#define N 5\n", 12);
    assert_false(cache_loads(stored_key));
    free(file.data);
}

TEST(an_entry_of_another_key_or_version_is_a_miss)
{
    struct cudli_bytes file = read_stored();
    char path[CUDLI_PATH_MAX];
    assert_true(cudli_cache_entry_path(&small_cache, cudli_view_of("another key"), path));
    write_file(path, file.data, file.size);
    assert_false(cache_loads("another key"));
    file.data[CUDLI_ENTRY_MAGIC_SIZE] = 2;
    seal(file.data, file.size);
    write_file(stored_path, file.data, file.size);
    assert_false(cache_loads(stored_key));
    assert_int_equal(entry_count(), 2);
    free(file.data);
}

TEST(every_flipped_bit_and_every_cut_is_seen)
{
    struct cudli_bytes file = read_stored();
    struct cudli_entry entry;
    unsigned char *bytes = (unsigned char *)file.data;
    for (size_t at = 0; at < file.size; at++) {
        assert_false(cudli_entry_decode((struct cudli_view){file.data, at}, &entry));
        for (int bit = 0; bit < 8; bit++) {
            bytes[at] ^= 1U << bit;
            assert_false(cudli_entry_decode(cudli_bytes_view(&file), &entry));
            bytes[at] ^= 1U << bit;
        }
    }
    assert_true(cudli_entry_decode(cudli_bytes_view(&file), &entry));
    free(file.data);
}

static void use_entry(const struct cudli_entry *entry, const char *file, size_t size)
{
    for (const struct cudli_view *part = entry->parts; part < entry->parts + CUDLI_ENTRY_PARTS;
         part++)
        assert_true(part->data >= file && part->size <= size - (size_t)(part->data - file));
    cudl_compilation compilation = {0};
    const char *name;
    cudli_entry_unpack(entry, &compilation);
    cudl_compilation_get_lowered_name(&compilation, "unknown", &name);
    cudli_compilation_reset(&compilation);
    cudli_dependencies_hold(entry->parts[CUDLI_ENTRY_DEPENDENCIES]);
}

/* The checksum is mended each time, so that the damage reaches the parser. */
TEST(fuzzed_entries_keep_the_reader_within_the_file)
{
    struct cudli_bytes file = read_stored();
    uint64_t seed = 1;
    unsigned accepted = 0;
    const unsigned rounds = 30000;
    for (unsigned round = 0; round < rounds; round++) {
        size_t size = round % 4 ? file.size : 8 + next_random(&seed) % (file.size - 8);
        char *copy = malloc(size);
        assert_non_null(copy);
        memcpy(copy, file.data, size);
        for (uint64_t edits = 1 + next_random(&seed) % 4; edits > 0; edits--) {
            uint64_t value = next_random(&seed);
            copy[next_random(&seed) % size] = (char)(value & 256 ? value : -(value & 1));
        }
        seal(copy, size);
        struct cudli_entry entry;
        if (cudli_entry_decode((struct cudli_view){copy, size}, &entry)) {
            use_entry(&entry, copy, size);
            accepted++;
        }
        free(copy);
    }
    assert_in_range(accepted, rounds / 20, rounds - rounds / 20);
    free(file.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_WORKSPACE(the_stored_entry_of_format_1_is_read),
        IN_WORKSPACE(an_entry_of_another_key_or_version_is_a_miss),
        IN_WORKSPACE(every_flipped_bit_and_every_cut_is_seen),
        IN_WORKSPACE(fuzzed_entries_keep_the_reader_within_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
