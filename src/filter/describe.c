/* A chain described: as a fingerprint, and for people. */
#include <string.h>

#include "base/integers.h"
#include "filter/chain.h"

/* A fingerprint is a header and a record for each filter. A linear filter's starts with its number
 * of terms, and every other kind with one of these tags. */
enum {
    FORMAT_VERSION = 1,
    TAG_NAMED = -1,
    /* These say more of the filter that follows. */
    TAG_SELECTION = -2,
    TAG_LIMIT = -3,
    TAG_LUMA = -4,
    TAG_FFT = -5,
    TAG_DECONVOLVE = -6,
    TAG_SCALE = -10,
    TAG_RAW_OFFSET = -11,
    TAG_RAW_ARGUMENTS = -12,
};

static bool put_tag(int tag, gf_bytes *out, gf_error *error)
{
    return gf_fingerprint_numbers(out, &(double){tag}, 1, error);
}

static bool put_if(bool wanted, int tag, double value, gf_bytes *out, gf_error *error)
{
    return !wanted || gf_fingerprint_numbers(out, (double[]){tag, value}, 2, error);
}

static bool put_named(const gf_filter *filter, gf_bytes *out, gf_error *error)
{
    const gf_named_filter *named = filter->named;
    size_t count = 0;
    while (named->parameters[count].name)
        count++;
    const double settings[] = {filter->iterations, filter->absolute, filter->offset, (double)count};
    return put_tag(TAG_NAMED, out, error) &&
           gf_bytes_append(out, named->name, strlen(named->name) + 1, error) &&
           gf_fingerprint_numbers(out, settings, GF_COUNT_OF(settings), error) &&
           gf_fingerprint_numbers(out, filter->arguments, count, error);
}

static bool put_filter(const gf_filter *filter, gf_bytes *out, gf_error *error)
{
    if (!put_if(filter->has_limit, TAG_LIMIT, filter->limit, out, error) ||
        !put_if(filter->has_scale, TAG_SCALE, filter->scale, out, error) ||
        !put_if(filter->raw_offset != 0, TAG_RAW_OFFSET, filter->raw_offset, out, error) ||
        !put_if(filter->raw_arguments != 0, TAG_RAW_ARGUMENTS, filter->raw_arguments, out, error) ||
        !put_if(filter->deconvolve != 0, TAG_DECONVOLVE, filter->deconvolve, out, error) ||
        (filter->by_fft && !put_tag(TAG_FFT, out, error)) ||
        (filter->luma && !put_tag(TAG_LUMA, out, error)))
        return false;
    if (!gf_selects_all(&filter->selection) &&
        !(put_tag(TAG_SELECTION, out, error) &&
          gf_selection_fingerprint(&filter->selection, out, error)))
        return false;
    return (filter->operation->fingerprint ? filter->operation->fingerprint
                                           : put_named)(filter, out, error);
}

bool gf_chain_fingerprint(const gf_chain *chain, gf_bytes *out, gf_error *error)
{
    int count = 0;
    for (int i = 0; i < chain->count; i++)
        count += gf_filter_changes_pixels(&chain->filters[i]);
    const double header[] = {FORMAT_VERSION, chain->border, chain->linear, count};
    bool written = gf_fingerprint_numbers(out, header, GF_COUNT_OF(header), error);
    for (int i = 0; written && i < chain->count; i++)
        if (gf_filter_changes_pixels(&chain->filters[i]))
            written = put_filter(&chain->filters[i], out, error);
    return written;
}

static bool explain_filter(const gf_filter *filter, gf_bytes *text, gf_error *error)
{
    const gf_operation *operation = filter->operation;
    const char *alpha = operation->alpha && !filter->luma ? operation->alpha(filter) : NULL;
    return operation->explain(filter, text, error) &&
           (!filter->raw_arguments ||
            gf_bytes_printf(text, error, "; raw levels count in the picture's own range")) &&
           (filter->iterations == 1 ||
            gf_bytes_printf(text, error, "; %d iterations", filter->iterations)) &&
           (!filter->absolute || gf_bytes_printf(text, error, "; then absolute values")) &&
           (!filter->has_scale ||
            gf_bytes_printf(text, error, "; then times %.7g", filter->scale)) &&
           (filter->raw_offset == 0 ||
            gf_bytes_printf(text, error, "; then an offset of %.7g in the picture's own range",
                            filter->raw_offset)) &&
           (filter->offset == 0 ||
            gf_bytes_printf(text, error, "; then an offset of %.7g levels", filter->offset)) &&
           (!filter->luma ||
            gf_bytes_printf(text, error,
                            "; on brightness alone, whose change is added to each colour")) &&
           (gf_selects_all(&filter->selection) || filter->selection.is_hole ||
            gf_bytes_printf(text, error, "; then blended into its input")) &&
           gf_bytes_printf(text, error, "\n") &&
           gf_selection_explain(&filter->selection, text, error) &&
           gf_bytes_printf(text, error, "  alpha: %s\n", alpha ? alpha : "left alone");
}

bool gf_chain_explain(const gf_chain *chain, gf_bytes *text, gf_error *error)
{
    for (int i = 0; i < chain->count; i++) {
        const gf_filter *filter = &chain->filters[i];
        if (!gf_bytes_printf(text, error, "filter %d: %s\n", i + 1,
                             (const char *)filter->label.data) ||
            !explain_filter(filter, text, error))
            return false;
    }
    return gf_bytes_printf(text, error, "border: %s\nvalues: %s\n", gf_border_name(chain->border),
                           chain->linear ? "linear light" : "as stored");
}
