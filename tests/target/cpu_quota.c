/* Reading a cgroup's CPU quota, from folders that imitate Linux's. */
#include "support.h"

#include "target/staging/cpus.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char root[64];

static void put(const char *name, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static unsigned quota_for(const char *membership)
{
    char path[256];
    put("cgroup", membership);
    snprintf(path, sizeof path, "%s/cgroup", root);
    return cudli_cgroup_cpus(path, root);
}

TEST(the_tightest_quota_of_a_group_and_its_parents_holds)
{
    put("a/cpu.max", "250000 100000\n");
    put("a/b c/cpu.max", "max 100000\n");
    put("a/b c/d/cpu.max", "800000 100000\n");
    put("small/cpu.max", "50000 100000\n");
    assert_int_equal(quota_for("0::/\n"), 0);
    assert_int_equal(quota_for("0::/a/b c/d\n"), 2);
    assert_int_equal(quota_for("0::/small"), 1);
    put("cpu.max", "300000 100000\n");
    assert_int_equal(quota_for("0::/not/mounted/in/this/container\n"), 3);
}

TEST(version_1_has_the_quota_in_two_files)
{
    put("cpu,cpuacct/job/cpu.cfs_quota_us", "400000\n");
    put("cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
    put("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    put("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    assert_int_equal(quota_for("5:memory:/job\n4:cpu,cpuacct:/job\nnonsense\n"), 4);
    assert_int_equal(quota_for("4:cpu,cpuacct:/\n"), 0);
    assert_int_equal(cudli_cgroup_cpus("no such file", root), 0);
}

static int make_root(__attribute__((unused)) void **state)
{
    snprintf(root, sizeof root, "/tmp/cudl-quota-XXXXXX");
    return mkdtemp(root) ? 0 : -1;
}

static int remove_one(const char *path, __attribute__((unused)) const struct stat *info,
                      __attribute__((unused)) int kind, __attribute__((unused)) struct FTW *place)
{
    return remove(path);
}

static int remove_root(__attribute__((unused)) void **state)
{
    return nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_quota_of_a_group_and_its_parents_holds),
        cmocka_unit_test(version_1_has_the_quota_in_two_files),
    };
    return cmocka_run_group_tests(tests, make_root, remove_root);
}
