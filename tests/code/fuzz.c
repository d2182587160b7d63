/*
 * A fuzz target for every reader in loader/code. readers.c runs it on seeded mutations, and
 * tools/fuzz links it with libFuzzer. It traps on a broken property, and the sanitizers catch the
 * rest.
 */
#include "fuzz.h"

#include "code/archive.h"
#include "code/carry.h"
#include "code/declarations.h"
#include "code/detect.h"
#include "code/embedded.h"
#include "code/image.h"

static void require(bool property)
{
    if (!property)
        __builtin_trap();
}

static void require_explained(cudl_status status)
{
    require(status == CUDL_SUCCESS || cudl_last_error()[0] != '\0');
    cudli_set_error("%s", "");
}

static void carry_twice(struct cudli_view image, const struct cudli_recipient *recipient)
{
    struct cudli_bytes first = {0};
    struct cudli_bytes second = {0};
    require_explained(cudli_image_check(image, recipient));
    cudl_status status = cudli_image_carry(image, recipient, &first);
    require_explained(status);
    require(cudli_image_carry(image, recipient, &second) == status);
    if (status == CUDL_SUCCESS) {
        require(cudli_view_equal(cudli_bytes_view(&first), cudli_bytes_view(&second)));
        require(cudli_image_check_whole(cudli_bytes_view(&first)) == CUDL_SUCCESS);
    }
    cudli_bytes_free(&first);
    cudli_bytes_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cudli_view image = {(const char *)data, size};
    int gpu = 90;
    cudli_code_kind_of(image);
    carry_twice(image, &(struct cudli_recipient){.release = 11000});
    carry_twice(image, &(struct cudli_recipient){12000, &gpu, 1, .linking = true});

    struct cudli_declarations declarations = {0};
    require_explained(cudli_declarations_read(image, gpu, &declarations));
    cudli_declarations_free(&declarations);

    for (struct cudli_view rest = image, found; cudli_embedded_next(&rest, &found);)
        require(found.data >= image.data && found.data + found.size <= image.data + size);
    for (struct cudli_archive archive = {.rest = image}; cudli_archive_next(&archive);)
        require(archive.bytes.data + archive.bytes.size <= image.data + size);
    return 0;
}
