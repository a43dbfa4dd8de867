gfilter_module(cpu
    box_row.c correlate.c estimate.c estimate_error.c estimate_plan.c integer.c isa.c iterate.c
    lane.c opaque.c peaks.c pointwise.c program.c ranking.c response.c row_pass.c select.c source.c
    tiles.c window.c)

# simd/kernels.c is compiled once for each instruction set, into a table named gf_kernels_<isa>.
function(gfilter_cpu_kernels isa)
    gfilter_module(cpu_${isa} simd/kernels.c)
    target_compile_definitions(gfilter_cpu_${isa} PRIVATE
                               KERNEL_TABLE=gf_kernels_${isa} VECTOR_HEADER="vector_${isa}.h")
    # They count on -O3 to unroll and vectorise, where a distribution would build with -O2.
    target_compile_options(gfilter_cpu_${isa} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3> ${ARGN})
endfunction()

gfilter_cpu_kernels(portable)

include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" GFILTER_X86_64)
if(GFILTER_X86_64)
    gfilter_cpu_kernels(avx2 -mavx2 -mfma)
    gfilter_cpu_kernels(avx512 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()
