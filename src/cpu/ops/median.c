#include "cpu/simd/median.h"
#include "ops/median_network.h"

enum {
    LARGEST_FOR_BYTES = 11 /* of the networks that beat a histogram */
};

bool GF_FOR_ISA(gf_cpu_median)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                               const gf_surface *from, const gf_surface *to)
{
    const rank_job job = make_rank_job(lane, pass, parameters, from, to);
    const int size = 2 * job.window.radius + 1;
    if (size <= LARGEST_COMPILED)
        return GF_FOR_ISA(gf_median_by_compiled_network)(lane, &job);
    /* Wider keys must be sorted for a histogram, which narrow vectors slow less than a network. */
    const int largest =
        job.type == GF_U8 || VECTOR_BYTES < 32 ? LARGEST_FOR_BYTES : GF_LARGEST_NETWORK;
    return size <= largest ? GF_FOR_ISA(gf_median_by_interpreted_network)(lane, &job)
                           : GF_FOR_ISA(gf_median_by_histograms)(lane, &job);
}
