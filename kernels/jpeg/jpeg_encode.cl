/* From pixels to a scan. A work-item for each 16 pixels converts and downsamples their colour into
 * the planes. One for each block then codes it twice: first only to count its bits, and then, once
 * a prefix sum has said where, to write them. That is cheaper than keeping the coefficients. */

/* Past the picture's right edge its last pixel repeats, before downsampling. */
INLINE void load_pixels(uint *words, __global const uchar *row, int x, int width, int channels)
{
    if (x + GF_MCU_SIDE <= width) {
        load_words(words, row + x * channels, 4 * channels, 4);
        return;
    }
    UNROLL
    for (int i = 0; i < GF_MCU_SIDE * channels; i++) {
        const uint sample = row[min(x + i / channels, width - 1) * channels + i % channels];
        words[i / 4] = (i % 4 ? words[i / 4] : 0) | sample << (i % 4 * 8);
    }
}

INLINE void store_sixteen(__global uchar *address, const int *values)
{
    *(__global uint4 *)address =
        (uint4)(word_of(values), word_of(values + 4), word_of(values + 8), word_of(values + 12));
}

/* `sums` holds each column's total over the rows that one row of chroma covers. Where columns are
 * paired the rounding alternates, so that it has no drift. */
INLINE void store_chroma(__global uchar *row, const int *sums, gf_planes planes, int x)
{
    const int halved_down = planes.blocks_down - 1;
    int chroma[GF_MCU_SIDE];
    if (planes.blocks_across == 1) {
        UNROLL
        for (int i = 0; i < GF_MCU_SIDE; i++)
            chroma[i] = (sums[i] + halved_down) >> halved_down;
        store_sixteen(row + x, chroma);
        return;
    }
    UNROLL
    for (int i = 0; i < 8; i++)
        chroma[i] = (sums[2 * i] + sums[2 * i + 1] + halved_down + i % 2) >> (halved_down + 1);
    *(__global uint2 *)(row + x / 2) = (uint2)(word_of(chroma), word_of(chroma + 4));
}

/* Dimension 1 counts rows of chroma. */
__kernel void pixels_to_planes(SOURCE(from), gf_planes planes, __global uchar *restrict samples)
{
    const int x = get_global_id(0) * GF_MCU_SIDE;
    const int chroma_y = get_global_id(1);
    if (x >= planes.width || chroma_y >= planes.chroma_height)
        return;
    uint words[3 * GF_MCU_SIDE / 4];
    if (planes.components == 1) {
        load_pixels(words, ROW(from, chroma_y), x, planes.width, 1);
        *(__global uint4 *)(samples + row_at(planes, 0, chroma_y) + x) = vload4(0, words);
        return;
    }

    int cb[GF_MCU_SIDE] = {0};
    int cr[GF_MCU_SIDE] = {0};
    for (int y = chroma_y * planes.blocks_down; y < (chroma_y + 1) * planes.blocks_down; y++) {
        load_pixels(words, ROW(from, min(y, planes.height - 1)), x, planes.width, 3);
        int luma[GF_MCU_SIDE];
        UNROLL
        for (int i = 0; i < GF_MCU_SIDE; i++) {
            const int r = byte_in(words, 3 * i);
            const int g = byte_in(words, 3 * i + 1);
            const int b = byte_in(words, 3 * i + 2);
            const int centre = (128 << 16) + 32767;
            luma[i] = (GF_Y_PER_R * r + GF_Y_PER_G * g + GF_Y_PER_B * b + 32768) >> 16;
            cb[i] += (GF_CB_PER_R * r + GF_CB_PER_G * g + GF_CB_PER_B * b + centre) >> 16;
            cr[i] += (GF_CR_PER_R * r + GF_CR_PER_G * g + GF_CR_PER_B * b + centre) >> 16;
        }
        store_sixteen(samples + row_at(planes, 0, y) + x, luma);
    }
    store_chroma(samples + row_at(planes, 1, chroma_y), cb, planes, x);
    store_chroma(samples + row_at(planes, 2, chroma_y), cr, planes, x);
}

