file(GLOB sources CONFIGURE_DEPENDS *.c estimate/*.c)
gfilter_module(cpu ${sources})

# These are compiled once for each instruction set, and reached through gf_loops_<isa>.
file(GLOB vector_sources CONFIGURE_DEPENDS ops/*.c simd/*.c)
# They count on -O3 to unroll and vectorise, where a distribution would build with -O2.
# Sanitizers would only have more code to instrument.
if(NOT GFILTER_SANITIZE)
    set(optimise $<$<NOT:$<CONFIG:Debug>>:-O3>)
endif()
function(gfilter_cpu_loops isa)
    gfilter_module(cpu_${isa} ${vector_sources})
    target_compile_definitions(gfilter_cpu_${isa} PRIVATE
                               VECTOR_ISA=${isa} VECTOR_HEADER="cpu/simd/vector_${isa}.h")
    target_compile_options(gfilter_cpu_${isa} PRIVATE ${optimise} ${ARGN})
endfunction()

gfilter_cpu_loops(portable)

include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" GFILTER_X86_64)
if(GFILTER_X86_64)
    gfilter_cpu_loops(avx2 -mavx2 -mfma)
    gfilter_cpu_loops(avx512 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl)
    # Those two share nearly all its source, and are far quicker to watch. What is the portable
    # path's alone, such as vector_portable.h, is left to the guard pages of tests/cpu.
    if(GFILTER_SANITIZE)
        target_compile_options(gfilter_cpu_portable PRIVATE -fno-sanitize=all)
    endif()
endif()
