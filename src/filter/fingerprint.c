/* A chain as bytes. The format is frozen: a sequence of little-endian doubles. */
#include <endian.h>
#include <string.h>

#include "base/integers.h"
#include "filter/filter.h"

enum {
    FORMAT_VERSION = 1
};

static bool put(gf_bytes *out, const double *values, size_t count, gf_error *error)
{
    for (size_t i = 0; i < count; i++) {
        const double value = values[i] + 0.0; /* without the sign of a zero */
        uint64_t bits = 0;
        memcpy(&bits, &value, sizeof bits);
        bits = htole64(bits);
        if (!gf_bytes_append(out, &bits, sizeof bits, error))
            return false;
    }
    return true;
}

static bool put_kernel(gf_bytes *out, const gf_kernel *kernel, gf_error *error)
{
    const double shape[] = {kernel->width, kernel->height, kernel->anchor_x, kernel->anchor_y};
    bool written = put(out, shape, GF_COUNT_OF(shape), error);
    for (size_t i = 0; written && i < gf_kernel_count(kernel); i++)
        written = put(out, &(double){(float)kernel->weights[i]}, 1, error);
    return written;
}

static bool put_term(gf_bytes *out, const gf_linear *term, gf_error *error)
{
    const bool separable = gf_linear_is_separable(term);
    const double kind[] = {separable, gf_linear_gain(term)};
    if (!put(out, kind, GF_COUNT_OF(kind), error))
        return false;
    return separable ? put_kernel(out, &term->column, error) && put_kernel(out, &term->row, error)
                     : put_kernel(out, &term->whole, error);
}

static bool put_filter(gf_bytes *out, const gf_filter *filter, gf_error *error)
{
    const double settings[] = {
        filter->term_count, filter->diffusion_weight, filter->combine,
        filter->amount,     filter->threshold,        filter->iterations,
        filter->absolute,   filter->offset,           gf_filter_is_smoothing(filter),
    };
    bool written = put(out, settings, GF_COUNT_OF(settings), error);
    for (int i = 0; written && i < filter->term_count; i++)
        written = put_term(out, &filter->terms[i], error);
    return written;
}

bool gf_chain_fingerprint(const gf_chain *chain, gf_bytes *out, gf_error *error)
{
    int count = 0;
    for (int i = 0; i < chain->count; i++)
        count += gf_filter_changes_pixels(&chain->filters[i]);
    const double header[] = {FORMAT_VERSION, chain->border, chain->linear, count};
    bool written = put(out, header, GF_COUNT_OF(header), error);
    for (int i = 0; written && i < chain->count; i++)
        if (gf_filter_changes_pixels(&chain->filters[i]))
            written = put_filter(out, &chain->filters[i], error);
    return written;
}
