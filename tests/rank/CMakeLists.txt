file(GLOB references CONFIGURE_DEPENDS ../support/reference*.c)
gfilter_test(rank test_rank.c ../backends/inputs.c ../backends/tolerance.c ../backends/trial.c
             ${references})
set_tests_properties(rank PROPERTIES TIMEOUT 900)

gfilter_python_test(rank_commands test_commands.py once)
