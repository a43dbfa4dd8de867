gfilter_module(filter
    arguments.c catalog.c chain.c characters.c explain.c filter.c fingerprint.c kernel.c
    kernel_file.c kernel_text.c named.c number.c plan.c portable_math.c preamble.c separate.c
    spec.c srgb.c tokens.c)

file(GLOB fixed_kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/filters/*.txt)
gfilter_embed(gfilter_filter gf_fixed_kernels ${fixed_kernels})
