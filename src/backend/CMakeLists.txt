file(GLOB sources CONFIGURE_DEPENDS *.c)
gfilter_module(backend ${sources})
