#include "fixture.h"

enum {
    PITCH = 48,
    ROWS = 6,
    SLICES = 3,
    BYTES = PITCH * ROWS * SLICES,
};

static void scramble(uint8_t *bytes, uint64_t *seed)
{
    for (size_t i = 0; i < BYTES; i++)
        bytes[i] = (uint8_t)next_random(seed);
}

static size_t below(uint64_t *seed, size_t limit)
{
    return next_random(seed) % limit;
}

static size_t offset(size_t x, size_t y, size_t z)
{
    return (z * ROWS + y) * PITCH + x;
}

static void assert_device_holds(cudl_device_ptr address, const uint8_t *expected)
{
    uint8_t found[BYTES];
    assert_ok(cudl_context_synchronize(NULL));
    assert_ok(cudl_memory_download(found, address, BYTES));
    assert_memory_equal(found, expected, BYTES);
}

TEST(bytes_go_up_across_and_down)
{
    char back[6] = "";
    assert_ok(cudl_memory_upload(given.words, "hello", 6));
    assert_ok(cudl_memory_copy(given.words + 101, given.words, 6));
    assert_ok(cudl_memory_download(back, given.words + 101, 6));
    assert_string_equal(back, "hello");
    assert_ok(cudl_memory_copy((uintptr_t)back, given.words + 3, 3));
    assert_string_equal(back, "lo");
}

TEST(asynchronous_copies_wait_their_turn)
{
    uint32_t *pinned;
    assert_ok(cudl_host_allocate(8, 0, (void **)&pinned));
    pinned[0] = pinned[1] = 1;
    hold(given.stream);
    assert_ok(cudl_memory_upload_async(given.words, pinned, 4, given.stream));
    assert_ok(cudl_memory_copy_async(given.words + 4, given.words, 4, given.stream));
    assert_ok(cudl_memory_download_async(pinned + 1, given.words + 4, 4, given.stream));
    pinned[0] = 2;
    let_go();
    assert_ok(cudl_stream_synchronize(given.stream));
    assert_int_equal(pinned[1], 2);
    assert_ok(cudl_host_free(pinned));
}

static cudl_copy_region random_copy(uint64_t *seed)
{
    cudl_copy_region copy = {.size = sizeof copy,
                             .to_pitch = PITCH,
                             .from_pitch = PITCH,
                             .to_height = ROWS,
                             .from_height = ROWS};
    copy.width_bytes = 1 + below(seed, PITCH);
    copy.height = 1 + below(seed, ROWS);
    copy.depth = 1 + below(seed, SLICES);
    copy.to_x_bytes = below(seed, PITCH - copy.width_bytes + 1);
    copy.to_y = below(seed, ROWS - copy.height + 1);
    copy.to_z = below(seed, SLICES - copy.depth + 1);
    copy.from_x_bytes = below(seed, PITCH - copy.width_bytes + 1);
    copy.from_y = below(seed, ROWS - copy.height + 1);
    copy.from_z = below(seed, SLICES - copy.depth + 1);
    return copy;
}

static void copy_on_host(const cudl_copy_region *copy, uint8_t *to, const uint8_t *from)
{
    for (size_t z = 0; z < copy->depth; z++)
        for (size_t y = 0; y < copy->height; y++)
            memcpy(to + offset(copy->to_x_bytes, copy->to_y + y, copy->to_z + z),
                   from + offset(copy->from_x_bytes, copy->from_y + y, copy->from_z + z),
                   copy->width_bytes);
}

