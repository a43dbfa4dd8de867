/* The cache stays within its bound, at the cost of nothing but its own oldest entries. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "opencl/cache.h"
#include "support/testing.h"

enum {
    ENTRY_BYTES = GF_CL_CACHE_BYTES / 10,
    FITTING = 9, /* with their checksums */
    DAY = 24 * 3600,
};

static char folder[32];
static uint8_t *contents;

static XXH128_hash_t key_of(int number)
{
    return XXH3_128bits(&number, sizeof number);
}

static const char *path_of(int number, const char *suffix)
{
    static char path[PATH_MAX];
    const XXH128_hash_t key = key_of(number);
    snprintf(path, sizeof path, "%s/%016" PRIx64 "%016" PRIx64 "%s", folder, key.high64, key.low64,
             suffix);
    return path;
}

static void age(const char *path, int days)
{
    const struct timespec then = {.tv_sec = time(NULL) - (time_t)days * DAY};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static bool loads(int number)
{
    gf_bytes found = {0};
    const bool hit = gf_cl_cache_load(key_of(number), &found) && found.size == ENTRY_BYTES;
    gf_bytes_free(&found);
    return hit;
}

/* Entry 0 is the oldest. */
static void fill(void)
{
    for (int i = 0; i < FITTING; i++) {
        gf_cl_cache_store(key_of(i), contents, ENTRY_BYTES);
        age(path_of(i, ""), 100 - i);
    }
    for (int i = 0; i < FITTING; i++)
        assert_true(exists(path_of(i, "")));
}

static off_t sum_sizes(bool removes)
{
    off_t total = 0;
    DIR *listing = opendir(folder);
    assert_non_null(listing);
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (fstatat(dirfd(listing), entry->d_name, &status, 0) != 0 || !S_ISREG(status.st_mode))
            continue;
        total += status.st_size;
        if (removes)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
    return total;
}

static void test_the_entries_used_longest_ago_go_first(void **state)
{
    (void)state;
    fill();
    assert_true(loads(0));
    gf_cl_cache_store(key_of(FITTING), contents, ENTRY_BYTES);
    assert_in_range(sum_sizes(false), GF_CL_CACHE_BYTES / 2, GF_CL_CACHE_BYTES);
    assert_false(exists(path_of(1, "")));
    assert_true(loads(0) && loads(FITTING - 1) && loads(FITTING));
}

static void leave_file(const char *path, off_t size)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    assert_true(file >= 0 && ftruncate(file, size) == 0 && close(file) == 0);
    age(path, 1000);
}

static void test_only_its_own_files_are_counted_and_deleted(void **state)
{
    (void)state;
    const char *const suffixes[] = {"", ".jpg", ".backup"};
    for (int i = 0; i < (int)COUNT_OF(suffixes); i++)
        leave_file(path_of(-1 - i, suffixes[i]), 3 * (off_t)ENTRY_BYTES);
    leave_file(path_of(-9, ".gfilter-Ab12Cd"), 100);
    for (int i = 0; i < 7; i++)
        gf_cl_cache_store(key_of(i), contents, ENTRY_BYTES);
    assert_true(loads(0));
    for (int i = 7; i < 12; i++)
        gf_cl_cache_store(key_of(i), contents, ENTRY_BYTES);
    assert_false(exists(path_of(-9, ".gfilter-Ab12Cd")));
    for (int i = 0; i < (int)COUNT_OF(suffixes); i++)
        assert_true(exists(path_of(-1 - i, suffixes[i])));
}

static void test_two_processes_trim_at_once(void **state)
{
    (void)state;
    fill();
    const pid_t child = fork();
    const int first = child == 0 ? 100 : 200;
    for (int i = first; i < first + 4; i++)
        gf_cl_cache_store(key_of(i), contents, ENTRY_BYTES);
    if (child == 0)
        _exit(0);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_in_range(sum_sizes(false), GF_CL_CACHE_BYTES / 2, GF_CL_CACHE_BYTES);
    assert_true(loads(103) && loads(203));
}

static int make_folder(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/gfilter-cache-XXXXXX");
    contents = calloc(ENTRY_BYTES, 1);
    return !contents || !mkdtemp(folder) || setenv("GFILTER_CACHE", folder, 1);
}

static int remove_folder(void **state)
{
    (void)state;
    free(contents);
    sum_sizes(true);
    return rmdir(folder);
}

#define CACHE_TEST(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CACHE_TEST(test_the_entries_used_longest_ago_go_first),
        CACHE_TEST(test_only_its_own_files_are_counted_and_deleted),
        CACHE_TEST(test_two_processes_trim_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
