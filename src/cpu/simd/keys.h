/* Samples as keys: unsigned integers of their own size, in the order of ops/rank.h. */
#ifndef GF_KEYS_H
#define GF_KEYS_H

#include "cpu/ops/operation.h"
#include "cpu/source.h"
#include "cpu/tiles.h"
#include "ops/rank.h"

/* A sanitizer keeps arrays in memory, and then takes a minute to compile the unrolled networks. */
#undef UNROLLED
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#undef INLINE
#define INLINE static inline
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif

typedef uint8_t octets __attribute__((vector_size(VECTOR_BYTES)));

enum {
    KEY_ROW_SLACK = 256, /* bytes that loops may run over */
    BITS_OF_INFINITY = 0x7F800000,
};

typedef struct {
    gf_bordered source;
    const gf_surface *to;
    gf_sample type; /* of the samples that the keys stand for */
    gf_rank_window window;
} rank_job;

static inline rank_job make_rank_job(gf_lane *lane, const gf_pass *pass, const void *parameters,
                                     const gf_surface *from, const gf_surface *to)
{
    return (rank_job){{gf_cpu_lane_of(lane)->loops, pass, from},
                      to,
                      gf_ranked_sample(from->sample, to->sample),
                      *(const gf_rank_window *)parameters};
}

/* Bytes in so many pixels of keys. */
static inline size_t key_bytes(const rank_job *job, int width)
{
    return (size_t)width * (size_t)job->to->channels * gf_sample_size(job->type);
}

/* An odd number of cache lines, which spreads a column over all the sets of a cache. */
static inline size_t key_pitch(const rank_job *job, int width)
{
    return gf_round_up(key_bytes(job, width) + KEY_ROW_SLACK, 128) + 64;
}

/* Runs over all of `to`. A workspace's `pointers` are `bytes` for keys, which are no floats, and
 * its `floats` hold a row of a tile with its border. */
static inline bool run_on_keys(gf_lane *lane, const rank_job *job, gf_tiling tiling, size_t bytes)
{
    const gf_surface *to = job->to;
    tiling.area = (gf_rectangle){0, to->top - job->source.surface->top, to->width, to->rows};
    tiling.floats = gf_scratch_pitch((tiling.tile_width + 2 * job->window.radius) * to->channels);
    tiling.pointers = gf_round_up(bytes, 64) / sizeof(void *);
    return gf_run_tiles(gf_cpu_lane_of(lane), job->source.pass, &tiling);
}

/* A float's bits ascend with its magnitude. So setting a clear sign bit, or else inverting all,
 * puts the negative ones below, in reverse. */
INLINE uint32_t key_of(uint32_t bits)
{
    const bool is_nan = (bits & INT32_MAX) > BITS_OF_INFINITY;
    return is_nan ? 0 : bits ^ ((0U - (bits >> 31)) | 1U << 31);
}

INLINE uint32_t bits_of(uint32_t key)
{
    return key ^ (((key >> 31) - 1) | 1U << 31);
}

INLINE void map_words(uint32_t (*map)(uint32_t), const uint8_t *from, size_t size, uint8_t *to)
{
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, from + at, sizeof word);
        word = map(word);
        memcpy(to + at, &word, sizeof word);
    }
}

static inline bool lies_inside(const gf_surface *from, int x, int y, int width)
{
    return x >= 0 && x + width <= from->width && y >= 0 && y < from->rows;
}

/* Integers are their own keys. So a surface can be worked on where it is, if that overruns no row.
 */
static inline bool serves_as_keys(const rank_job *job, const gf_surface *surface, int width)
{
    return surface->sample == job->type && job->type != GF_F32 &&
           key_bytes(job, width) >= VECTOR_BYTES;
}

/* `width` pixels from (x, y) on, wherever that is. */
static inline void load_keys(const rank_job *job, int x, int y, int width, float *scratch,
                             uint8_t *keys)
{
    const gf_bordered *source = &job->source;
    const gf_surface *from = source->surface;
    if (from->sample == GF_U8 && !gf_border_splits_channels(source->pass)) {
        gf_bordered_load(source, x, y, width, GF_U8, keys);
        return;
    }
    const float *samples = scratch;
    if (from->sample == GF_F32 && lies_inside(from, x, y, width))
        samples = (const float *)gf_surface_at(from, x, y);
    else
        gf_bordered_load(source, x, y, width, GF_F32, scratch);
    if (job->type == GF_F32)
        map_words(key_of, (const uint8_t *)samples, key_bytes(job, width), keys);
    else
        source->loops->store(samples, 1, width * job->to->channels, job->type, keys);
}

