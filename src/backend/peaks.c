#include "backend/peaks.h"

#include <math.h>

#include "backend/spacing.h"
#include "base/integers.h"

typedef struct {
    gf_hit hit;     /* with its score for a key */
    float shift[2]; /* along the stored axes */
} peak;

static uint32_t bias_of(const gf_peak_search *search)
{
    return gf_score_bias(search->ranked.sample, search->request.darkest);
}

gf_peak_search gf_peaks_begin(const gf_top_request *request, const gf_plan *plan)
{
    gf_peak_search search = {
        .request = *request,
        .ranked = gf_plan_ranked_layout(plan),
        .orientation = plan->orientation,
        .indices = gf_orientation_map(plan->orientation, plan->output.width, plan->output.height),
    };
    /* A score is never below its key. */
    search.bar = (uint64_t)gf_least_key(request, &search.ranked, plan->input.sample) << 32;
    return search;
}

void gf_peaks_free(gf_peak_search *search)
{
    gf_bytes_free(&search->fresh);
    gf_bytes_free(&search->unfinished);
    gf_bytes_free(&search->peaks);
    *search = (gf_peak_search){0};
}

/* Positions between pixels */

/* NaN for a pixel that no parabola can pass through: not there, never listed, or infinite. */
static double brightness_of(const gf_peak_search *search, uint32_t score)
{
    const double brightness =
        gf_key_brightness(score - bias_of(search), &search->ranked, search->request.darkest);
    return score > 0 && isfinite(brightness) ? brightness : NAN;
}

/* The vertex of the parabola through a peak's value and its neighbours', which `steps` are relative
 * to. Where one of them is missing, the spot is taken to be round, and so to curve as it does on
 * the other axis: three values on one side of a peak would mostly measure its skirt. */
static float shift_along(const double steps[2], const double across[2], double to_centroid)
{
    const double curvature = across[0] + across[1];
    const double vertex = isnan(steps[0])   ? 0.5 - steps[1] / curvature
                          : isnan(steps[1]) ? steps[0] / curvature - 0.5
                                            : (steps[0] - steps[1]) / (2 * (steps[0] + steps[1]));
    /* On a plateau there is no curve. */
    return (float)fmin(fmax(isfinite(vertex) ? vertex : to_centroid, -0.5), 0.5);
}

static void refine(const gf_peak_search *search, const gf_summit *summit, float shift[2])
{
    const gf_crest *crest = summit->crest;
    const uint32_t scores[GF_SIDES] = {
        summit->x == crest->x ? crest->around[GF_LEFT] : crest->score,
        summit->x == crest->x + crest->length - 1 ? crest->around[GF_RIGHT] : crest->score,
        crest->around[GF_ABOVE], crest->around[GF_BELOW]};
    double steps[GF_SIDES];
    for (int side = 0; side < GF_SIDES; side++)
        steps[side] = brightness_of(search, scores[side]) - brightness_of(search, crest->score);
    shift[0] = shift_along(&steps[GF_LEFT], &steps[GF_ABOVE], summit->to_centroid[0]);
    shift[1] = shift_along(&steps[GF_ABOVE], &steps[GF_LEFT], summit->to_centroid[1]);
}

/* The bar. Each peak is either listed, or passed over for a better one within the distance. Two
 * that are twice the distance apart cannot be passed over for the same one. So as many such
 * witnesses as the request's count prove that the list is full before it comes to anything below
 * them. With distinct keys, a listed peak can also stand for one witness of its own key. */

size_t gf_peaks_witnesses(const gf_peak_search *search)
{
    return search->request.count * (search->request.distinct ? 2 : 1);
}

/* Finds the worst witness among `hits`, which it spoils; or 0 if there are too few. */
static bool find_last_witness(const gf_peak_search *search, gf_hits *hits, double distance,
                              int width, uint64_t *rank, gf_error *error)
{
    const gf_top_request wanted = {.count = gf_peaks_witnesses(search),
                                   .distinct = search->request.distinct,
                                   .peak_distance = distance};
    gf_hits_sort(hits);
    if (!gf_thin_out(hits, &wanted, width, error))
        return false;
    const gf_hit *last = hits->count == wanted.count ? &hits->items[hits->count - 1] : NULL;
    *rank = last ? gf_rank(last->key, last->index) : 0;
    return true;
}

/* A plateau is of one score, so it goes as a whole or not at all. What other threads keep of it has
 * links left over, and so is never taken for a peak. */
static void raise_bar(gf_peak_search *search, uint64_t bar)
{
    const uint32_t before = gf_peaks_least_score(search);
    search->bar = bar > search->bar ? bar : search->bar;
    if (gf_peaks_least_score(search) == before)
        return;
    gf_crest *crests = (gf_crest *)search->unfinished.data;
    size_t kept = 0;
    for (size_t i = 0; i < search->unfinished.size / sizeof *crests; i++)
        if (crests[i].score >= gf_peaks_least_score(search))
            crests[kept++] = crests[i];
    search->unfinished.size = kept * sizeof *crests;
}

bool gf_peaks_foresee(gf_peak_search *search, const uint32_t *scores, size_t count, int across,
                      int side, gf_error *error)
{
    gf_hits squares = {0};
    bool ok = gf_hits_reserve(&squares, count, error);
    for (size_t i = 0; ok && i < count; i++)
        if (scores[i] >= gf_peaks_least_score(search))
            squares.items[squares.count++] = (gf_hit){.key = scores[i], .index = (uint32_t)i};
    /* Peaks may be nearer than their squares by less than a diagonal. */
    const double distance = 2 * search->request.peak_distance / side + 1.5;
    uint64_t rank = 0;
    ok = ok && find_last_witness(search, &squares, distance, across, &rank, error);
    raise_bar(search, rank >> 32 << 32);
    gf_hits_free(&squares);
    return ok;
}

