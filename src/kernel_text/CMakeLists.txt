gfilter_module(kernel_text characters.c file.c kernel_text.c preamble.c tokens.c)
