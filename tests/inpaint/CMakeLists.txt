file(GLOB references CONFIGURE_DEPENDS ../support/reference*.c)
gfilter_test(inpaint test_inpaint.c ../backends/inputs.c ../backends/tolerance.c ../backends/trial.c
             ${references})
set_tests_properties(inpaint PROPERTIES TIMEOUT 900)
gfilter_thread_tests(inpaint threads)

gfilter_python_test(inpaint_commands test_commands.py once)
