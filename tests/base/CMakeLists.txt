gfilter_test(cgroup test_cgroup.c)
