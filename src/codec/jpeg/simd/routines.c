#include "codec/jpeg/simd/routines.h"

const gf_jpeg_routines *gf_jpeg_routines_at(int rank)
{
    const gf_jpeg_routines *usable[2] = {NULL};
    int count = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi") &&
        __builtin_cpu_supports("avx512vbmi2"))
        usable[count++] = &gf_jpeg_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2"))
        usable[count++] = &gf_jpeg_avx2;
#elif defined(__AARCH64EL__)
    usable[count++] = &gf_jpeg_neon;
#endif
    return rank < count ? usable[rank] : NULL;
}