TEST(boxes_copy_in_every_direction_as_on_the_host)
{
    uint64_t seed = 5;
    cudl_device_ptr source;
    assert_ok(cudl_memory_allocate(BYTES, &source));
    for (unsigned round = 0; round < 160; round++) {
        uint8_t from[BYTES], to[BYTES], expected[BYTES];
        scramble(from, &seed);
        scramble(to, &seed);
        assert_ok(cudl_memory_upload(source, from, BYTES));
        assert_ok(cudl_memory_upload(given.words, to, BYTES));
        assert_ok(cudl_context_synchronize(NULL));
        cudl_copy_region copy = random_copy(&seed);
        copy_on_host(&copy, memcpy(expected, to, BYTES), from);
        copy.from_host = round & 1 ? from : NULL;
        copy.from_address = round & 1 ? 0 : source;
        copy.to_host = round & 2 ? to : NULL;
        copy.to_address = round & 2 ? 0 : given.words;
        assert_ok(round & 4 ? cudl_memory_copy_region_async(&copy, given.stream)
                            : cudl_memory_copy_region(&copy));
        assert_ok(cudl_context_synchronize(NULL));
        if (copy.to_host)
            assert_memory_equal(to, expected, BYTES);
        else
            assert_device_holds(given.words, expected);
    }
    assert_ok(cudl_memory_free(source));
}

TEST(boxes_fill_as_on_the_host)
{
    uint64_t seed = 6;
    uint8_t expected[BYTES] = {0};
    for (unsigned round = 0; round < 180; round++) {
        unsigned size = 1U << round % 3;
        cudl_fill_region fill = {.size = sizeof fill,
                                 .address = given.words,
                                 .element_size = size,
                                 .pitch = PITCH,
                                 .slice_height = ROWS};
        fill.value = (uint32_t)next_random(&seed) >> (32 - 8 * size);
        fill.width = round % 5 ? 1 + below(&seed, PITCH / size) : PITCH / size;
        fill.height = 1 + below(&seed, ROWS);
        fill.depth = 1 + below(&seed, SLICES);
        for (size_t row = 0; row < fill.depth * fill.height; row++)
            for (size_t x = 0; x < fill.width; x++)
                memcpy(expected + offset(x * size, row % fill.height, row / fill.height),
                       &fill.value, size);
        assert_ok(round & 1 ? cudl_memory_fill_region_async(&fill, given.stream)
                            : cudl_memory_fill_region(&fill));
        assert_device_holds(given.words, expected);
    }
}

TEST(fills_have_three_widths)
{
    assert_ok(cudl_memory_fill(given.words, 0x11223344, 4, 2));
    assert_ok(cudl_memory_fill(given.words + 2, 0xaabb, 2, 2));
    assert_ok(cudl_memory_fill_async(given.words + 3, 0xcc, 1, 2, NULL));
    assert_int_equal(word_at(given.words), 0xccbb3344);
    assert_int_equal(word_at(given.words + 4), 0x1122aacc);
    assert_int_equal(word_at(given.words + 8), 0);
}

TEST(rows_may_lie_over_4_gib_apart)
{
    const size_t pitch = ((size_t)1 << 32) + 512;
    size_t free_bytes;
    assert_ok(cudl_memory_get_info(&free_bytes, NULL));
    if (free_bytes < 2 * pitch)
        skip_because("the device has under 8 GiB free");
    cudl_device_ptr address;
    uint32_t rows[2] = {11, 22};
    assert_ok(cudl_memory_allocate(pitch + 512, &address));
    cudl_copy_region copy = {.size = sizeof copy,
                             .width_bytes = 4,
                             .height = 2,
                             .to_address = address,
                             .to_pitch = pitch,
                             .from_host = rows};
    assert_ok(cudl_memory_copy_region(&copy));
    assert_int_equal(word_at(address + pitch), 22);
    cudl_fill_region fill = {.size = sizeof fill,
                             .address = address,
                             .value = 33,
                             .element_size = 4,
                             .width = 1,
                             .height = 2,
                             .pitch = pitch};
    assert_ok(cudl_memory_fill_region(&fill));
    assert_int_equal(word_at(address + pitch), 33);
    assert_ok(cudl_memory_free(address));
}