static size_t peak_count(const gf_peak_search *search)
{
    return search->peaks.size / sizeof(peak);
}

static int displayed_width(const gf_peak_search *search)
{
    return gf_upright_layout(&search->ranked, search->orientation).width;
}

static void drop_peaks_below_bar(gf_peak_search *search)
{
    peak *peaks = (peak *)search->peaks.data;
    size_t kept = 0;
    for (size_t i = 0; i < peak_count(search); i++)
        if (gf_rank(peaks[i].hit.key, peaks[i].hit.index) >= search->bar)
            peaks[kept++] = peaks[i];
    search->peaks.size = kept * sizeof *peaks;
}

/* Hits that stand for the peaks, each with its place among them. */
static bool refer_to_peaks(const gf_peak_search *search, gf_hits *hits, gf_error *error)
{
    const peak *peaks = (const peak *)search->peaks.data;
    if (!gf_hits_reserve(hits, peak_count(search), error))
        return false;
    for (uint32_t i = 0; i < peak_count(search); i++)
        hits->items[hits->count++] = (gf_hit){peaks[i].hit.key, peaks[i].hit.index, .place = i};
    return true;
}

/* Only when the peaks have doubled, so that all the sorting adds up to twice the last. */
static bool prune(gf_peak_search *search, gf_error *error)
{
    if (peak_count(search) <
        gf_max_size(gf_peaks_witnesses(search), 2 * search->peaks_after_pruning))
        return true;
    gf_hits hits = {0};
    uint64_t rank = 0;
    const bool ok = refer_to_peaks(search, &hits, error) &&
                    find_last_witness(search, &hits, 2 * search->request.peak_distance,
                                      displayed_width(search), &rank, error);
    gf_hits_free(&hits);
    raise_bar(search, rank);
    drop_peaks_below_bar(search);
    search->peaks_after_pruning = peak_count(search);
    return ok;
}

/* Finding */

static bool add_peak(void *context, const gf_summit *summit, gf_error *error)
{
    gf_peak_search *search = context;
    const gf_crest *crest = summit->crest;
    peak found = {.hit = {crest->score, gf_index_at(search->indices, summit->x, crest->y),
                          .color = {crest->color[0], crest->color[1], crest->color[2]}}};
    if (gf_rank(found.hit.key, found.hit.index) < search->bar)
        return true;
    if (search->request.subpixel)
        refine(search, summit, found.shift);
    return gf_bytes_append(&search->peaks, &found, sizeof found, error);
}

static bool add_crest(gf_bytes *crests, const gf_crest *crest, gf_error *error)
{
    return (crests->size > 0 &&
            gf_crest_extend((gf_crest *)(crests->data + crests->size) - 1, crest)) ||
           gf_bytes_append(crests, crest, sizeof *crest, error);
}

bool gf_peaks_add(gf_peak_search *search, const gf_crest *crest, gf_error *error)
{
    search->failed = crest->links == 0
                         ? !add_peak(search, &(gf_summit){crest, crest->x, {0, 0}}, error)
                         : !add_crest(&search->fresh, crest, error);
    return !search->failed;
}

bool gf_peaks_finish_rows(gf_peak_search *search, gf_rows rows, gf_error *error)
{
    const gf_plateau_search plateaus = {search->indices, rows, add_peak, search,
                                        &search->unfinished};
    search->failed = !gf_find_plateaus(&plateaus, &search->fresh, error) || !prune(search, error);
    search->fresh.size = 0;
    search->next_row = rows.bottom;
    return !search->failed;
}

/* Listing */

bool gf_peaks_merge(gf_peak_search *all, gf_peak_search *more, gf_error *error)
{
    raise_bar(all, more->bar);
    raise_bar(more, all->bar);
    const bool ok =
        gf_bytes_append(&all->peaks, more->peaks.data, more->peaks.size, error) &&
        gf_bytes_append(&all->unfinished, more->unfinished.data, more->unfinished.size, error);
    gf_peaks_free(more);
    return ok;
}

static gf_top_pixel describe(const gf_peak_search *search, peak found)
{
    const gf_layout upright = gf_upright_layout(&search->ranked, search->orientation);
    found.hit.key -= bias_of(search);
    gf_top_pixel pixel = gf_describe_hit(&found.hit, &upright, search->request.darkest);
    const bool swaps = gf_orientation_swaps_axes(search->orientation);
    pixel.shift[swaps] = search->indices.step_x > 0 ? found.shift[0] : -found.shift[0];
    pixel.shift[!swaps] = search->indices.step_y > 0 ? found.shift[1] : -found.shift[1];
    return pixel;
}

bool gf_peaks_list(gf_peak_search *search, gf_bytes *list, gf_error *error)
{
    const gf_plateau_search plateaus = {
        search->indices, {0, search->ranked.height}, add_peak, search, NULL};
    gf_hits hits = {0};
    drop_peaks_below_bar(search);
    bool ok = gf_find_plateaus(&plateaus, &search->unfinished, error) &&
              refer_to_peaks(search, &hits, error);
    gf_hits_sort(&hits);
    ok = ok && gf_thin_out(&hits, &search->request, displayed_width(search), error);
    for (size_t i = 0; ok && i < hits.count; i++) {
        const gf_top_pixel pixel =
            describe(search, ((const peak *)search->peaks.data)[hits.items[i].place]);
        ok = gf_bytes_append(list, &pixel, sizeof pixel, error);
    }
    gf_hits_free(&hits);
    gf_peaks_free(search);
    return ok;
}