/* A luma block that only fills up its MCU. It repeats the DC before it, and has no AC. */
INLINE bool is_dummy(gf_planes planes, block_place place)
{
    return place.component == 0 && (place.x >= planes.width || place.y >= planes.height);
}

/* Below the plane its last row repeats, after downsampling. */
INLINE uint2 load_block_row(__global const uchar *samples, gf_planes planes, block_place place,
                            int y)
{
    const int height = place.component == 0 ? planes.height : planes.chroma_height;
    const long row = row_at(planes, place.component, min(place.y + y, height - 1));
    return *(__global const uint2 *)(samples + row + place.x);
}

/* One pass over eight values that lie `step` apart. */
INLINE void forward_pass(int *values, int step, int shift)
{
    const int4 left = (int4)(values[0], values[step], values[2 * step], values[3 * step]);
    const int4 right =
        (int4)(values[7 * step], values[6 * step], values[5 * step], values[4 * step]);
    const int4 sums = left + right;
    const int4 differences = left - right;
    const int outer = sums.x + sums.w;
    const int inner = sums.y + sums.z;
    const int rounding = 1 << (shift - 1);
    const int2 even = transform_even(sums.x - sums.w, sums.y - sums.z) + rounding;
    const int4 odd =
        transform_odd(differences.x, differences.y, differences.z, differences.w) + rounding;
    values[0] = ((outer + inner) * GF_DCT_ONE + rounding) >> shift;
    values[step] = odd.x >> shift;
    values[2 * step] = even.x >> shift;
    values[3 * step] = odd.y >> shift;
    values[4 * step] = ((outer - inner) * GF_DCT_ONE + rounding) >> shift;
    values[5 * step] = odd.z >> shift;
    values[6 * step] = even.y >> shift;
    values[7 * step] = odd.w >> shift;
}

/* Divides, rounding halves away from zero. The reciprocal is exact, since dividend and divisor are
 * both below 2^16. */
INLINE int quantise(int value, __global const gf_encoding_tables *tables, int index)
{
    const int size = mul_hi(abs(value) + tables->halves[index], tables->reciprocals[index]);
    return value < 0 ? -size : size;
}

/* The DC coefficient of the component's block before this one. The transform rounds nothing on the
 * way to it, so it is simply the sum of that block's samples. */
INLINE int predict_dc(__global const uchar *samples, gf_planes planes, uint block, int component,
                      __global const gf_encoding_tables *tables)
{
    const bool follows_luma = component == 0 && block % blocks_in_mcu(planes) > 0;
    const uint back = follows_luma ? 1 : component == 0 ? planes.components : blocks_in_mcu(planes);
    if (block < back)
        return 0;
    block -= back;
    block_place place = place_of(planes, block);
    /* An MCU's first block is never a dummy. */
    while (is_dummy(planes, place))
        place = place_of(planes, --block);

    /* Two sums in each word, neither of which can pass 16 bits. */
    uint2 sums = 0;
    UNROLL
    for (int y = 0; y < 8; y++) {
        const uint2 row = load_block_row(samples, planes, place, y);
        sums += (row & 0x00FF00FF) + (row >> 8 & 0x00FF00FF);
    }
    const uint sum = sums.x + sums.y;
    return quantise((int)((sum & 0xFFFF) + (sum >> 16)) - 64 * 128, tables, 0);
}

/* Stores the quantised coefficients in zigzag order. Returns a bit for each that is not zero, with
 * the DC's at the top. */
INLINE ulong transform_block(__local short *coefficients, __global const uchar *samples,
                             gf_planes planes, block_place place,
                             __global const gf_encoding_tables *tables)
{
    int values[64];
    UNROLL
    for (int y = 0; y < 8; y++) {
        uint words[2];
        vstore2(load_block_row(samples, planes, place, y), 0, words);
        UNROLL
        for (int x = 0; x < 8; x++)
            values[8 * y + x] = byte_in(words, x) - 128;
        forward_pass(values + 8 * y, 1, GF_DCT_FIRST_SHIFT);
    }
    UNROLL
    for (int x = 0; x < 8; x++)
        forward_pass(values + x, 8, GF_DCT_FORWARD_SHIFT);
    ulong present = 0;
    UNROLL
    for (int i = 0; i < 64; i++) {
        const int coefficient = quantise(values[zigzag[i]], tables, zigzag[i]);
        coefficients[i * BLOCK_GROUP] = coefficient;
        present |= (ulong)(coefficient != 0) << (63 - i);
    }
    return present;
}

