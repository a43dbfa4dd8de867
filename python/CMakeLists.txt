# pip names its interpreter. Otherwise it is the one that the tests use.
if(NOT SKBUILD)
    find_program(Python_EXECUTABLE python3 HINTS /usr/bin REQUIRED)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             ${SKBUILD_SABI_COMPONENT})

if(SKBUILD_SABI_VERSION)
    set(stable_abi USE_SABI ${SKBUILD_SABI_VERSION})
endif()
file(GLOB sources CONFIGURE_DEPENDS native/*.c)
Python_add_library(python_native MODULE ${stable_abi} WITH_SOABI ${sources})
target_link_libraries(python_native PRIVATE gfilter::static)
# Another copy of libgfilter in the process must not mix with this one.
target_link_options(python_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(python_native PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY gfilter)

if(SKBUILD)
    install(TARGETS python_native DESTINATION gfilter)
    install(TARGETS gfilter DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
    # This folder of the build can then be put on PYTHONPATH.
    file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.py */*.pyi */py.typed)
    foreach(module IN LISTS modules)
        configure_file(${module} ${module} COPYONLY)
    endforeach()
endif()
