file(GLOB sources CONFIGURE_DEPENDS *.c)
gfilter_module(api ${sources})
target_compile_definitions(gfilter_api PRIVATE GF_LIBRARY_VERSION="${PROJECT_VERSION}")

# The library is every module's objects, linked to whatever the modules link.
get_target_property(modules gfilter_internal LINK_LIBRARIES)
list(FILTER modules INCLUDE REGEX "^gfilter_")
list(TRANSFORM modules REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
set(needs Threads::Threads m ${CMAKE_DL_LIBS})
foreach(module IN LISTS modules)
    get_target_property(linked ${module} LINK_LIBRARIES)
    if(linked)
        list(APPEND needs ${linked})
    endif()
endforeach()
# CMake brackets what was linked from another folder with markers, which must not lose their pairs.
list(FILTER needs EXCLUDE REGEX "^::@")
list(REMOVE_DUPLICATES needs)

find_package(OpenCL REQUIRED)
foreach(kind IN ITEMS shared static)
    string(TOUPPER ${kind} type)
    add_library(gfilter_${kind} ${type} ${objects})
    target_include_directories(gfilter_${kind} INTERFACE
                               $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
    target_link_libraries(gfilter_${kind} PRIVATE ${needs})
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
