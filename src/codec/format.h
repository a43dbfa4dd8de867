/* What each format is called, what it can hold and which code handles it. */
#ifndef GF_FORMAT_H
#define GF_FORMAT_H

#include "codec/codec.h"
#include "codec/span.h"

#define GF_NEEDS_FAST_CODECS "needs a build with -DGFILTER_FAST_CODECS=ON"

typedef struct {
    const char *name;
    const char *extensions; /* separated by spaces */
    const char *extension;  /* the one given to new files */
    gf_sample shallowest;
    gf_sample deepest;
    int longest_side;
    bool grey;
    bool colour;
    bool alpha;
    bool cmyk;
    bool for_data;
    bool code_points;    /* it can name its colours as PNG's cICP chunk does */
    bool own_quality;    /* it is lossy in a way that cannot be read from a file */
    const char *package; /* what a build needs for it, if the functions below are NULL */
    bool (*open_reader)(gf_reader *reader, gf_error *error);
    bool (*open_writer)(gf_writer *writer, gf_error *error);
    /* NULL if it holds nothing to speak of. */
    size_t (*writer_memory)(const gf_layout *stored, const gf_write_options *options);
} gf_format_traits;

const gf_format_traits *gf_traits_of(gf_format format);

/* Fails unless this build has the format. */
bool gf_check_built(gf_format format, gf_error *error);

/* Tells the format from a file's first bytes, and names it if it is one that gfilter lacks. */
#define GF_SNIFF_SIZE 1024
bool gf_sniff(gf_span start, gf_format *format, gf_error *error);

#endif
