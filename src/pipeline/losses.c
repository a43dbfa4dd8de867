#include "pipeline/losses.h"

#include <math.h>

bool gf_job_counts_losses(const gf_job *job, bool has_output)
{
    return job->count_losses && has_output &&
           (job->output_sample == GF_F32 ? !job->keep_nan : job->input.layout.sample == GF_F32);
}

void gf_count_losses(const gf_job *job, const gf_image *unrounded, gf_sample_losses *losses)
{
    const gf_layout *layout = &unrounded->layout;
    const int count = layout->width * layout->channels;
    /* Up to half a level above white is only rounded. */
    const float limit =
        job->output_sample == GF_F32 ? INFINITY : 1 + 0.5F / gf_sample_white(job->output_sample);
    for (int y = 0; layout->sample == GF_F32 && y < layout->height; y++) {
        const float *row = (const float *)gf_image_row(unrounded, y);
        /* Without a branch this is vectorised, and most rows end here. */
        int lost = 0;
        for (int i = 0; i < count; i++)
            lost += !(row[i] <= limit);
        for (int i = 0; lost > 0 && i < count; i += layout->channels) {
            for (int c = 0; c < layout->channels; c++) {
                losses->nans += isnan(row[i + c]) != 0;
                if (row[i + c] > limit && c < layout->channels - layout->has_alpha) {
                    losses->clipped++;
                    losses->highest = row[i + c] > losses->highest ? row[i + c] : losses->highest;
                }
            }
        }
    }
}
