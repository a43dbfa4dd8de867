#include "cpu/simd/median.h"
#include "ops/median_network.h"

enum {
    USUAL_LARGEST = 11 /* of the networks that beat a histogram */
};

bool GF_FOR_ISA(gf_cpu_median)(gf_lane *lane, const gf_pass *pass, const void *parameters,
                               const gf_surface *from, const gf_surface *to)
{
    const rank_job job = make_rank_job(lane, pass, parameters, from, to);
    const int size = 2 * job.window.radius + 1;
    if (size <= LARGEST_COMPILED)
        return GF_FOR_ISA(gf_median_by_compiled_network)(lane, &job);
    /* Wider keys must be sorted for a histogram. That takes floats hardly longer than 16 bits,
     * whereas a network's time goes by the keys in a vector. */
    const int largest =
        job.type == GF_U16 && VECTOR_BYTES >= 32 ? GF_LARGEST_NETWORK : USUAL_LARGEST;
    return size <= largest ? GF_FOR_ISA(gf_median_by_interpreted_network)(lane, &job)
                           : GF_FOR_ISA(gf_median_by_histograms)(lane, &job);
}
