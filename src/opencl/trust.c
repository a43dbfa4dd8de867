/* What the cache remembers of devices, besides their programs. */
#include "base/embedded.h"
#include "opencl/cache.h"

enum {
    MOST_ABANDONMENTS = 2
};

extern const gf_embedded_file gf_kernel_files[];

/* New kernels have to earn trust as a new driver does. */
static XXH64_hash_t hash_kernels(void)
{
    XXH64_hash_t hash = 0;
    for (const gf_embedded_file *file = gf_kernel_files; file->name; file++)
        hash = XXH3_64bits_withSeed(file->text, file->size, hash);
    return hash;
}

static XXH128_hash_t trust_key(const gf_cl_info *info)
{
    const uint64_t tested[] = {hash_kernels(), info->keeps_denormals, info->rounds_division};
    return gf_cl_cache_key(info, tested, sizeof tested);
}

bool gf_cl_is_trusted(const gf_cl_info *info, gf_cl_rates *rates)
{
    return gf_cl_cache_read(trust_key(info), rates, sizeof *rates);
}

void gf_cl_trust(const gf_cl_info *info, const gf_cl_rates *rates)
{
    gf_cl_cache_store(trust_key(info), rates, sizeof *rates);
}

void gf_cl_distrust(const gf_cl_info *info)
{
    gf_cl_cache_remove(trust_key(info));
}

static XXH128_hash_t win_key(uint64_t work)
{
    return XXH3_128bits_withSeed(&work, sizeof work, hash_kernels());
}

bool gf_cl_has_won(uint64_t work)
{
    uint64_t stored = 0;
    return gf_cl_cache_read(win_key(work), &stored, sizeof stored);
}

void gf_cl_record_win(uint64_t work)
{
    if (!gf_cl_has_won(work))
        gf_cl_cache_store(win_key(work), &work, sizeof work);
}

bool gf_cl_may_abandon(uint64_t task)
{
    const XXH128_hash_t key = XXH3_128bits(&task, sizeof task);
    int times = 0;
    gf_cl_cache_read(key, &times, sizeof times);
    if (++times > MOST_ABANDONMENTS) {
        gf_cl_cache_remove(key);
        return false;
    }
    gf_cl_cache_store(key, &times, sizeof times);
    return true;
}
