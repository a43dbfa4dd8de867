/* From an indexed scan to pixels: a work-item for each block decodes and transforms it into the
 * planes, and then one for each 16 pixels upsamples and converts their colour. */

/* One pass over eight values that lie `step` apart. */
INLINE void inverse_pass(int *values, int step, int shift)
{
    const int rounding = 1 << (shift - 1);
    const int sum = (values[0] + values[4 * step]) * GF_DCT_ONE + rounding;
    const int difference = (values[0] - values[4 * step]) * GF_DCT_ONE + rounding;
    const int2 turned = transform_even(values[2 * step], values[6 * step]);
    const int4 even =
        (int4)(sum + turned.x, difference + turned.y, difference - turned.y, sum - turned.x);
    const int4 odd =
        transform_odd(values[step], values[3 * step], values[5 * step], values[7 * step]);
    const int4 left = (even + odd) >> shift;
    const int4 right = (even - odd) >> shift;
    values[0] = left.x;
    values[step] = left.y;
    values[2 * step] = left.z;
    values[3 * step] = left.w;
    values[4 * step] = right.w;
    values[5 * step] = right.z;
    values[6 * step] = right.y;
    values[7 * step] = right.x;
}

/* `limit` is a power of two, so a value is in range if adding that leaves no higher bit set. */
INLINE bool all_within(const int *values, uint limit)
{
    uint any = 0;
    UNROLL
    for (int i = 0; i < 64; i++)
        any |= (uint)values[i] + limit;
    return any < 2 * limit;
}

/* The index has proved these codes, so no coefficient lies past the block. */
INLINE void read_ac(bit_reader reader, __global const gf_code_lookup *lookup,
                    __local short *coefficients)
{
    for (uint position = 0; position < 63;) {
        const uint bits = peek(&reader);
        const uint meaning = look_up(lookup, bits);
        skip(&reader, GF_LENGTH_OF(meaning));
        position += GF_ADVANCE_OF(meaning);
        if (position < 64)
            coefficients[position * BLOCK_GROUP] = value_of(meaning, bits);
    }
}

__kernel GROUP_SIZE(BLOCK_GROUP,
                    1) void decode_blocks(__global const uchar *restrict input, gf_scan_record scan,
                                          __global const uint2 *restrict index, gf_planes planes,
                                          __global uchar *restrict samples,
                                          __global uint *overflowed)
{
    /* Local memory, since registers cannot be picked by a position that the stream gives. */
    __local short group_coefficients[64 * BLOCK_GROUP];
    __local short *coefficients = group_coefficients + get_local_id(0);
    const uint block = get_global_id(0);
    if (block >= planes.blocks)
        return;
    const block_place place = place_of(planes, block);
    __global const gf_decoding_tables *tables =
        (__global const gf_decoding_tables *)(input + scan.tables_at) + place.component;
    const uint2 entry = index[scan.first_block + block];
    UNROLL
    for (int i = 1; i < 64; i++)
        coefficients[i * BLOCK_GROUP] = 0;
    read_ac(read_from(input + scan.bits_at, entry.x), &tables->ac, coefficients);

    /* A DC product can wrap only after an earlier block's has been out of range. */
    int values[64];
    values[0] = entry.y * tables->quantisers[0];
    UNROLL
    for (int i = 1; i < 64; i++)
        values[zigzag[i]] = coefficients[i * BLOCK_GROUP] * tables->quantisers[zigzag[i]];
    bool in_range = all_within(values, GF_DCT_INPUT_LIMIT);
    UNROLL
    for (int x = 0; x < 8; x++)
        inverse_pass(values + x, 8, GF_DCT_FIRST_SHIFT);
    in_range &= all_within(values, GF_DCT_INPUT_LIMIT);
    UNROLL
    for (int y = 0; y < 8; y++)
        inverse_pass(values + 8 * y, 1, GF_DCT_INVERSE_SHIFT);
    if (!(in_range && all_within(values, GF_DCT_RESULT_LIMIT)))
        atomic_or(overflowed, 1);

    UNROLL
    for (int i = 0; i < 64; i++)
        values[i] += 128;
    __global uchar *corner = samples + row_at(planes, place.component, place.y) + place.x;
    UNROLL
    for (int y = 0; y < 8; y++)
        *(__global uint2 *)(corner + y * planes.pitch) =
            (uint2)(word_of(values + 8 * y), word_of(values + 8 * y + 4));
}

