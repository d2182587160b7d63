#include "samples.h"

#include "base/library.h"
#include "base/paths.h"
#include "code/cubin.h"
#include "code/ptx_lexer.h"

#include <stdlib.h>

static char *read_test_file(const char *name)
{
    char path[CUDLI_PATH_MAX];
    char *text = NULL;
    size_t size;
    assert_true(cudli_path_format(path, "%s/tests/code/%s", getenv("CUDL_TEST_SOURCE"), name));
    assert_int_equal(cudli_file_read(path, 1 << 20, &text, &size), 0);
    return text;
}

static int take_version(char **at)
{
    int major = (int)strtol(*at, at, 10);
    return major * 10 + (int)strtol(*at + 1, at, 10);
}

const struct construct *constructs(size_t *count)
{
    static struct construct rows[200];
    char *table = read_test_file("constructs.tsv");
    *count = 0;
    for (char *at = strchr(strstr(table, "\nname\t") + 1, '\n') + 1; *at;
         at = strchr(at, '\n') + 1) {
        assert_true(*count < CUDLI_COUNT_OF(rows));
        struct construct *row = &rows[(*count)++];
        snprintf(row->name, sizeof row->name, "%.*s", (int)strcspn(at, "\t"), at);
        row->target = (int)strtol(strchr(at, '\t'), &at, 10);
        row->since = take_version(&at);
        row->lowest = take_version(&at);
        snprintf(row->code, sizeof row->code, "%.*s", (int)strcspn(at + 1, "\r\n"), at + 1);
    }
    free(table);
    return rows;
}

struct cudli_bytes construct_ptx(const struct construct *construct, int version)
{
    bool for_module = strncmp(construct->code, "MODULE", 6) == 0;
    char numbers[2][16];
    snprintf(numbers[0], sizeof numbers[0], "%d.%d", version / 10, version % 10);
    snprintf(numbers[1], sizeof numbers[1], "%d", construct->target);
    const char *const blanks[][2] = {
        {"VERSION", numbers[0]},
        {"TARGET", numbers[1]},
        {"MODULE", for_module ? construct->code + 6 : ""},
        {"CONSTRUCT", for_module ? "" : construct->code},
    };
    char *kernel = read_test_file("construct.ptx");
    struct cudli_bytes ptx = {0};
    const char *at = kernel;
    for (size_t i = 0; i < CUDLI_COUNT_OF(blanks); i++) {
        const char *blank = strstr(at, blanks[i][0]);
        assert_non_null(blank);
        cudli_bytes_print(&ptx, "%.*s%s", (int)(blank - at), at, blanks[i][1]);
        at = blank + strlen(blanks[i][0]);
    }
    cudli_bytes_print(&ptx, "%s", at);
    free(kernel);
    return ptx;
}

struct cudli_bytes kernel_ptx(int version, const char *target, const char *statement)
{
    struct cudli_bytes ptx = {0};
    cudli_bytes_print(&ptx,
                      ".version %d.%d\n.target %s\n.address_size 64\n"
                      ".visible .entry fill(.param .u64 out)\n{\n"
                      "    .reg .b32 %%r;\n    .reg .b64 %%rd<2>;\n"
                      "    ld.param.u64 %%rd0, [out];\n    mov.b32 %%r, 3;\n"
                      "    %s\n"
                      "    st.u32 [%%rd0], %%r;\n    ret;\n}\n",
                      version / 10, version % 10, target, statement);
    return ptx;
}

struct cudli_bytes empty_cubin(int architecture, int release)
{
    bool abi_8 = release >= 13000 || architecture >= 100;
    char header[64] = "\177ELF\2\1\1";
    header[7] = abi_8 ? 0x41 : 0x33;
    header[8] = abi_8 ? 8 : 7;
    cudli_number_put(header + 16, 2, 2);
    cudli_number_put(header + 18, 2, CUDLI_ELF_MACHINE_CUDA);
    cudli_number_put(header + 20, 4, abi_8 ? 1 : (uint64_t)release / 100 + release % 100 / 10);
    cudli_number_put(header + 48, 4, (uint64_t)architecture << (abi_8 ? 8 : 0));
    struct cudli_bytes cubin = {0};
    cudli_bytes_add(&cubin, (struct cudli_view){header, sizeof header});
    return cubin;
}

