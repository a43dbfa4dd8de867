#include "pipeline/lane_pool.h"

#include "base/integers.h"

enum {
    /* Enough to overlap copying, transfers and kernels. More would only pin memory, and spin in the
     * driver on cores that could be decoding. */
    USUAL_LANES = 4,
    LARGE_BAND_BYTES = 16 << 20,
};

void gf_lane_pool_free(gf_lane_pool *self)
{
    for (int i = 0; i < self->idle_count; i++)
        self->idle[i]->operations->destroy(self->idle[i]);
}

static int lanes_for(const gf_layout *largest, int fitting)
{
    const bool large = gf_image_size(largest) >= LARGE_BAND_BYTES;
    return large && fitting >= 2 * GF_MAX_LANES ? GF_MAX_LANES
                                                : gf_max(gf_min(fitting, USUAL_LANES), 1);
}

/* Counts the caller as busy. Returns an idle lane, or NULL if the caller is to make one. */
static gf_lane *take_turn(gf_lane_pool *self, int most)
{
    pthread_mutex_lock(&self->lock);
    while (self->busy_count >= most)
        pthread_cond_wait(&self->returned, &self->lock);
    self->busy_count++;
    gf_lane *lane = self->idle_count > 0 ? self->idle[--self->idle_count] : NULL;
    pthread_mutex_unlock(&self->lock);
    return lane;
}

static bool may_keep(gf_lane_pool *self, int fitting)
{
    pthread_mutex_lock(&self->lock);
    const int lanes = self->idle_count + self->busy_count;
    pthread_mutex_unlock(&self->lock);
    return fitting >= gf_min(lanes, USUAL_LANES);
}

bool gf_lane_pool_lend(gf_lane_pool *self, gf_cl_device *device, const gf_layout *largest,
                       int fitting, gf_lane_work *work, void *context, gf_error *error)
{
    gf_lane *lane = take_turn(self, lanes_for(largest, fitting));
    if (!lane)
        lane = gf_cl_lane_create(device, error);
    const bool ok = lane && work(lane, context, error);
    /* After a failure its queue may hold anything; after a huge band, other lanes' memory. */
    const bool reusable = ok && may_keep(self, fitting);
    if (!reusable && lane)
        lane->operations->destroy(lane);

    pthread_mutex_lock(&self->lock);
    if (reusable)
        self->idle[self->idle_count++] = lane;
    self->busy_count--;
    pthread_cond_broadcast(&self->returned);
    pthread_mutex_unlock(&self->lock);
    return ok;
}
