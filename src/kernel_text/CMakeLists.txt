gfilter_module(kernel_text characters.c kernel_text.c preamble.c tokens.c)
