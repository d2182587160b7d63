/* Arrays, textures and surfaces. */
#include "fixture.h"

enum {
    SIDE = 4
};

static const float picture[SIDE * SIDE] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
static const char no_sampling[] = "the simulator runs no device code, so it cannot sample";

static cudl_array array_of_picture(unsigned flags)
{
    cudl_array_shape shape = {.size = sizeof shape, .width = SIDE, .height = SIDE, .flags = flags};
    cudl_copy_region copy = {.size = sizeof copy,
                             .width_bytes = SIDE * sizeof(float),
                             .height = SIDE,
                             .from_host = picture};
    assert_ok(cudl_array_create(&shape, &copy.to_array));
    assert_ok(cudl_memory_copy_region(&copy));
    return copy.to_array;
}

static float element(cudl_array array, size_t x, size_t y)
{
    float value;
    cudl_copy_region copy = {.size = sizeof copy,
                             .width_bytes = sizeof value,
                             .to_host = &value,
                             .from_array = array,
                             .from_x_bytes = x * sizeof value,
                             .from_y = y};
    assert_ok(cudl_memory_copy_region(&copy));
    return value;
}

static void run(const char *name, void **arguments)
{
    cudl_launch_config config = {.size = sizeof config,
                                 .function = kernel(name),
                                 .grid = {.x = 1},
                                 .block = {.x = 1},
                                 .arguments = arguments};
    assert_ok(cudl_launch(&config, NULL));
}

static float sample(const cudl_texture_config *config, float x, float y)
{
    cudl_texture texture;
    float value;
    assert_ok(cudl_texture_create(config, &texture));
    run("sample", (void *[]){&given.words, &texture, &x, &y});
    assert_ok(cudl_memory_download(&value, given.words, sizeof value));
    assert_ok(cudl_texture_destroy(texture));
    return value;
}

static cudl_texture_config round_trip(const cudl_texture_config *config)
{
    cudl_texture texture;
    cudl_texture_config found = {.size = sizeof found};
    assert_ok(cudl_texture_create(config, &texture));
    assert_ok(cudl_texture_get_config(texture, &found));
    assert_ok(cudl_texture_destroy(texture));
    return found;
}

TEST(an_array_keeps_its_shape_and_contents)
{
    cudl_array array = array_of_picture(0);
    cudl_array_shape shape = {.size = sizeof shape};
    assert_ok(cudl_array_get_shape(array, &shape));
    assert_true(shape.width == SIDE && shape.height == SIDE && shape.depth == 0);
    assert_true(shape.format == CUDL_AD_FORMAT_FLOAT && shape.channels == 1);
    assert_true(element(array, 1, 2) == 9);
    assert_ok(cudl_array_destroy(array));
    shape.channels = 3;
    assert_invalid(cudl_array_create(&shape, &array), "channels is 3");
    shape = (cudl_array_shape){.size = sizeof shape, .width = 1 << 30};
    assert_invalid(cudl_array_create(&shape, &array), "1073741824x0x0");
}

TEST(slices_pass_through_a_three_dimensional_array)
{
    cudl_array_shape shape = {.size = sizeof shape, .width = 2, .height = 2, .depth = 4};
    cudl_copy_region in = {
        .size = sizeof in, .width_bytes = 8, .height = 2, .depth = 4, .from_host = picture};
    assert_ok(cudl_array_create(&shape, &in.to_array));
    assert_ok(cudl_memory_copy_region(&in));
    cudl_copy_region out = {.size = sizeof out,
                            .width_bytes = 8,
                            .height = 2,
                            .to_address = given.words,
                            .from_array = in.to_array,
                            .from_z = 3};
    float slice[4];
    assert_ok(cudl_memory_copy_region_async(&out, NULL));
    assert_ok(cudl_memory_download(slice, given.words, sizeof slice));
    assert_memory_equal(slice, picture + 12, sizeof slice);
    assert_ok(cudl_array_destroy(in.to_array));
}

TEST(a_mipmaps_levels_halve)
{
    cudl_array_shape shape = {.size = sizeof shape, .width = 16, .height = 8};
    cudl_texture_config config = {
        .size = sizeof config, .flags = CUDL_TRSF_NORMALIZED_COORDINATES, .max_mipmap_level = 2};
    cudl_array level;
    assert_ok(cudl_mipmap_create(&shape, 3, &config.mipmap));
    assert_ok(cudl_mipmap_get_level(config.mipmap, 2, &level));
    assert_ok(cudl_array_get_shape(level, &shape));
    assert_true(shape.width == 4 && shape.height == 2);
    assert_invalid(cudl_mipmap_get_level(config.mipmap, 3, &level), "level 3");
    cudl_texture_config found = round_trip(&config);
    assert_true(found.mipmap == config.mipmap && found.max_mipmap_level == 2);
    assert_ok(cudl_mipmap_destroy(config.mipmap));
}

