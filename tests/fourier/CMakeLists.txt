file(GLOB references CONFIGURE_DEPENDS ../support/reference*.c)
gfilter_test(fourier test_fourier.c ../backends/inputs.c ../backends/tolerance.c
             ../backends/trial.c ${references})
set_tests_properties(fourier PROPERTIES LABELS once TIMEOUT 900)

gfilter_python_test(fourier_commands test_commands.py once)
