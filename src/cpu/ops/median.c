#include "cpu/simd/median.h"
#include "ops/median_network.h"

bool GF_FOR_ISA(gf_cpu_median)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                               const gf_surface *from, const gf_surface *to)
{
    const rank_job job = make_rank_job(lane, pass, parameters, from, to);
    const int size = 2 * job.window.radius + 1;
    if (size <= LARGEST_COMPILED)
        return GF_FOR_ISA(gf_median_by_compiled_network)(lane, &job);
    /* A network slows down with narrower vectors, and sorting for a histogram does not. */
    const int largest = job.type == GF_U8 ? 9 : VECTOR_BYTES < 32 ? 9 : GF_LARGEST_NETWORK;
    return size <= largest ? GF_FOR_ISA(gf_median_by_interpreted_network)(lane, &job)
                           : GF_FOR_ISA(gf_median_by_histograms)(lane, &job);
}
