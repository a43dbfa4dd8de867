file(GLOB sources CONFIGURE_DEPENDS *.c)
gfilter_module(ops ${sources})
