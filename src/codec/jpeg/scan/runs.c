#include "codec/jpeg/scan/runs.h"

#include "base/integers.h"

enum {
    SIXTEEN_ZEROS = 15, /* the run of a symbol that has no value and does not end the block */
    UNITS_AT_ONCE = 8,
    USUAL_VALUE_BITS = 4,
};

typedef struct {
    uint32_t bit;
    uint32_t value; /* the index of its first */
} unit_start;

typedef struct {
    uint16_t place; /* among all the run's coefficients, modulo 2^16 */
    int16_t value;
} placed_value;

/* A symbol without a value gives a zero, which is harmless wherever it lands. */
static uint8_t step_of(gf_symbol symbol)
{
    return symbol.mask || symbol.zeros == SIXTEEN_ZEROS ? symbol.zeros + 1 : GF_DCT_AREA;
}

/* Fills the entries of `bits` free bits with each code that fits them, after `first`. */
static void list_pairs(gf_symbol_pair *entries, int bits, gf_symbol_pair first,
                       const gf_huffman_code *codes, int count, const gf_symbol *symbols)
{
    for (int i = 0; i < count && codes[i].length <= bits; i++) {
        gf_symbol_pair pair = first;
        pair.length = (uint8_t)(first.length + symbols[i].length);
        pair.step = (uint8_t)(first.first_step + step_of(symbols[i]));
        pair.mask = symbols[i].mask;
        const size_t copies = (size_t)1 << (bits - codes[i].length);
        for (size_t copy = 0; copy < copies; copy++)
            entries[codes[i].bits * copies + copy] = pair;
    }
}

static void build_block_codes(gf_block_codes *self, const gf_jpeg_tables *tables)
{
    gf_code_table_build(&self->dc, &tables->dc);
    gf_code_table_build(&self->ac, &tables->ac);
    gf_huffman_code codes[256];
    const int count = gf_huffman_codes(&tables->ac, codes);
    const gf_symbol *symbols = self->ac.listed;
    for (size_t i = 0; i < GF_COUNT_OF(self->pairs); i++)
        self->pairs[i] = (gf_symbol_pair){.first_step = GF_DCT_AREA};
    list_pairs(self->pairs, GF_PAIR_BITS, (gf_symbol_pair){0}, codes, count, symbols);
    for (int i = 0; i < count; i++) {
        const gf_symbol symbol = symbols[i];
        const int rest = GF_PAIR_BITS - symbol.length;
        if (rest <= 0 || step_of(symbol) == GF_DCT_AREA)
            continue;
        for (unsigned bits = 0; bits <= symbol.mask; bits++) {
            const gf_symbol_pair first = {.length = symbol.length,
                                          .first_value = (int16_t)gf_extend(bits, symbol.mask),
                                          .first_step = step_of(symbol),
                                          .has_first = 1};
            list_pairs(self->pairs + ((codes[i].bits * (symbol.mask + 1U) + bits) << rest), rest,
                       first, codes, count, symbols);
        }
    }
}

void gf_unit_codes_build(gf_unit_codes *codes, const gf_jpeg_frame *frame)
{
    const gf_jpeg_tables *tables = frame->tables;
    const int period = gf_jpeg_table_period(frame), luma = gf_jpeg_geometry_of(frame).luma_blocks;
    codes->unit_blocks = (size_t)period;
    gf_list_places(codes->places);
    for (int b = 0; b < period; b++) {
        const int c = gf_max(b - luma + 1, 0), before = gf_max(b - luma, 0);
        /* One copy of equal tables leaves more of the cache. */
        if (b > 0 && memcmp(&tables[c].dc, &tables[before].dc, sizeof tables->dc) == 0 &&
            memcmp(&tables[c].ac, &tables[before].ac, sizeof tables->ac) == 0) {
            codes->of_block[b] = codes->of_block[b - 1];
        } else {
            build_block_codes(&codes->of_component[c], &tables[c]);
            codes->of_block[b] = &codes->of_component[c];
        }
    }
}

void gf_run_clear(gf_run *run)
{
    run->units = run->starts.size = run->dcs.size = run->values.size = 0;
}

void gf_run_free(gf_run *run)
{
    gf_bytes_free(&run->starts);
    gf_bytes_free(&run->dcs);
    gf_bytes_free(&run->values);
}

