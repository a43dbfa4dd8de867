# Each folder is one object library. The list is in order of dependency: a folder may include
# only those before it.
set(GFILTER_MODULES base jpeg codec kernel_text plan ops filter backend cpu opencl pipeline golden
                    io api)

function(gfilter_module name)
    add_library(gfilter_${name} OBJECT ${ARGN})
    target_include_directories(gfilter_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(gfilter_internal PUBLIC gfilter_${name})
endfunction()

# Everything, private symbols included: what the command, the tests and the benchmarks link.
add_library(gfilter_internal STATIC)
target_link_libraries(gfilter_internal PUBLIC Threads::Threads m)

foreach(folder IN LISTS GFILTER_MODULES ITEMS cli)
    add_subdirectory(${folder})
endforeach()
