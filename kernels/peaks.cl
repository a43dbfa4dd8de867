/* Finds crests: runs of pixels that have no brighter neighbour. src/backend/peaks.h says what
 * becomes of them. Pixels are compared by their scores, of which 0 is never listed. The host
 * defines STRIP. */

#define LONGEST_CREST 256 /* that one work-item walks along; the host joins them again */

/* As gf_crest. */
typedef struct {
    int x, y, length;
    uint score;
    uint links;
    float color[3];
    uint left, right, above, below;
} crest;

typedef struct {
    __global const uchar *top;
    int pitch;
    int width;
    int rows; /* beyond which the picture ends, as far as the rows that are searched can tell */
    uint inversion;
    uint bias;
    float hidden_alpha;
} picture;

#define PICTURE SOURCE(from), int width, int rows, uint inversion, uint bias, float hidden_alpha
#define THE_PICTURE                                                                                \
    {                                                                                              \
        ROW(from, 0), from_pitch, width, rows, inversion, bias, hidden_alpha                       \
    }

INLINE float sample_at(picture image, int x, int y, int channel)
{
    return load_sample(image.top + (long)y * image.pitch, x * CHANNELS + channel, FROM_SIZE);
}

INLINE float color_at(picture image, int x, int y, int c)
{
    return sample_at(image, x, y, COLORS < 3 ? 0 : c);
}

INLINE uint score_at(picture image, int x, int y)
{
    if (x < 0 || x >= image.width || y < 0 || y >= image.rows ||
        (HAS_ALPHA && !(sample_at(image, x, y, COLORS) > image.hidden_alpha)))
        return 0;
    const float red = color_at(image, x, y, 0), green = color_at(image, x, y, 1),
                blue = color_at(image, x, y, 2);
    const uint key =
        FROM_SIZE < 4 ? key_of_levels(red, green, blue) : key_of_floats(red, green, blue);
    return key == NO_KEY ? 0 : (key ^ image.inversion) + image.bias;
}

/* Leaves in each square of a grid the best score of a pixel there that is brighter than all its
 * neighbours. A work-item goes down STRIP rows, of which `side` is a multiple. */
__kernel void survey(PICTURE, int first_row, int end_row, int side, int across,
                     __global uint *squares)
{
    const picture image = THE_PICTURE;
    const int x = get_global_id(0), top = first_row + get_global_id(1) * STRIP;
    if (x >= width || top >= end_row)
        return;
    uint best = 0, above = 0, beside = 0, middle = 0;
    for (int y = top - 1; y <= min(top + STRIP, end_row); y++) {
        const uint below = score_at(image, x, y);
        const uint beside_below = max(score_at(image, x - 1, y), score_at(image, x + 1, y));
        if (y > top && middle > max(max(above, beside), max(below, beside_below)))
            best = max(best, middle);
        above = max(middle, beside);
        middle = below;
        beside = beside_below;
    }
    if (best != 0)
        atomic_max(squares + (top - first_row) / side * across + x / side, best);
}

/* Makes a crest of one pixel with this score, unless a neighbour is brighter. */
INLINE bool examine(picture image, int x, int y, uint score, int refines, crest *found)
{
    uint scores[9], highest = 0, equal = 0;
    UNROLL
    for (int i = 0; i < 9; i++) {
        scores[i] = i == 4 ? score : score_at(image, x + i % 3 - 1, y + i / 3 - 1);
        highest = max(highest, scores[i]);
        equal += scores[i] == score;
    }
    const uint kept = refines ? ~0u : 0;
    found->x = x;
    found->y = y;
    found->length = 1;
    found->score = score;
    found->links = equal - 1;
    UNROLL
    for (int c = 0; c < 3; c++)
        found->color[c] = color_at(image, x, y, c);
    found->left = scores[3] & kept;
    found->right = scores[5] & kept;
    found->above = scores[1] & kept;
    found->below = scores[7] & kept;
    return highest == score;
}

/* Whether the pixel in column x could be part of the crest. If so, it is left in `twin`. */
INLINE bool is_alike(picture image, const crest *run, int x, int refines, crest *twin)
{
    if (score_at(image, x, run->y) != run->score ||
        !examine(image, x, run->y, run->score, refines, twin))
        return false;
    bool alike = twin->above == run->above && twin->below == run->below;
    UNROLL
    for (int c = 0; c < 3; c++)
        alike = alike && as_uint(twin->color[c]) == as_uint(run->color[c]);
    return alike;
}

/* A work-item for each pixel. Counts the crests, and lists them, in any order, as far as there is
 * room. */
__kernel void gather_crests(PICTURE, int first_row, int end_row, uint least, int refines,
                            __global crest *crests, uint room, __global uint *count)
{
    const picture image = THE_PICTURE;
    const int x = get_global_id(0), y = first_row + get_global_id(1);
    const uint score = y < end_row ? score_at(image, x, y) : 0;
    crest run, twin;
    if (score < least || !examine(image, x, y, score, refines, &run) ||
        (x % LONGEST_CREST != 0 && is_alike(image, &run, x - 1, refines, &twin)))
        return;
    while ((x + run.length) % LONGEST_CREST != 0 &&
           is_alike(image, &run, x + run.length, refines, &twin)) {
        run.length++;
        run.links += twin.links;
        run.right = twin.right;
    }
    const uint place = atomic_inc(count);
    if (place < room)
        crests[place] = run;
}
