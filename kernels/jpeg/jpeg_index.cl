/* Finds where each block of a scan begins, and its DC coefficient, for a batch of scans at once:
 * dimension 1 counts the scans, and dimension 0 their pieces.
 *
 * A decoder that starts at a wrong place in a Huffman stream soon falls into step with the right
 * one. So each piece is walked from a guessed state, and again whenever its predecessor ends in
 * another state than it began with. Once none does, every state is right, by induction from the
 * first piece. Prefix sums then give each piece its first block and its DC predictions.
 *
 * Every walk moves on by at least a bit a step and stops at its piece's end, whatever the bits. */

#define BATCH __global const uchar *restrict input, __global const gf_scan_record *restrict records

/* How far past a cut between pieces the next symbol begins, the zigzag position that it is for, and
 * the block's place in the MCU, modulo the period of the tables. Zero begins an MCU. */
#define STATE(overhang, zigzag, phase) ((overhang) | (zigzag) << 5 | (phase) << 11)

typedef struct {
    bit_reader reader;
    __global const gf_decoding_tables *tables;
    uint end;
    uint zigzag;
    uint phase;
    uint blocks; /* that it has finished */
    bool irregular;
} walker;

INLINE __global const gf_piece *pieces_of(__global const uchar *input, gf_scan_record scan)
{
    return (__global const gf_piece *)(input + scan.pieces_at);
}

INLINE walker start_walk(__global const uchar *input, gf_scan_record scan, uint piece, uint state)
{
    __global const gf_piece *pieces = pieces_of(input, scan);
    return (walker){read_from(input + scan.bits_at, pieces[piece].start + state % 32),
                    (__global const gf_decoding_tables *)(input + scan.tables_at),
                    pieces[piece + 1].start,
                    state >> 5 & 63,
                    state >> 11,
                    0,
                    false};
}

INLINE uint exit_state(const walker *walk)
{
    return STATE(walk->reader.position - walk->end, walk->zigzag, walk->phase);
}

/* Passes one symbol, and returns its value. */
INLINE int take_symbol(walker *walk, gf_scan_record scan)
{
    __global const gf_decoding_tables *tables =
        walk->tables + component_of(walk->phase, scan.luma_blocks);
    const uint bits = peek(&walk->reader);
    uint meaning = look_up(walk->zigzag == 0 ? &tables->dc : &tables->ac, bits);
    walk->irregular |= meaning == 0;
    meaning = meaning ? meaning : GF_MEANING(1, 0, 64);
    skip(&walk->reader, GF_LENGTH_OF(meaning));
    walk->zigzag += GF_ADVANCE_OF(meaning);
    if (walk->zigzag >= 64) {
        walk->irregular |= walk->zigzag > 64 && GF_SIZE_OF(meaning) > 0;
        walk->zigzag = 0;
        walk->phase = walk->phase + 1 < scan.table_period ? walk->phase + 1 : 0;
        walk->blocks++;
    }
    return value_of(meaning, bits);
}

/* Up to `rounds` walks of each piece. Within a group the states pass through local memory; other
 * groups' come from the launch before, so that no launch reads what it writes. */
