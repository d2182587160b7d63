// A driver-API program that hands the driver an image in one of its ways, and runs the kernel
// `fill`.
//
//   load WAY [FILE]...
//
// It prints "right", "wrong", or the code of the first call that failed.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

extern "C" const char *cudl_last_error() __attribute__((weak));

static void check(CUresult result)
{
    if (result == CUDA_SUCCESS)
        return;
    std::printf("%d %s\n", result, cudl_last_error ? cudl_last_error() : "");
    std::exit(1);
}

static std::string read_file(const char *path)
{
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

static CUjitInputType input_type(const std::string &path)
{
    std::string extension = path.substr(path.rfind('.'));
    return extension == ".ptx"     ? CU_JIT_INPUT_PTX
           : extension == ".cubin" ? CU_JIT_INPUT_CUBIN
           : extension == ".o"     ? CU_JIT_INPUT_OBJECT
           : extension == ".a"     ? CU_JIT_INPUT_LIBRARY
                                   : CU_JIT_INPUT_FATBINARY;
}

static CUmodule link_files(char **paths, bool from_memory)
{
    CUlinkState state;
    check(cuLinkCreate(0, nullptr, nullptr, &state));
    for (; *paths; paths++) {
        std::string code = read_file(*paths);
        CUjitInputType type = input_type(*paths);
        check(from_memory
                  ? cuLinkAddData(state, type, &code[0], code.size() + (type == CU_JIT_INPUT_PTX),
                                  *paths, 0, nullptr, nullptr)
                  : cuLinkAddFile(state, type, *paths, 0, nullptr, nullptr));
    }
    void *cubin;
    size_t size;
    CUmodule module;
    check(cuLinkComplete(state, &cubin, &size));
    check(cuModuleLoadData(&module, cubin));
    return module;
}

// The image is declared as kept, so it is never freed.
static CUmodule load_library(const void *image, const char *path)
{
    CUlibrary library;
    CUmodule module;
    CUlibraryOption option = CU_LIBRARY_BINARY_IS_PRESERVED;
    void *value = reinterpret_cast<void *>(1);
    check(image ? cuLibraryLoadData(&library, image, nullptr, nullptr, 0, &option, &value, 1)
                : cuLibraryLoadFromFile(&library, path, nullptr, nullptr, 0, nullptr, nullptr, 0));
    check(cuLibraryGetModule(&module, library));
    return module;
}

struct Wrapper {
    unsigned magic, version;
    const void *fatbin;
    const void *const *inputs;
};

static CUmodule load(const std::string &way, char **paths)
{
    static std::vector<std::string> files;
    static std::vector<const void *> inputs;
    for (char **path = paths; *path; path++)
        files.push_back(read_file(*path));
    for (size_t i = 1; i <= files.size(); i++)
        inputs.push_back(i < files.size() ? files[i].data() : nullptr);
    const void *image = files[0].data();
    static Wrapper wrapper = {0x466243b1, files.size() > 1 ? 2U : 1U, image,
                              files.size() > 1 ? inputs.data() : nullptr};

    CUmodule module = nullptr;
    if (way == "file")
        check(cuModuleLoad(&module, paths[0]));
    else if (way == "data")
        check(cuModuleLoadData(&module, image));
    else if (way == "data-ex")
        check(cuModuleLoadDataEx(&module, image, 0, nullptr, nullptr));
    else if (way == "fatbinary" || way == "fatbinary-wrapper")
        check(cuModuleLoadFatBinary(&module, way == "fatbinary" ? image : &wrapper));
    else if (way == "link-file" || way == "link-data")
        module = link_files(paths, way == "link-data");
    else
        module = load_library(way == "library-wrapper" ? &wrapper
                              : way == "library-data"  ? image
                                                       : nullptr,
                              paths[0]);
    return module;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    CUcontext context;
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuCtxSetCurrent(context));
    CUfunction fill;
    check(cuModuleGetFunction(&fill, load(argv[1], argv + 2), "fill"));

    int values[64] = {};
    CUdeviceptr memory;
    void *arguments[] = {&memory};
    check(cuMemAlloc(&memory, sizeof values));
    check(cuLaunchKernel(fill, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
    check(cuMemcpyDtoH(values, memory, sizeof values));
    bool right = true;
    for (int i = 0; i < 64; i++)
        right = right && values[i] == 3 * i + 1;
    std::puts(right ? "right" : "wrong");
    return !right;
}
