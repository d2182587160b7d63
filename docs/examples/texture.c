/*
 * Halves an image with a texture's linear filter, which averages four pixels in one read.
 * Build: cc texture.c $(pkg-config --cflags --libs cudl)
 */
#include <cudl/cudl.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    SIDE = 64,
    HALF = SIDE / 2
};

/* Thread x of block y reads the corner between four pixels, at (2x + 1, 2y + 1). */
static const char ptx[] =
    ".version 7.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".entry halve(.param .u64 out, .param .u64 image) {\n"
    "  .reg .b32 %x, %y, %i; .reg .b64 %p; .reg .f32 %u, %v, %c<4>;\n"
    "  mov.u32 %x, %tid.x; mov.u32 %y, %ctaid.x;\n"
    "  mad.lo.u32 %i, %x, 2, 1; cvt.rn.f32.u32 %u, %i;\n"
    "  mad.lo.u32 %i, %y, 2, 1; cvt.rn.f32.u32 %v, %i;\n"
    "  ld.param.u64 %p, [image];\n"
    "  tex.2d.v4.f32.f32 {%c0, %c1, %c2, %c3}, [%p, {%u, %v}];\n"
    "  mov.u32 %i, %ntid.x; mad.lo.u32 %i, %y, %i, %x;\n"
    "  ld.param.u64 %p, [out]; mad.wide.u32 %p, %i, 4, %p; st.f32 [%p], %c0;\n"
    "  ret;\n"
    "}\n";

static float image[SIDE][SIDE];
static float halved[HALF][HALF];

static void check(cudl_status status)
{
    if (status != CUDL_SUCCESS) {
        fprintf(stderr, "%s\n", cudl_last_error());
        exit(1);
    }
}

static void halve(cudl_module module)
{
    cudl_array array;
    cudl_array_shape shape = {.size = sizeof shape, .width = SIDE, .height = SIDE};
    check(cudl_array_create(&shape, &array));
    cudl_copy_region copy = {
        .size = sizeof copy,
        .width_bytes = sizeof image[0],
        .height = SIDE,
        .to_array = array,
        .from_host = image,
    };
    check(cudl_memory_copy_region(&copy));

    cudl_texture texture;
    cudl_texture_config reading = {
        .size = sizeof reading,
        .array = array,
        .filter = CUDL_TR_FILTER_MODE_LINEAR,
    };
    check(cudl_texture_create(&reading, &texture));

    cudl_device_ptr out;
    cudl_launch_config launch = {
        .size = sizeof launch,
        .grid = {.x = HALF},
        .block = {.x = HALF},
        .arguments = (void *[]){&out, &texture},
    };
    check(cudl_memory_allocate(sizeof halved, &out));
    check(cudl_module_get_function(module, "halve", &launch.function));
    check(cudl_launch(&launch, NULL));
    check(cudl_memory_download(halved, out, sizeof halved));

    check(cudl_memory_free(out));
    check(cudl_texture_destroy(texture));
    check(cudl_array_destroy(array));
}

int main(void)
{
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            image[y][x] = (float)((x * 7 + y * 13) % 64);

    cudl_device device;
    cudl_context context;
    cudl_module module;
    check(cudl_device_choose(NULL, &device));
    check(cudl_context_retain_primary(device, &context));
    check(cudl_context_push(context));
    check(cudl_module_load(ptx, sizeof ptx, NULL, &module, NULL));

    halve(module);
    check(cudl_module_unload(module));
    check(cudl_context_pop(NULL));
    check(cudl_context_release_primary(device));

    for (int y = 0; y < SIDE; y += 2) {
        for (int x = 0; x < SIDE; x += 2) {
            float mean =
                (image[y][x] + image[y][x + 1] + image[y + 1][x] + image[y + 1][x + 1]) / 4;
            if (halved[y / 2][x / 2] != mean) {
                fprintf(stderr, "wrong: pixel (%d, %d) is not %g\n", x / 2, y / 2, mean);
                return 1;
            }
        }
    }
    printf("All %d pixels are right.\n", HALF * HALF);
    return 0;
}
