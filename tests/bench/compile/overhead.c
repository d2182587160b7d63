/* What the cache costs, in new processes: a miss beside bare NVRTC, and a hit in a full cache. */
#include "fresh.h"

#include "base/library.h"
#include "compile/cache/cache.h"
#include "nvrtc_table.h"

enum {
    MISS_ROUNDS = 41,
    HIT_ROUNDS = 101,
};

static cudl_status find_toolkit(cudl_toolkit **toolkit)
{
    cudl_toolkit_options search = {
        .size = sizeof search,
        .architecture = 80,
        .required = CUDL_TOOLKIT_NVRTC | CUDL_TOOLKIT_HEADERS,
    };
    return cudl_toolkit_find(&search, toolkit);
}

/* The least that a program must do, once it knows NVRTC's files. */
static int time_bare(const char *source)
{
    cudl_toolkit *toolkit;
    cudl_toolkit_info info = {.size = sizeof info};
    require(find_toolkit(&toolkit));
    require(cudl_toolkit_get_info(toolkit, &info));
    struct cudli_bytes list = {0};
    cudli_string_list_add(&list, "", info.version >= 12090 ? "--no-cache" : "-DNOTHING");
    cudli_string_list_add(&list, "", "-arch=sm_80");
    for (const char *const *folder = info.include_folders; *folder; folder++)
        cudli_string_list_add(&list, "-I", *folder);
    int count;
    const char **arguments = cudli_string_list_array(&list, &count);

    uint64_t start = cudli_clock_ns();
    struct cudli_nvrtc_table nvrtc;
    void *program;
    size_t size;
    cudli_library_open(cudl_toolkit_get_part_path(toolkit, CUDL_TOOLKIT_NVRTC_BUILTINS), NULL, 0);
    cudli_nvrtc_bind(
        &nvrtc, info.version,
        cudli_library_open(cudl_toolkit_get_part_path(toolkit, CUDL_TOOLKIT_NVRTC), NULL, 0));
    if (nvrtc.CreateProgram(&program, source, "source", 0, NULL, NULL) ||
        nvrtc.CompileProgram(program, count, arguments) || nvrtc.GetCUBINSize(program, &size) ||
        nvrtc.GetCUBIN(program, cudli_bytes_extend(&list, size)) || nvrtc.DestroyProgram(&program))
        return 1;
    return print_time_since(start);
}

static int time_own(const char *cache, const char *source, bool hit)
{
    cudl_compile_options options = {.size = sizeof options, .arch = "sm_80", .cache_folder = cache};
    cudl_compilation *compilation;
    cudl_compilation_info info = {.size = sizeof info};
    uint64_t start = cudli_clock_ns();
    require(cudl_compile(CUDL_CODE_CUDA, source, 0, &options, &compilation));
    require(cudl_compilation_get_info(compilation, &info));
    return info.cached == hit ? print_time_since(start) : 1;
}

static void fill(const char *folder, int count, struct cudli_cache *cache)
{
    cudl_compilation compilation = {.kind = CUDL_CODE_CUBIN};
    cudli_bytes_print(&compilation.image, "%3000s", "");
    cudli_path_format(cache->folder, "%s/%d", folder, count);
    cache->limit = 1 << 30;
    for (int i = 0; i < count; i++)
        cudli_cache_store(cache, (struct cudli_view){(const char *)&i, sizeof i}, cudli_view_of(""),
                          "filler", &compilation);
    cudli_compilation_reset(&compilation);
}

static void measure_misses(const char *folder, const char *self, const char *cache)
{
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        double own[MISS_ROUNDS];
        double bare[MISS_ROUNDS];
        char text[512];
        for (int round = 0; round < MISS_ROUNDS; round++) {
            snprintf(text, sizeof text, "%s// %d\n", sources[i].text, round);
            bare[round] = time_fresh(folder, (const char *[]){self, text, NULL});
            own[round] = time_fresh(folder, (const char *[]){self, text, cache, "miss", NULL});
        }
        snprintf(text, sizeof text, "cache miss among 10000 entries, %s", sources[i].title);
        bench_report(text, "ms", bench_median(own, MISS_ROUNDS), "bare NVRTC",
                     bench_median(bare, MISS_ROUNDS), 1.05);
    }
}

static void measure(const char *folder, void *self)
{
    const char *plain = sources[0].text;
    struct cudli_cache caches[2];
    double hits[2][HIT_ROUNDS];
    for (int i = 0; i < 2; i++) {
        fill(folder, i ? 10000 : 10, &caches[i]);
        time_fresh(folder, (const char *[]){self, plain, caches[i].folder, "miss", NULL});
    }
    for (int round = 0; round < HIT_ROUNDS; round++)
        for (int i = 0; i < 2; i++)
            hits[i][round] =
                time_fresh(folder, (const char *[]){self, plain, caches[i].folder, "hit", NULL});
    /* The goal is "no longer", and a twentieth is left for noise. */
    bench_report("cache hit among 10000 entries", "ms", bench_median(hits[1], HIT_ROUNDS),
                 "among 10", bench_median(hits[0], HIT_ROUNDS), 1.05);
    measure_misses(folder, self, caches[1].folder);
}

int main(int argc, char **argv)
{
    if (argc == 2)
        return time_bare(argv[1]);
    if (argc == 4)
        return time_own(argv[2], argv[1], strcmp(argv[3], "hit") == 0);
    cudl_toolkit *toolkit;
    if (find_toolkit(&toolkit) != CUDL_SUCCESS) {
        puts("skipped: needs NVRTC and the toolkit's headers");
        return 77;
    }
    cudl_toolkit_destroy(toolkit);
    return cudli_with_temporary_folder(measure, argv[0]) != 0;
}
