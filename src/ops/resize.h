/* `resize` resamples the columns, and then the rows, with weights from the host. */
#ifndef GF_RESIZE_H
#define GF_RESIZE_H

/* Output i is the chain of fma over `taps` inputs from first[i] on, all within the picture. */
typedef struct {
    int outputs;
    int taps;
    const int *first;     /* never falls */
    const float *weights; /* `taps` for each output */
} gf_resampling;

typedef struct {
    gf_resampling down;
    gf_resampling across;
} gf_resizing;

#endif