TEST(memory_moves_between_contexts)
{
    cudl_context other;
    cudl_device_ptr far;
    assert_ok(cudl_context_create(0, 0, &other));
    assert_ok(cudl_context_push(other));
    assert_ok(cudl_memory_allocate(64, &far));
    assert_ok(cudl_memory_fill(far, 8, 4, 16));
    assert_ok(cudl_context_pop(NULL));
    assert_ok(cudl_context_synchronize(other));
    assert_ok(cudl_memory_copy(given.words, far, 4));
    cudl_copy_region copy = {.size = sizeof copy,
                             .width_bytes = 4,
                             .height = 2,
                             .to_address = given.words + 4,
                             .to_pitch = 8,
                             .from_address = far,
                             .from_context = other};
    assert_ok(cudl_memory_copy_region(&copy));
    copy.to_address += 16;
    assert_ok(cudl_memory_copy_region_async(&copy, given.stream));
    static const uint32_t expected[] = {8, 8, 0, 8, 0, 8, 0, 8, 0};
    for (size_t i = 0; i < COUNT(expected); i++)
        assert_int_equal(word_at(given.words + 4 * i), expected[i]);
    assert_ok(cudl_context_destroy(other));
}

TEST(a_copy_that_makes_no_sense_is_explained)
{
    char host[64];
    cudl_copy_region copy = {.size = sizeof copy, .width_bytes = 16, .from_address = given.words};
    assert_invalid(cudl_memory_copy_region(&copy), "exactly one of to_host");
    copy.to_host = host;
    copy.to_pitch = 8;
    assert_invalid(cudl_memory_copy_region(&copy), "to_pitch is 8");
    copy.to_pitch = 0;
    copy.from_height = copy.from_y = 1;
    assert_invalid(cudl_memory_copy_region(&copy), "from_height is 1");
    copy.from_y = SIZE_MAX;
    assert_invalid(cudl_memory_copy_region(&copy), "overflows");
    copy.from_y = 0;
    copy.depth = SIZE_MAX / 4;
    assert_invalid(cudl_memory_copy_region(&copy), "overflows");
    assert_invalid(cudl_memory_download(host, given.words + WORDS * sizeof(uint32_t) - 8, 64),
                   "64 bytes");
}

TEST(a_fill_that_makes_no_sense_is_explained)
{
    assert_invalid(cudl_memory_fill(given.words, 256, 1, 1), "0x100 does not fit");
    assert_invalid(cudl_memory_fill(given.words, 0, 3, 1), "element_size is 3");
    assert_invalid(cudl_memory_fill(given.words + 1, 0, 2, 1), "multiples of 2");
    assert_invalid(cudl_memory_fill(given.words, 0, 4, SIZE_MAX / 2), "overflows");
    assert_invalid(cudl_memory_fill(given.words, 0, 4, 1 << 24), "16777216");
    cudl_fill_region fill = {.size = sizeof fill, .address = given.words, .width = 9, .pitch = 8};
    assert_invalid(cudl_memory_fill_region(&fill), "pitch is 8");
}

TEST(moving_nothing_succeeds)
{
    assert_ok(cudl_memory_upload(0, NULL, 0));
    assert_ok(cudl_memory_download(NULL, 0, 0));
    assert_ok(cudl_memory_copy(0, 0, 0));
    assert_ok(cudl_memory_fill(0, 0, 4, 0));
    assert_ok(cudl_memory_copy_region(&(cudl_copy_region){.size = sizeof(cudl_copy_region)}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(bytes_go_up_across_and_down),
        CASE(asynchronous_copies_wait_their_turn),
        CASE(boxes_copy_in_every_direction_as_on_the_host),
        CASE(boxes_fill_as_on_the_host),
        CASE(fills_have_three_widths),
        CASE(rows_may_lie_over_4_gib_apart),
        CASE(memory_moves_between_contexts),
        CASE(a_copy_that_makes_no_sense_is_explained),
        CASE(a_fill_that_makes_no_sense_is_explained),
        CASE(moving_nothing_succeeds),
    };
    return RUN(tests);
}
