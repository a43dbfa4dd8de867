gfilter_module(api buffer.c call.c chains.c comparison.c contexts.c)
target_compile_definitions(gfilter_api PRIVATE GF_LIBRARY_VERSION="${PROJECT_VERSION}")

# The library works on pixels in memory, so it leaves out the codecs and all they depend on.
get_target_property(objects gfilter_internal LINK_LIBRARIES)
list(FILTER objects INCLUDE REGEX "^gfilter_")
list(FILTER objects EXCLUDE REGEX "^gfilter_(codec|golden)")
list(TRANSFORM objects REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
add_library(gfilter_comparison OBJECT ../golden/compare.c ../golden/wide.c)
target_include_directories(gfilter_comparison PRIVATE ${PROJECT_SOURCE_DIR}/src)

find_package(OpenCL REQUIRED)
foreach(kind IN ITEMS shared static)
    string(TOUPPER ${kind} type)
    add_library(gfilter_${kind} ${type} ${objects} $<TARGET_OBJECTS:gfilter_comparison>)
    target_include_directories(gfilter_${kind} INTERFACE
                               $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
    target_link_libraries(gfilter_${kind} PRIVATE
                          OpenCL::OpenCL PkgConfig::XXHASH Threads::Threads m ${CMAKE_DL_LIBS})
    set_target_properties(gfilter_${kind} PROPERTIES OUTPUT_NAME gfilter)
endforeach()
set_target_properties(gfilter_shared PROPERTIES
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# Hidden symbols in an archive still clash with a program's own, so it is made into one object in
# which they are local. Objects for link-time optimisation cannot be treated so.
if(NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION AND NOT CMAKE_C_FLAGS MATCHES -flto)
    set(archive $<TARGET_FILE:gfilter_static>)
    add_custom_command(TARGET gfilter_static POST_BUILD
                       COMMAND ${CMAKE_LINKER} -r --whole-archive ${archive} -o gfilter.o
                       COMMAND ${CMAKE_OBJCOPY} --localize-hidden gfilter.o
                       COMMAND ${CMAKE_COMMAND} -E rm ${archive}
                       COMMAND ${CMAKE_AR} rcs ${archive} gfilter.o
                       VERBATIM)
endif()