typedef struct {
    bool writes; /* else it only counts */
    __global uint *word;
    ulong bits; /* the latest at the bottom */
    uint count; /* of those that are not written yet */
} bit_writer;

/* Neighbouring blocks share words, so bits are added to memory that starts as zeros. */
INLINE void put_bits(bit_writer *writer, uint bits, uint length)
{
    writer->count += length;
    if (!writer->writes)
        return;
    writer->bits = writer->bits << length | bits;
    if (writer->count >= 32) {
        writer->count -= 32;
        atomic_or(writer->word++, swap_bytes((uint)(writer->bits >> writer->count)));
    }
}

/* The code for a value's size, from the 16 at `codes`, and the value: one less if negative. */
INLINE void put_value(bit_writer *writer, __global const uint *codes, int value)
{
    const uint size = 32 - clz(abs(value));
    const uint code = codes[size];
    put_bits(writer, code >> 8 << size | ((value - (value < 0)) & ((1 << size) - 1)),
             code % 256 + size);
}

INLINE void code_block(bit_writer *writer, __local short *coefficients,
                       __global const uchar *samples, gf_planes planes, uint block,
                       __global const gf_encoding_tables *all_tables)
{
    const block_place place = place_of(planes, block);
    __global const gf_encoding_tables *tables = all_tables + place.component;
    ulong present = 0;
    int difference = 0;
    if (!is_dummy(planes, place)) {
        present = transform_block(coefficients, samples, planes, place, tables);
        difference = coefficients[0] - predict_dc(samples, planes, block, place.component, tables);
    }
    put_value(writer, tables->dc, difference);

    int position = 0;
    for (present <<= 1; present;) {
        /* Sixteen zeros have a symbol of their own: a run of 15, and then the value 0. */
        const int zeros = min((int)clz(present), 15);
        position += zeros + 1;
        present <<= zeros + 1;
        put_value(writer, tables->ac + 16 * zeros, coefficients[position * BLOCK_GROUP]);
    }
    if (position < 63)
        put_value(writer, tables->ac, 0);
}

DEFINE_SUM_BEFORE(bits_before, uint)

#define PICTURE                                                                                    \
    gf_planes planes, __global const uchar *restrict samples,                                      \
        __global const gf_encoding_tables *restrict tables

/* Gives each block's offset in bits within its group, and each group's size. */
__kernel GROUP_SIZE(BLOCK_GROUP, 1) void measure_blocks(PICTURE, __global uint *restrict offsets,
                                                        __global ulong *restrict group_sizes)
{
    __local short coefficients[64 * BLOCK_GROUP];
    __local uint sums[BLOCK_GROUP];
    const uint block = get_global_id(0);
    bit_writer counter = {false, 0, 0, 0};
    if (block < planes.blocks)
        code_block(&counter, coefficients + get_local_id(0), samples, planes, block, tables);
    const uint offset = bits_before(sums, BLOCK_GROUP, counter.count);
    if (block < planes.blocks)
        offsets[block] = offset;
    if (get_local_id(0) == BLOCK_GROUP - 1)
        group_sizes[get_group_id(0)] = offset + counter.count;
}

__kernel GROUP_SIZE(BLOCK_GROUP, 1) void write_blocks(PICTURE,
                                                      __global const uint *restrict offsets,
                                                      __global const ulong *restrict group_offsets,
                                                      __global uint *scan)
{
    __local short coefficients[64 * BLOCK_GROUP];
    const uint block = get_global_id(0);
    if (block >= planes.blocks)
        return;
    const ulong offset = group_offsets[get_group_id(0)] + offsets[block];
    bit_writer writer = {true, scan + offset / 32, 0, offset % 32};
    code_block(&writer, coefficients + get_local_id(0), samples, planes, block, tables);
    if (writer.count > 0)
        atomic_or(writer.word, swap_bytes((uint)(writer.bits << (32 - writer.count))));
}
