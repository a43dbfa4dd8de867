if(GFILTER_INSTALL AND PROJECT_IS_TOP_LEVEL)
    gfilter_python_test(packaging test_packaging.py once)
endif()
