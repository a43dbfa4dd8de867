gfilter_python_test(manual test_manual.py once)