__kernel GROUP_SIZE(PIECE_GROUP, 1) void synchronise(BATCH, __global uint *restrict entries,
                                                     __global const uint *restrict earlier_exits,
                                                     __global uint *restrict exits,
                                                     __global uint4 *restrict counts, int is_first,
                                                     int rounds)
{
    __local uint group_exits[PIECE_GROUP];
    __local int last_busy_round;
    const gf_scan_record scan = records[get_global_id(1)];
    const uint item = get_local_id(0);
    const uint piece = get_global_id(0);
    const uint at = scan.first_piece + piece;
    const bool exists = piece < scan.pieces;
    const bool follows = exists && pieces_of(input, scan)[piece].opener != piece;
    const uint predecessor = follows ? pieces_of(input, scan)[piece].predecessor : piece;
    const uint group_start = piece - item;

    uint entry = exists && !is_first ? entries[at] : 0;
    uint exit = exists && !is_first ? earlier_exits[at] : 0;
    const uint handed = follows && !is_first ? earlier_exits[scan.first_piece + predecessor] : 0;
    bool stale = exists && (is_first || handed != entry);
    entry = handed;
    if (item == 0)
        last_busy_round = 0;

    bool busy = true;
    for (int round = 1; busy; round++) {
        if (stale) {
            walker walk = start_walk(input, scan, piece, entry);
            while (walk.reader.position < walk.end)
                take_symbol(&walk, scan);
            exit = exit_state(&walk);
            counts[at] = (uint4)(walk.blocks, 0, 0, 0);
        }
        group_exits[item] = exit;
        barrier(CLK_LOCAL_MEM_FENCE);
        stale = round < rounds && follows && predecessor >= group_start &&
                group_exits[predecessor - group_start] != entry;
        if (stale) {
            entry = group_exits[predecessor - group_start];
            atomic_max(&last_busy_round, round);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        busy = last_busy_round == round;
    }
    if (exists) {
        entries[at] = entry;
        exits[at] = exit;
    }
}

DEFINE_SUM_BEFORE(counts_before, uint4)

/* One group for each scan: the sums of the counts before each piece. Also clears the verdict. */
__kernel GROUP_SIZE(PIECE_GROUP, 1) void accumulate(BATCH, __global const uint4 *restrict counts,
                                                    __global uint4 *restrict sums,
                                                    __global uint *restrict verdicts)
{
    __local uint4 group_sums[PIECE_GROUP];
    const gf_scan_record scan = records[get_global_id(1)];
    const uint share = (scan.pieces + PIECE_GROUP - 1) / PIECE_GROUP;
    const uint first = scan.first_piece + min((uint)get_local_id(0) * share, scan.pieces);
    const uint end = min(first + share, scan.first_piece + scan.pieces);
    uint4 sum = 0;
    for (uint at = first; at < end; at++)
        sum += counts[at];
    sum = counts_before(group_sums, PIECE_GROUP, sum);
    for (uint at = first; at < end; at++) {
        sums[at] = sum;
        sum += counts[at];
    }
    if (get_local_id(0) == 0)
        verdicts[get_global_id(1)] = 0;
}

/* Walks each piece knowing its blocks' numbers. The first launch adds each component's DC
 * differences to the counts. The last, with the predictions that those sum to, fills the index
 * with each block's first AC bit and its DC coefficient, and gives the verdict. */
__kernel GROUP_SIZE(PIECE_GROUP, 1) void list_blocks(BATCH, __global const uint *restrict entries,
                                                     __global uint4 *restrict counts,
                                                     __global const uint4 *restrict sums,
                                                     __global uint2 *restrict index,
                                                     __global uint *verdicts, int is_last)
{
    const gf_scan_record scan = records[get_global_id(1)];
    const uint piece = get_global_id(0);
    if (piece >= scan.pieces)
        return;
    const uint at = scan.first_piece + piece;
    const gf_piece self = pieces_of(input, scan)[piece];
    const uint4 before = sums[at] - sums[scan.first_piece + self.opener];
    const uint interval_start = self.interval * scan.interval_blocks;
    const uint interval_size = min(scan.interval_blocks, scan.blocks - interval_start);
    const uint first_block = interval_start + min(before.x, interval_size);
    const uint blocks_left = interval_start + interval_size - first_block;

    walker walk = start_walk(input, scan, piece, entries[at]);
    uint4 dc = is_last ? before : (uint4)(0);
    uint block_in_mcu = first_block % scan.mcu_blocks;
    while (walk.reader.position < walk.end && walk.blocks < blocks_left) {
        const bool is_dc = walk.zigzag == 0;
        const uint blocks = walk.blocks;
        const uint value = take_symbol(&walk, scan);
        if (is_dc) {
            const int component = component_of(block_in_mcu, scan.luma_blocks);
            dc += (uint4)(0, component == 0 ? value : 0, component == 1 ? value : 0,
                          component == 2 ? value : 0);
            if (is_last)
                index[scan.first_block + first_block + blocks] =
                    (uint2)(walk.reader.position, component == 0   ? dc.y
                                                  : component == 1 ? dc.z
                                                                   : dc.w);
        }
        if (walk.blocks != blocks)
            block_in_mcu = block_in_mcu + 1 < scan.mcu_blocks ? block_in_mcu + 1 : 0;
    }
    if (!is_last) {
        counts[at] = (uint4)(counts[at].x, dc.yzw);
        return;
    }

    const bool closes = pieces_of(input, scan)[piece + 1].opener == piece + 1;
    const bool is_full = walk.blocks == blocks_left;
    /* Unsigned, so a block that runs past the end leaves more than any padding. */
    const uint padding = walk.end - walk.reader.position;
    if (walk.irregular || is_full != closes || (closes && padding >= 8))
        atomic_or(verdicts + get_global_id(1), GF_IRREGULAR);
    if (!closes && !is_full && exit_state(&walk) != entries[at + 1])
        atomic_add(verdicts + get_global_id(1), GF_OUT_OF_STEP);
}
