# The scripts are copied next to what they load, so that this folder of the build can be taken to
# another machine.
file(GLOB scripts CONFIGURE_DEPENDS *.py *.cu)
foreach(script IN LISTS scripts)
    configure_file(${script} . COPYONLY)
endforeach()

add_executable(gpu_kernels gpu_kernels.c)
target_link_libraries(gpu_kernels PRIVATE gfilter_internal)
gfilter_embed(gpu_kernels plain_files ${CMAKE_CURRENT_SOURCE_DIR}/plain.cl)

add_executable(operations operations.c)
target_link_libraries(operations PRIVATE gfilter_internal)

# What engine.py loads.
add_library(bench_engine MODULE engine.c)
target_link_libraries(bench_engine PRIVATE gfilter_internal)
target_link_options(bench_engine PRIVATE LINKER:--as-needed)