/* Returns the keys where they are, or else loads them into `room`. */
static inline const uint8_t *find_keys(const rank_job *job, int x, int y, int width, float *scratch,
                                       uint8_t *room)
{
    const gf_surface *from = job->source.surface;
    if (lies_inside(from, x, y, width) && serves_as_keys(job, from, width))
        return gf_surface_at(from, x, y);
    load_keys(job, x, y, width, scratch, room);
    return room;
}

/* `y` counts the source's rows. */
static inline uint8_t *target_at(const rank_job *job, int x, int y)
{
    return gf_surface_at(job->to, x, y + job->source.surface->top - job->to->top);
}

/* Where to put the keys of some results before store_keys: in their place, or else in `room`. */
static inline uint8_t *place_for_keys(const rank_job *job, int x, int y, int width, uint8_t *room)
{
    return serves_as_keys(job, job->to, width) ? target_at(job, x, y) : room;
}

static inline void store_keys(const rank_job *job, const uint8_t *keys, int x, int y, int width,
                              float *scratch)
{
    const gf_surface *to = job->to;
    uint8_t *target = target_at(job, x, y);
    if (keys == target)
        return;
    if (job->type == GF_F32) {
        map_words(bits_of, keys, key_bytes(job, width), target);
    } else if (job->type == to->sample) {
        memcpy(target, keys, key_bytes(job, width));
    } else {
        job->source.loops->load(keys, job->type, width * to->channels, scratch);
        job->source.loops->store(scratch, 1, width * to->channels, to->sample, target);
    }
}

INLINE octets load_octets(const uint8_t *from)
{
    octets value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE void store_octets(uint8_t *to, octets value)
{
    memcpy(to, &value, sizeof value);
}

/* Vectors have no operators for the extremes. */
#if VECTOR_BYTES == 64
#define EXTREME(name, bits, a, b) (octets) _mm512_##name##_epu##bits((__m512i)(a), (__m512i)(b))
#elif VECTOR_BYTES == 32
#define EXTREME(name, bits, a, b) (octets) _mm256_##name##_epu##bits((__m256i)(a), (__m256i)(b))
#else
#define EXTREME(name, bits, a, b) name##_of_##bits(a, b)
#define DEFINE_EXTREME(name, bits, beats)                                                          \
    INLINE octets name##_of_##bits(octets a, octets b)                                             \
    {                                                                                              \
        typedef uint##bits##_t keys __attribute__((vector_size(VECTOR_BYTES)));                    \
        return (octets)choose((ints)((keys)a beats(keys) b), (floats)a, (floats)b);                \
    }
DEFINE_EXTREME(min, 8, <)
DEFINE_EXTREME(min, 16, <)
DEFINE_EXTREME(min, 32, <)
DEFINE_EXTREME(max, 8, >)
DEFINE_EXTREME(max, 16, >)
DEFINE_EXTREME(max, 32, >)
#endif

INLINE octets lesser_keys(gf_sample type, octets a, octets b)
{
    return type == GF_U8    ? EXTREME(min, 8, a, b)
           : type == GF_U16 ? EXTREME(min, 16, a, b)
                            : EXTREME(min, 32, a, b);
}

INLINE octets greater_keys(gf_sample type, octets a, octets b)
{
    return type == GF_U8    ? EXTREME(max, 8, a, b)
           : type == GF_U16 ? EXTREME(max, 16, a, b)
                            : EXTREME(max, 32, a, b);
}

/* Where the vector at or after `at` starts, in a row of `size` bytes. The last overlaps the one
 * before it, so that only a row shorter than a vector is overrun. */
INLINE size_t vector_within(size_t at, size_t size)
{
    return gf_min_size(at, gf_max_size(size, VECTOR_BYTES) - VECTOR_BYTES);
}

/* Calls an inline function whose first argument is the type of the keys, as a constant. */
#define FOR_KEY_TYPE(type, function, ...)                                                          \
    ((type) == GF_U8    ? function(GF_U8, __VA_ARGS__)                                             \
     : (type) == GF_U16 ? function(GF_U16, __VA_ARGS__)                                            \
                        : function(GF_F32, __VA_ARGS__))

#endif
