pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# gfilter_test(NAME SOURCE...) builds a cmocka program, test_NAME, and registers it as NAME.
function(gfilter_test name)
    add_executable(test_${name} ${ARGN})
    target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(test_${name} PRIVATE gfilter_internal PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND test_${name})
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
