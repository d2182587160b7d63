/* The recorded answers in tests/data/occupancy. */
#include "cases.h"

#include "base/paths.h"

#include <stdlib.h>
#include <string.h>

struct table {
    FILE *file;
    int row;
    char line[1024];
    char *cells[32];
};

static bool next_row(struct table *table)
{
    if (!fgets(table->line, sizeof table->line, table->file)) {
        fclose(table->file);
        return false;
    }
    char *cell = table->line;
    for (size_t i = 0; i < 32; i++) {
        table->cells[i] = cell;
        cell += strcspn(cell, "\t\r\n");
        if (*cell)
            *cell++ = '\0';
    }
    table->row++;
    return true;
}

static void open_table(const char *name, struct table *table)
{
    char path[CUDLI_PATH_MAX];
    assert_true(
        cudli_path_format(path, "%s/tests/data/occupancy/%s", getenv("CUDL_TEST_SOURCE"), name));
    *table = (struct table){.file = cudli_file_open(path, "r"), .row = -1};
    assert_non_null(table->file);
    assert_true(next_row(table));
}

static int number(const struct table *table, size_t column)
{
    return (int)strtol(table->cells[column], NULL, 10);
}

static void expect(const struct table *table, size_t column, int got)
{
    if (strcmp(table->cells[column], "?") != 0 && got != number(table, column))
        fail_msg("row %d, column %zu: %d, not %s", table->row, column, got, table->cells[column]);
}

static struct launch launch_in(const struct table *table)
{
    return (struct launch){
        named(table->cells[0]),
        *NEEDS(.registers = number(table, 2), .static_shared = (size_t)number(table, 3),
               .dynamic_shared = (size_t)number(table, 4), .barriers = number(table, 5),
               .carveout = number(table, 6),
               .flags = CUDL_NEEDS_CARVEOUT | (number(table, 7) ? CUDL_NEEDS_OPTIN : 0)),
        number(table, 1),
    };
}

TEST(every_answer_of_nvidias_header_is_exact)
{
    struct table table;
    for (open_table("occupancy-header.tsv", &table); next_row(&table);) {
        struct launch launch = launch_in(&table);
        /* These answers are header 13.2's. NVIDIA halved the barriers of 10.3 in header 13.3. */
        if (launch.sm.major == 10 && launch.sm.minor == 3)
            launch.sm.barriers_per_sm = 64;
        expect(&table, 8, occupancy_of(&launch).blocks);
    }
    assert_int_equal(table.row, 1500);
}

/* With a carve-out, the driver's search sometimes contradicts its own count of blocks. */
TEST(every_answer_of_an_h100_is_exact_but_where_its_search_ignores_the_carveout)
{
    struct table table;
    int ignored = 0;
    for (open_table("occupancy-h100.tsv", &table); next_row(&table);) {
        struct launch launch = launch_in(&table);
        cudl_block_choice best = {.size = sizeof best};
        launch.sm.sm_count = 132;
        expect(&table, 8, occupancy_of(&launch).blocks);
        assert_ok(cudl_occupancy_best_block_size(&launch.sm, &launch.needs, NULL, &best));
        if (launch.needs.carveout > 0 &&
            (best.block_size != number(&table, 9) || best.min_grid_size != number(&table, 10))) {
            ignored++;
            launch.needs.carveout = -1;
            assert_ok(cudl_occupancy_best_block_size(&launch.sm, &launch.needs, NULL, &best));
        }
        expect(&table, 9, best.block_size);
        expect(&table, 10, best.min_grid_size);
    }
    assert_int_equal(table.row, 4000);
    assert_int_equal(ignored, 26);
}

TEST(every_cluster_count_of_an_h100_is_exact)
{
    static const int groups[] = {18, 18, 16, 16, 16, 16, 16, 8, 2, 2, 2, 2};
    cudl_architecture sm = named("9.0");
    struct table table;
    for (open_table("clusters-h100.tsv", &table); next_row(&table);) {
        const cudl_kernel_needs *needs =
            NEEDS(.registers = number(&table, 1), .dynamic_shared = (size_t)number(&table, 2),
                  .flags = CUDL_NEEDS_OPTIN);
        int blocks = occupancy_on("9.0", needs, number(&table, 0)).blocks;
        expect(&table, 3, blocks);
        for (int given = 0; given < 2; given++) {
            cudl_cluster_occupancy found = {.size = sizeof found};
            assert_ok(cudl_occupancy_clusters(&sm, blocks, number(&table, 4), given ? groups : NULL,
                                              given ? 12 : 0, &found));
            expect(&table, 5, found.clusters);
            assert_int_equal(found.estimated, !given);
            assert_int_equal(found.portable, number(&table, 4) <= 8);
        }
    }
    assert_int_equal(table.row, 128);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_answer_of_nvidias_header_is_exact),
        cmocka_unit_test(
            every_answer_of_an_h100_is_exact_but_where_its_search_ignores_the_carveout),
        cmocka_unit_test(every_cluster_count_of_an_h100_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
