pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
# The system's interpreter comes first, because it sees the modules that scripts/test installs.
find_program(GFILTER_PYTHON python3 HINTS /usr/bin REQUIRED)

# Labels say where .ci/run runs a test besides the default build:
#   threads   also under ThreadSanitizer, so it must not need OpenCL
#   stb       also in the build without the fast codecs
#   once      not under the sanitizers: slow, and they would learn nothing new
#   oclgrind  runs kernels in the simulator, so not under the sanitizers either
#
# A test that lacks a tool skips with the words "TOOL is not installed", or is DISABLED. Either fails
# .ci/run, which installs all that scripts/packages lists.

# gfilter_test(NAME SOURCE...) builds a cmocka program, test_NAME, and registers it as NAME.
function(gfilter_test name)
    add_executable(test_${name} ${ARGN})
    target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(test_${name} PRIVATE gfilter_internal PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND test_${name})
endfunction()

# gfilter_python_test(NAME FILE [LABEL...]) registers a unittest file as NAME. It finds the command
# in $GFILTER, and can import from tests/.
function(gfilter_python_test name file)
    add_test(NAME ${name} COMMAND ${GFILTER_PYTHON} -B -m unittest -v ${file}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set(environment GFILTER=$<TARGET_FILE:gfilter> PYTHONPATH=${PROJECT_SOURCE_DIR}/tests
                    GFILTER_FAST_CODECS=$<BOOL:${GFILTER_FAST_CODECS}>
                    GFILTER_SANITIZE=${GFILTER_SANITIZE})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" LABELS "${ARGN}")
endfunction()

# gfilter_thread_tests(NAME PATTERN...) gives ThreadSanitizer only the cases of test_NAME that match.
# The others share their work among threads in the same ways, and would take it minutes.
function(gfilter_thread_tests name)
    if(GFILTER_SANITIZE STREQUAL "thread")
        foreach(pattern IN LISTS ARGN)
            add_test(NAME ${name}_${pattern} COMMAND test_${name} *${pattern}*)
            set_tests_properties(${name}_${pattern} PROPERTIES
                LABELS threads PASS_REGULAR_EXPRESSION "PASSED  \\] [1-9]"
                FAIL_REGULAR_EXPRESSION "FAILED|ThreadSanitizer")
        endforeach()
    endif()
endfunction()

# gfilter_oclgrind_tests(NAME PATTERN) runs the cases of test_NAME that match in the simulator, which
# only prints what it finds. Its second device has the least that OpenCL 1.2 promises of local and
# constant memory, and small work-groups.
find_program(GFILTER_OCLGRIND oclgrind)
function(gfilter_oclgrind_tests name pattern)
    set(limits_roomy --local-mem-size 49152)
    set(limits_small --max-wgsize 64 --local-mem-size 16384 --constant-mem-size 65536)
    foreach(device IN ITEMS roomy small)
        add_test(NAME ${name}_oclgrind_${device}
                 COMMAND ${GFILTER_OCLGRIND} --data-races --check-api ${limits_${device}}
                         $<TARGET_FILE:test_${name}> ${pattern})
        set_tests_properties(${name}_oclgrind_${device} PROPERTIES
            LABELS oclgrind ENVIRONMENT GFILTER_TEST_DEVICE=opencl
            DISABLED $<NOT:$<BOOL:${GFILTER_OCLGRIND}>> FAIL_REGULAR_EXPRESSION
            "Invalid (read|write)|[Dd]ata race|divergence|OpenCL runtime error")
    endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
