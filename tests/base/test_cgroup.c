/* Finds the limits in made-up copies of /proc and /sys, laid out as on real systems. */
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cgroup.h"
#include "support/testing.h"

#define GROUPS "proc/self/cgroup"
#define TOP "sys/fs/cgroup/"

static void write_file(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fprintf(file, "%s\n", text);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* `files` alternates names and contents, up to a NULL. */
static void assert_limits(size_t cpus, size_t memory, const char *const *files)
{
    char root[] = "/tmp/gfilter-cgroup-XXXXXX";
    assert_non_null(mkdtemp(root));
    for (; *files; files += 2)
        write_file(root, files[0], files[1]);
    const size_t found_cpus = gf_cgroup_cpu_limit(root);
    const size_t found_memory = gf_cgroup_memory_limit(root);
    nftw(root, remove_entry, 8, FTW_DEPTH);
    assert_int_equal(found_cpus, cpus);
    assert_int_equal(found_memory, memory);
}

#define ASSERT_LIMITS(cpus, memory, ...)                                                           \
    assert_limits(cpus, memory, (const char *const[]){__VA_ARGS__, NULL})

static void test_no_limit(void **state)
{
    (void)state;
    ASSERT_LIMITS(SIZE_MAX, SIZE_MAX, NULL);
    ASSERT_LIMITS(SIZE_MAX, SIZE_MAX, GROUPS, "nonsense\n\n1:cpu");
    ASSERT_LIMITS(SIZE_MAX, SIZE_MAX, GROUPS, "0::/a", TOP "a/cpu.max", "max 100000",
                  TOP "a/memory.max", "max", TOP "b/cpu.max", "100000 100000");
    ASSERT_LIMITS(SIZE_MAX, SIZE_MAX, GROUPS, "3:cpu:/", TOP "cpu/cpu.cfs_quota_us", "-1",
                  TOP "cpu/cpu.cfs_period_us", "100000");
}

static void test_version_2_container(void **state)
{
    (void)state;
    ASSERT_LIMITS(1, 4096, GROUPS, "0::/", TOP "cpu.max", "20000 100000", TOP "memory.max", "4096");
}

static void test_the_tightest_of_nested_groups_counts(void **state)
{
    (void)state;
    ASSERT_LIMITS(3, 5000, GROUPS, "0::/slurm/job:7/step", TOP "slurm/cpu.max", "800000 100000",
                  TOP "slurm/job:7/cpu.max", "125000 50000", TOP "slurm/job:7/step/cpu.max",
                  "max 100000", TOP "slurm/memory.max", "9000", TOP "slurm/job:7/step/memory.max",
                  "5000");
}

static void test_version_1_has_a_group_for_each_controller(void **state)
{
    (void)state;
    ASSERT_LIMITS(4, 7000, GROUPS, "5:cpuset:/other\n4:cpuacct,cpu:/a/b\n3:blkio,memory:/m\n0::/x",
                  TOP "cpu/a/cpu.cfs_quota_us", "400000", TOP "cpu/a/cpu.cfs_period_us", "100000",
                  TOP "cpu/other/cpu.cfs_quota_us", "1", TOP "cpu/other/cpu.cfs_period_us", "1",
                  TOP "memory/m/memory.limit_in_bytes", "7000", TOP "memory/memory.limit_in_bytes",
                  "9223372036854771712");
}

static void test_version_1_container_sees_its_group_at_the_top(void **state)
{
    (void)state;
    ASSERT_LIMITS(2, SIZE_MAX, GROUPS, "4:cpu,cpuacct:/docker/0123", TOP "cpu/cpu.cfs_quota_us",
                  "150000", TOP "cpu/cpu.cfs_period_us", "100000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_no_limit),
        cmocka_unit_test(test_version_2_container),
        cmocka_unit_test(test_the_tightest_of_nested_groups_counts),
        cmocka_unit_test(test_version_1_has_a_group_for_each_controller),
        cmocka_unit_test(test_version_1_container_sees_its_group_at_the_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
