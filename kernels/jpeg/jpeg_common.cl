/* What the JPEG kernels share. The host defines BLOCK_GROUP and PIECE_GROUP, the work-group sizes
 * of the kernels that have a work-item for each block and for each piece. */

__constant uchar zigzag[64] = {GF_JPEG_ZIGZAG};

/* Scans are big-endian, and devices little-endian. */
INLINE uint swap_bytes(uint word)
{
    return as_uint(as_uchar4(word).wzyx);
}

INLINE int component_of(uint block_in_mcu, uint luma_blocks)
{
    return max((int)(block_in_mcu - luma_blocks) + 1, 0);
}

/* A block's component, and its top left sample in that plane. */
typedef struct {
    int component;
    int x;
    int y;
} block_place;

INLINE uint blocks_in_mcu(gf_planes planes)
{
    return planes.blocks_across * planes.blocks_down + planes.components - 1;
}

INLINE block_place place_of(gf_planes planes, uint block)
{
    const uint mcu = block / blocks_in_mcu(planes);
    const uint within = block % blocks_in_mcu(planes);
    block_place place = {component_of(within, planes.blocks_across * planes.blocks_down),
                         mcu % (uint)planes.mcus_across * 8, mcu / (uint)planes.mcus_across * 8};
    if (place.component == 0) {
        const int halved = planes.blocks_across - 1;
        place.x = place.x * planes.blocks_across + (within & halved) * 8;
        place.y = place.y * planes.blocks_down + (within >> halved) * 8;
    }
    return place;
}

/* Where a row of a plane begins. */
INLINE long row_at(gf_planes planes, int component, int y)
{
    const int first = component == 0 ? 0 : planes.luma_rows + (component - 1) * planes.chroma_rows;
    return (long)(first + y) * planes.pitch;
}

INLINE int byte_in(const uint *words, int index)
{
    return words[index / 4] >> (index % 4 * 8) & 0xFF;
}

/* Four values, each clamped to a byte. */
INLINE uint word_of(const int *values)
{
    return as_uint(convert_uchar4_sat((int4)(values[0], values[1], values[2], values[3])));
}

/* Between frequencies 1, 3, 5 and 7 and the differences of mirrored samples, either way. */
INLINE int4 transform_odd(int a, int b, int c, int d)
{
    return (int4)(a * GF_DCT_ODD_11 + b * GF_DCT_ODD_13 + c * GF_DCT_ODD_15 + d * GF_DCT_ODD_17,
                  a * GF_DCT_ODD_13 + b * GF_DCT_ODD_33 + c * GF_DCT_ODD_35 + d * GF_DCT_ODD_37,
                  a * GF_DCT_ODD_15 + b * GF_DCT_ODD_35 + c * GF_DCT_ODD_55 + d * GF_DCT_ODD_13,
                  a * GF_DCT_ODD_17 + b * GF_DCT_ODD_37 + c * GF_DCT_ODD_13 - d * GF_DCT_ODD_11);
}

INLINE int2 transform_even(int a, int b)
{
    return (int2)(a * GF_DCT_EVEN_A + b * GF_DCT_EVEN_B, a * GF_DCT_EVEN_B + b * GF_DCT_EVEN_C);
}

/* The sum of `value` over the work-items before this one, in a group of `size`. */
#define DEFINE_SUM_BEFORE(name, type)                                                              \
    INLINE type name(__local type *sums, int size, type value)                                     \
    {                                                                                              \
        const int item = get_local_id(0);                                                          \
        type sum = value;                                                                          \
        sums[item] = sum;                                                                          \
        for (int step = 1; step < size; step *= 2) {                                               \
            barrier(CLK_LOCAL_MEM_FENCE);                                                          \
            if (item >= step)                                                                      \
                sum += sums[item - step];                                                          \
            barrier(CLK_LOCAL_MEM_FENCE);                                                          \
            sums[item] = sum;                                                                      \
        }                                                                                          \
        return sum - value;                                                                        \
    }
