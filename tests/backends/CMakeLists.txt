gfilter_test(backends
    inputs.c main.c tolerance.c trial.c test_diffusion.c test_faults.c test_sweeps.c
    ../support/reference.c ../support/reference_filters.c)
set_tests_properties(backends PROPERTIES LABELS threads TIMEOUT 900)