/* Returns the end of the values, or NULL for a bad code. `first` is the place of the DC. */
GF_INLINE placed_value *decode_block(gf_bit_reader *reader, const gf_block_codes *codes,
                                     const uint8_t *places, unsigned first, int16_t *dc,
                                     placed_value *next)
{
    gf_symbol symbol = gf_peek_symbol(reader, &codes->dc);
    if (!symbol.length)
        return NULL;
    *dc = (int16_t)gf_take_value(reader, symbol.length, symbol.mask);
    for (size_t step = 0; step < GF_LAST_PLACE; next++) {
        const gf_symbol_pair *pair = &codes->pairs[reader->bits >> (64 - GF_PAIR_BITS)];
        const size_t first_step = step + pair->first_step;
        unsigned length, mask;
        /* A first symbol that fills the block has no second: those bits are the next block's. */
        if (__builtin_expect(first_step < GF_LAST_PLACE, 1)) {
            gf_refill(reader);
            length = pair->length;
            mask = pair->mask;
            step += pair->step;
            placed_value *slot = next;
            next += pair->has_first;
            *slot = (placed_value){(uint16_t)(first + places[first_step]), pair->first_value};
        } else {
            symbol = gf_peek_symbol(reader, &codes->ac);
            if (!symbol.length)
                return NULL;
            length = symbol.length;
            mask = symbol.mask;
            step += step_of(symbol);
        }
        next->value = (int16_t)gf_take_value(reader, length, mask);
        next->place = (uint16_t)(first + places[step]);
    }
    return next;
}

/* The run has room for them. Returns false at a bad code. */
static GF_WITH_BMI __attribute__((noinline)) bool decode_units(gf_run *run,
                                                               const gf_unit_codes *codes,
                                                               const uint8_t *data, size_t bit,
                                                               size_t limit, size_t end)
{
    placed_value *const values = (placed_value *)run->values.data;
    placed_value *next = values + run->values.size / sizeof *values;
    unit_start *starts = (unit_start *)run->starts.data;
    gf_bit_reader reader = gf_read_bits_from(data, bit);
    for (size_t block = run->units * codes->unit_blocks;; run->units++) {
        bit = gf_bits_read(&reader, data);
        starts[run->units] = (unit_start){(uint32_t)bit, (uint32_t)(next - values)};
        if (bit >= limit || run->units == end)
            return true;
        for (size_t b = 0; b < codes->unit_blocks; b++, block++) {
            next =
                decode_block(&reader, codes->of_block[b], codes->places,
                             (unsigned)block * GF_DCT_AREA, (int16_t *)run->dcs.data + block, next);
            if (!next)
                return false;
        }
    }
}

bool gf_run_decode(gf_run *run, const gf_unit_codes *codes, const uint8_t *data, size_t *bit,
                   size_t limit, size_t most, gf_error *error)
{
    const size_t blocks = UNITS_AT_ONCE * codes->unit_blocks, first = run->units;
    /* Growing by steps would touch three times the memory. */
    const size_t likely = *bit < limit ? (limit - *bit) / USUAL_VALUE_BITS : 0;
    if (!gf_bytes_reserve(&run->values, likely * sizeof(placed_value), error))
        return false;
    for (bool good = true; good && *bit < limit && run->units - first < most;) {
        if (!gf_bytes_reserve(&run->starts, (UNITS_AT_ONCE + 1) * sizeof(unit_start), error) ||
            !gf_bytes_reserve(&run->dcs, blocks * sizeof(int16_t), error) ||
            !gf_bytes_reserve(&run->values, blocks * GF_DCT_AREA * sizeof(placed_value), error))
            return false;
        const size_t units = gf_min_size(UNITS_AT_ONCE, most - (run->units - first));
        good = decode_units(run, codes, data, *bit, limit, run->units + units);
        const unit_start next = ((const unit_start *)run->starts.data)[run->units];
        *bit = next.bit;
        run->starts.size = run->units * sizeof(unit_start);
        run->dcs.size = run->units * codes->unit_blocks * sizeof(int16_t);
        run->values.size = next.value * sizeof(placed_value);
    }
    return true;
}

size_t gf_run_start(const gf_run *run, size_t unit)
{
    return ((const unit_start *)run->starts.data)[unit].bit;
}

void gf_run_expand(const gf_run *run, size_t unit_blocks, size_t first, size_t units,
                   gf_jpeg_block *blocks)
{
    const unit_start *starts = (const unit_start *)run->starts.data + first;
    const placed_value *next = (const placed_value *)run->values.data + starts[0].value;
    const placed_value *end = (const placed_value *)run->values.data + starts[units].value;
    const uint16_t origin = (uint16_t)(first * unit_blocks * GF_DCT_AREA);
    int16_t *coefficients = (int16_t *)blocks;
    /* Four loads, then four stores: in many virtual machines a load waits for every store before
     * it to know its address. */
    for (; end - next >= 4; next += 4) {
        const placed_value a = next[0], b = next[1], c = next[2], d = next[3];
        coefficients[(uint16_t)(a.place - origin)] = a.value;
        coefficients[(uint16_t)(b.place - origin)] = b.value;
        coefficients[(uint16_t)(c.place - origin)] = c.value;
        coefficients[(uint16_t)(d.place - origin)] = d.value;
    }
    for (; next < end; next++)
        coefficients[(uint16_t)(next->place - origin)] = next->value;
    const int16_t *dcs = (const int16_t *)run->dcs.data + first * unit_blocks;
    for (size_t b = 0; b < units * unit_blocks; b++)
        blocks[b][0] = dcs[b];
}