static void add_number(struct cudli_bytes *bytes, size_t size, uint64_t number)
{
    cudli_number_put(cudli_bytes_extend(bytes, size), size, number);
}

/* Both packings can hold bytes as they are: LZ4 as one run of literals, Zstandard as a raw block.
 */
static void add_packed(struct cudli_bytes *out, struct cudli_view code, enum cudli_packing packing)
{
    if (packing == CUDLI_PACKING_LZ4) {
        add_number(out, 1, 0xf0);
        for (size_t i = 0; i < (code.size - 15) / 255; i++)
            add_number(out, 1, 255);
        add_number(out, 1, (code.size - 15) % 255);
    } else if (packing == CUDLI_PACKING_ZSTD) {
        add_number(out, 4, 0xfd2fb528);
        add_number(out, 1, 0xa0);
        add_number(out, 4, code.size);
        add_number(out, 3, code.size << 3 | 1);
    }
    cudli_bytes_add(out, code);
}

/* Written without the library's help, from the format as docs/internals/lowering.md gives it. */
static void add_entry(struct cudli_bytes *fatbin, const struct cudli_fatbin_entry *entry)
{
    static const uint64_t packing_flags[] = {0, 0x2000, 0x8000};
    struct cudli_bytes payload = {0};
    add_packed(&payload, entry->payload, entry->packing);
    size_t packed_size = entry->packing ? payload.size : 0;
    cudli_bytes_align(&payload, 8);
    char header[96] = "";
    cudli_number_put(header, 4, 0x01010000 | entry->kind);
    cudli_number_put(header + 4, 4, sizeof header);
    cudli_number_put(header + 8, 8, payload.size);
    cudli_number_put(header + 16, 4, packed_size);
    cudli_number_put(header + 20, 4, 64);
    cudli_number_put(header + 24, 4, (uint64_t)(entry->version / 10) << 16 | entry->version % 10);
    cudli_number_put(header + 28, 4, (uint64_t)entry->target.architecture);
    cudli_number_put(header + 40, 8,
                     0x11 | packing_flags[entry->packing] | (entry->target.suffix ? 0x100000 : 0));
    cudli_number_put(header + 56, 8, entry->packing ? entry->payload.size : 0);
    cudli_number_put(header + 64, 8, (uint64_t)strlen(SAMPLE_OPTIONS) << 32 | 72);
    memcpy(header + 72, SAMPLE_OPTIONS, sizeof SAMPLE_OPTIONS);
    if (!fatbin->size) {
        add_number(fatbin, 8, 0x00100001ba55ed50);
        add_number(fatbin, 8, 0);
    }
    cudli_bytes_add(fatbin, (struct cudli_view){header, sizeof header});
    cudli_bytes_add(fatbin, cudli_bytes_view(&payload));
    cudli_number_put(fatbin->data + 8, 8, fatbin->size - 16);
    cudli_bytes_free(&payload);
}

void add_ptx(struct cudli_bytes *fatbin, struct cudli_bytes ptx, enum cudli_packing packing)
{
    struct cudli_ptx_header header;
    assert_true(cudli_ptx_read_header(ptx.data, &header));
    add_entry(fatbin, &(struct cudli_fatbin_entry){CUDLI_ENTRY_PTX, header.target, header.version,
                                                   packing, .payload = {ptx.data, ptx.size + 1}});
    cudli_bytes_free(&ptx);
}

void add_cubin(struct cudli_bytes *fatbin, struct cudli_bytes cubin, enum cudli_packing packing)
{
    struct cudli_elf elf;
    assert_ok(cudli_elf_open(cudli_bytes_view(&cubin), &elf));
    add_entry(fatbin, &(struct cudli_fatbin_entry){CUDLI_ENTRY_CUBIN, cudli_cubin_target(&elf),
                                                   10 + (int)elf.abi_version, packing,
                                                   .payload = cudli_bytes_view(&cubin)});
    cudli_bytes_free(&cubin);
}

void need_zstd(void)
{
    char reason[200];
    void *library = cudli_library_open(CUDL_ZSTD_LIBRARY, reason, sizeof reason);
    if (!library)
        skip_because("this system has no libzstd");
    cudli_library_close(library);
}
