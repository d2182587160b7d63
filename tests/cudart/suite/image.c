/* The suite's device code, packed and registered without nvcc. */
#include "suite.h"

#include <cudl/sim.h>

const char test_ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                        ".global .align 4 .u32 counter[4] = {1, 2, 3, 4};\n"
                        ".visible .global .attribute(.managed) .align 4 .u32 managed = 7;\n"
                        ".visible .entry store(.param .u64 p, .param .u32 v)\n{\n"
                        "  .reg .u64 %p;\n  .reg .u32 %v;\n"
                        "  ld.param.u64 %p, [p];\n  ld.param.u32 %v, [v];\n"
                        "  st.u32 [%p], %v;\n  ret;\n}\n"
                        ".visible .entry idle()\n{\n  ret;\n}\n"
                        ".visible .entry fault()\n{\n  trap;\n}\n";

void **managed_image;
const char store[] = "store", idle[] = "idle", fault[] = "fault", absent[] = "absent";
int counter[4];
int *managed;

/* A fatbin with one PTX entry, and the wrapper that points to it. */
struct packed_ptx {
    int wrapper_magic, wrapper_version;
    const void *fatbin, *parts;

    uint32_t magic;
    uint16_t version, header_size;
    uint64_t entries_size;

    uint16_t kind, entry_version;
    uint32_t entry_header_size;
    uint64_t text_size;
    uint32_t packed_size, options_offset;
    uint16_t minor, major;
    uint32_t architecture;
    uint64_t name, flags, unused[2], options;
    char text[1024];
};

void **register_ptx(const char *ptx)
{
    static struct packed_ptx images[8];
    static size_t count;
    struct packed_ptx *image = &images[count++];
    *image = (struct packed_ptx){
        .wrapper_magic = 0x466243b1,
        .wrapper_version = 1,
        .fatbin = &image->magic,
        .magic = 0xba55ed50,
        .version = 1,
        .header_size = 16,
        .entries_size = 72 + sizeof image->text,
        .kind = 1,
        .entry_version = 0x101,
        .entry_header_size = 72,
        .text_size = sizeof image->text,
        .options_offset = 64,
        .major = (uint16_t)(ptx[strlen(".version ")] - '0'),
        .architecture = 75,
        .flags = 0x11,
    };
    snprintf(image->text, sizeof image->text, "%s", ptx);
    return __cudaRegisterFatBinary(image);
}

void register_kernel(void **image, const void *host, const char *name)
{
    __cudaRegisterFunction(image, host, (char *)name, name, -1, NULL, NULL, NULL, NULL, NULL);
}

void register_test_image(void)
{
    void **test_image = register_ptx(test_ptx);
    register_kernel(test_image, store, store);
    register_kernel(test_image, idle, idle);
    register_kernel(test_image, fault, fault);
    register_kernel(test_image, absent, absent);
    __cudaRegisterVar(test_image, (char *)counter, "counter", "counter", 0, sizeof counter, 0, 0);
    __cudaRegisterFatBinaryEnd(test_image);

    managed_image = register_ptx(test_ptx);
    __cudaRegisterManagedVar(managed_image, (void **)&managed, "managed", "managed", 0, 4, 0, 0);
    __cudaRegisterFatBinaryEnd(managed_image);
}

int launch_store(const void *kernel, void *address, int value, cudaStream_t stream)
{
    return cudaLaunchKernel(kernel, ONE, ONE, (void *[]){&address, &value}, 0, stream);
}

static cudl_status store_body(const cudl_sim_launch *launch, __attribute__((unused)) void *user)
{
    int *to = launch->memory(*(cudl_device_ptr *)launch->arguments[0], sizeof *to);
    if (to)
        *to = *(int *)launch->arguments[1];
    return CUDL_SUCCESS;
}

static cudl_status fault_body(__attribute__((unused)) const cudl_sim_launch *launch,
                              __attribute__((unused)) void *user)
{
    return CUDL_ERROR_LAUNCH_FAILED;
}

void give_kernels_bodies(void *driver_library)
{
    cudl_sim_control_fn control;
    *(void **)&control = dlsym(driver_library, "cudl_sim_control");
    if (!control)
        return;
    const cudl_sim *sim = control();
    sim->set_kernel(store, store_body, NULL);
    sim->set_kernel(fault, fault_body, NULL);
}
