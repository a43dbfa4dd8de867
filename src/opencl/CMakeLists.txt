find_package(OpenCL REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
gfilter_module(opencl ${sources})
target_link_libraries(gfilter_opencl PUBLIC OpenCL::OpenCL PkgConfig::XXHASH ${CMAKE_DL_LIBS})

# Embedded under their names alone, which must therefore differ.
file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cl)
set(shared_headers ${PROJECT_SOURCE_DIR}/src/jpeg/arithmetic.h
                   ${CMAKE_CURRENT_SOURCE_DIR}/jpeg/records.h)
file(GLOB multigrid_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/ops/multigrid_*.h)
gfilter_embed(gfilter_opencl gf_kernel_files ${kernel_files} ${shared_headers} ${multigrid_headers})
