/* Local maxima, found band by band: plateaus of equal brightness with nothing brighter next to
 * them. A lane finds the crests in its rows, and the host does the rest. */
#ifndef GF_PEAKS_H
#define GF_PEAKS_H

#include "backend/hits.h"
#include "backend/plateaus.h"

/* What one thread has found. Its rows come in ascending order, with gaps where others had a turn.
 */
typedef struct {
    gf_top_request request;
    gf_layout ranked; /* as stored */
    gf_orientation orientation;
    gf_index_map indices;

    uint64_t bar;        /* no peak of a lower rank, by its score, will be listed */
    int next_row;        /* so that a band which starts again on another device repeats no row */
    bool failed;         /* midway through some rows, so it cannot go on */
    gf_bytes fresh;      /* crests since the last rows were finished */
    gf_bytes unfinished; /* crests of plateaus that may go on in other rows */
    gf_bytes peaks;
    size_t peaks_after_pruning;
} gf_peak_search;

/* All zeros may be freed too. */
gf_peak_search gf_peaks_begin(const gf_top_request *request, const gf_plan *plan);
void gf_peaks_free(gf_peak_search *search);

/* For lanes. */

/* Crests below this need not be added. It rises as rows are finished. */
static inline uint32_t gf_peaks_least_score(const gf_peak_search *search)
{
    return search->bar >> 32 ? (uint32_t)(search->bar >> 32) : 1;
}

/* Crests with links must come in the order of stored pixels. */
bool gf_peaks_add(gf_peak_search *search, const gf_crest *crest, gf_error *error);

/* After the last crest of these rows. */
bool gf_peaks_finish_rows(gf_peak_search *search, gf_rows rows, gf_error *error);

/* How many peaks it takes, at least, to raise the bar. */
size_t gf_peaks_witnesses(const gf_peak_search *search);

/* Raises the bar by a quick look ahead. `scores` has that of some peak, or 0, for each square of a
 * grid that is `across` squares wide. */
bool gf_peaks_foresee(gf_peak_search *search, const uint32_t *scores, size_t count, int across,
                      int side, gf_error *error);

/* At the end. */

/* Takes over what another thread found. */
bool gf_peaks_merge(gf_peak_search *all, gf_peak_search *more, gf_error *error);

/* Fills `list`, which starts empty, with the request's gf_top_pixels. */
bool gf_peaks_list(gf_peak_search *search, gf_bytes *list, gf_error *error);

#endif