/* The chroma of 16 pixels from `x` on, less 128. Each way that chroma is halved, a pixel takes 3/4
 * of the nearer sample and 1/4 of the further, and the rounding alternates. */
INLINE void upsample_chroma(int *chroma, __global const uchar *samples, gf_planes planes,
                            int component, int x, int y)
{
    const bool halved_across = planes.blocks_across == 2;
    const bool halved_down = planes.blocks_down == 2;
    const int near_y = y >> halved_down;
    const int far_y =
        halved_down ? clamp(near_y + y % 2 * 2 - 1, 0, planes.chroma_height - 1) : near_y;
    __global const uchar *near = samples + row_at(planes, component, near_y);
    __global const uchar *far = samples + row_at(planes, component, far_y);
    uint near_words[4];
    uint far_words[4];
    if (!halved_across) {
        load_words(near_words, near + x, 4, 4);
        load_words(far_words, far + x, 4, 4);
        UNROLL
        for (int i = 0; i < GF_MCU_SIDE; i++)
            chroma[i] =
                ((3 * byte_in(near_words, i) + byte_in(far_words, i) + 1 + y % 2) >> 2) - 128;
        return;
    }

    const int first = x / 2;
    const int left = max(first - 1, 0);
    const int right = min(first + 8, planes.chroma_width - 1);
    load_words(near_words, near + first, 2, 2);
    load_words(far_words, far + first, 2, 2);
    int columns[10];
    columns[0] = 3 * near[left] + far[left];
    UNROLL
    for (int i = 0; i < 8; i++)
        columns[i + 1] = first + i < planes.chroma_width
                             ? 3 * byte_in(near_words, i) + byte_in(far_words, i)
                             : columns[i];
    columns[9] = 3 * near[right] + far[right];
    UNROLL
    for (int i = 0; i < GF_MCU_SIDE; i++) {
        const int nearer = columns[i / 2 + 1];
        const int further = columns[i / 2 + i % 2 * 2];
        const int bias = halved_down ? 8 - i % 2 : 4 + i % 2 * 4;
        chroma[i] = ((3 * nearer + further + bias) >> 4) - 128;
    }
}

__kernel void planes_to_pixels(gf_planes planes, __global const uchar *restrict samples, TARGET(to))
{
    const int x = get_global_id(0) * GF_MCU_SIDE;
    const int y = get_global_id(1);
    if (x >= planes.width || y >= planes.height)
        return;
    uint luma[4];
    load_words(luma, samples + row_at(planes, 0, y) + x, 4, 4);
    __global uint4 *target = (__global uint4 *)(ROW(to, y) + x * planes.components);
    if (planes.components == 1) {
        *target = vload4(0, luma);
        return;
    }

    int cb[GF_MCU_SIDE];
    int cr[GF_MCU_SIDE];
    upsample_chroma(cb, samples, planes, 1, x, y);
    upsample_chroma(cr, samples, planes, 2, x, y);
    int rgb[3 * GF_MCU_SIDE];
    UNROLL
    for (int i = 0; i < GF_MCU_SIDE; i++) {
        const int base = (byte_in(luma, i) << 16) + 32768;
        rgb[3 * i] = (base + GF_R_PER_CR * cr[i]) >> 16;
        rgb[3 * i + 1] = (base + GF_G_PER_CB * cb[i] + GF_G_PER_CR * cr[i]) >> 16;
        rgb[3 * i + 2] = (base + GF_B_PER_CB * cb[i]) >> 16;
    }
    UNROLL
    for (int i = 0; i < 3; i++)
        target[i] = (uint4)(word_of(rgb + 16 * i), word_of(rgb + 16 * i + 4),
                            word_of(rgb + 16 * i + 8), word_of(rgb + 16 * i + 12));
}
