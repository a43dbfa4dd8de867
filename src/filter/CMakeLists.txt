file(GLOB sources CONFIGURE_DEPENDS *.c)
gfilter_module(filter ${sources})

file(GLOB fixed_kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/filters/*.txt)
gfilter_embed(gfilter_filter gf_fixed_kernels ${fixed_kernels})