TEST(a_texture_gives_back_what_it_reads_and_how)
{
    cudl_texture_config config = {
        .size = sizeof config,
        .array = array_of_picture(0),
        .filter = CUDL_TR_FILTER_MODE_LINEAR,
        .address_mode = {CUDL_TR_ADDRESS_MODE_CLAMP, CUDL_TR_ADDRESS_MODE_BORDER},
        .border = {7}};
    cudl_texture_config found = round_trip(&config);
    assert_true(found.array == config.array && found.filter == CUDL_TR_FILTER_MODE_LINEAR);
    assert_true(found.address_mode[1] == CUDL_TR_ADDRESS_MODE_BORDER && found.border[0] == 7);
    assert_ok(cudl_array_destroy(config.array));

    config = (cudl_texture_config){.size = sizeof config,
                                   .address = given.words,
                                   .width = 10,
                                   .format = CUDL_AD_FORMAT_SIGNED_INT16,
                                   .channels = 2};
    found = round_trip(&config);
    assert_true(found.address == given.words && found.width == 10 && found.height == 0 &&
                found.channels == 2);
    config.height = 2;
    config.pitch = 512;
    found = round_trip(&config);
    assert_true(found.width == 10 && found.height == 2 && found.pitch == 512);
}

TEST(a_texture_that_makes_no_sense_is_explained)
{
    cudl_texture texture;
    cudl_texture_config config = {.size = sizeof config};
    assert_invalid(cudl_texture_create(&config, &texture), "exactly one");
    config.address = given.words;
    assert_invalid(cudl_texture_create(&config, &texture), "0 elements");
    config.width = config.height = 3;
    assert_invalid(cudl_texture_create(&config, &texture), "pitch 12");
    config.filter = 2;
    assert_invalid(cudl_texture_create(&config, &texture), "cudl_filter_mode");
}

TEST(a_kernel_samples_with_filter_and_border)
{
    if (simulator())
        skip_because(no_sampling);
    cudl_texture_config config = {.size = sizeof config, .array = array_of_picture(0)};
    assert_true(sample(&config, 1.5F, 2.5F) == 9);
    assert_true(sample(&config, 9, 0) == 3);
    config.filter = CUDL_TR_FILTER_MODE_LINEAR;
    assert_true(sample(&config, 2, 2.5F) == 9.5F);
    config.address_mode[0] = CUDL_TR_ADDRESS_MODE_BORDER;
    config.border[0] = -1;
    assert_true(sample(&config, 9, 0.5F) == -1);
    assert_ok(cudl_array_destroy(config.array));

    config = (cudl_texture_config){
        .size = sizeof config, .address = given.words + 512, .width = 8, .height = 2};
    assert_ok(cudl_memory_upload(config.address, picture, sizeof picture));
    assert_true(sample(&config, 2.5F, 1.5F) == 10);
}

TEST(a_surface_gives_back_its_array)
{
    cudl_array array = array_of_picture(CUDL_ARRAY3D_SURFACE_LDST);
    cudl_array found;
    cudl_surface surface;
    assert_ok(cudl_surface_create(array, &surface));
    assert_ok(cudl_surface_get_array(surface, &found));
    assert_ptr_equal(found, array);
    assert_ok(cudl_surface_destroy(surface));
    assert_ok(cudl_array_destroy(array));
}

TEST(a_kernel_writes_through_a_surface)
{
    if (simulator())
        skip_because(no_sampling);
    cudl_array array = array_of_picture(CUDL_ARRAY3D_SURFACE_LDST);
    cudl_surface surface;
    assert_ok(cudl_surface_create(array, &surface));
    run("paint", (void *[]){&surface, &(float){99}});
    assert_true(element(array, 1, 2) == 99);
    assert_ok(cudl_surface_destroy(surface));
    assert_ok(cudl_array_destroy(array));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_array_keeps_its_shape_and_contents),
        CASE(slices_pass_through_a_three_dimensional_array),
        CASE(a_mipmaps_levels_halve),
        CASE(a_texture_gives_back_what_it_reads_and_how),
        CASE(a_texture_that_makes_no_sense_is_explained),
        CASE(a_kernel_samples_with_filter_and_border),
        CASE(a_surface_gives_back_its_array),
        CASE(a_kernel_writes_through_a_surface),
    };
    return RUN(tests);
}
