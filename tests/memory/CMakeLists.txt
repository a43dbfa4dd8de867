gfilter_python_test(memory test_budget.py once)
