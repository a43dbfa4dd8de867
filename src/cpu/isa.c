#include "cpu/loops.h"

gf_isa gf_best_isa(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return GF_ISA_PORTABLE;
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return wide ? GF_ISA_AVX512 : GF_ISA_AVX2;
#else
    return GF_ISA_PORTABLE;
#endif
}

const char *gf_isa_name(gf_isa isa)
{
    return isa == GF_ISA_AVX512 ? "avx512" : isa == GF_ISA_AVX2 ? "avx2" : "portable";
}

const gf_loops *gf_loops_for(gf_isa isa)
{
    const gf_loops *const tables[] = {
        &gf_loops_portable,
#ifdef __x86_64__
        &gf_loops_avx2,
        &gf_loops_avx512,
#endif
    };
    const gf_isa best = gf_best_isa();
    return tables[isa < best ? isa : best];
}
