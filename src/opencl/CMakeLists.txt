find_package(OpenCL REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

gfilter_module(opencl box.c cache.c correlate.c device.c events.c inventory.c iterate.c launch.c
               memory.c pointwise.c program.c queue.c rates.c remedy.c select.c shelf.c transfer.c)
target_link_libraries(gfilter_opencl PUBLIC OpenCL::OpenCL PkgConfig::XXHASH ${CMAKE_DL_LIBS})

file(GLOB kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cl)
gfilter_embed(gfilter_opencl gf_kernel_files ${kernel_files})
