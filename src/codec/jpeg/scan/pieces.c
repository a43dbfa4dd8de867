#include "codec/jpeg/scan/pieces.h"

#include <stdlib.h>

#include "base/integers.h"
#include "codec/jpeg/jpeg.h"
#include "jpeg/stuffing.h"

enum {
    FULL = GF_PIECE_SIZE + GF_MCU_ROOM,
    NO_MARKER = -1,
    END_OF_FILE = 0,
    MOST_RESTARTS = 1024,
    /* A guess that meets a bad code this early is taken to be still out of step. */
    UNSETTLED_BITS = GF_PIECE_SIZE,
};

void gf_scan_coding_build(gf_scan_coding *coding, const gf_jpeg_frame *frame)
{
    coding->geometry = gf_jpeg_geometry_of(frame);
    gf_unit_codes_build(&coding->codes, frame);
    const size_t per_mcu = (size_t)coding->geometry.mcu_blocks / coding->codes.unit_blocks;
    coding->units = coding->geometry.blocks / coding->codes.unit_blocks;
    coding->interval_units =
        frame->restart_interval ? (size_t)frame->restart_interval * per_mcu : coding->units;
}

static gf_scan_place start_of_interval(const gf_scan_coding *coding, size_t unit, size_t bit)
{
    return (gf_scan_place){
        unit, gf_min_size(unit + coding->interval_units, coding->units), (int64_t)bit, {0}};
}

/* Takes an FF, any more that fill, and the byte after them. */
static bool load_escape(gf_piece *piece, gf_input *input, int *marker, gf_error *error)
{
    gf_span next;
    do {
        gf_input_advance(input, 1);
        if (!gf_input_fill(input, 1, error))
            return false;
        next = gf_span_first(gf_input_peek(input), 1);
    } while (next.size && *next.data == 0xFF);
    gf_input_advance(input, next.size);
    if (next.size && *next.data == 0)
        piece->data[piece->size++] = 0xFF;
    else
        *marker = next.size ? *next.data : END_OF_FILE;
    return true;
}

/* Until the piece is full, or up to a marker, which is taken too. */
static bool load_data(gf_piece *piece, gf_input *input, int *marker, gf_error *error)
{
    for (*marker = NO_MARKER; *marker == NO_MARKER && piece->size < FULL;) {
        if (!gf_input_fill(input, 1, error))
            return false;
        const gf_span bytes = gf_span_first(gf_input_peek(input), FULL - piece->size);
        if (bytes.size == 0) {
            *marker = END_OF_FILE;
            break;
        }
        const uint8_t *next = bytes.data, *end = bytes.data + bytes.size;
        piece->size += gf_jpeg_unstuff(&next, end, piece->data + piece->size);
        gf_input_advance(input, (size_t)(next - bytes.data));
        if (next < end && !load_escape(piece, input, marker, error))
            return false;
    }
    return true;
}

bool gf_piece_load(gf_piece *piece, const gf_scan_coding *coding, gf_piece_loader *loader,
                   gf_error *error)
{
    gf_run_clear(&piece->proof);
    gf_run_clear(&piece->guess);
    piece->restarts.size = 0;
    piece->has_junk = piece->is_last = false;
    piece->starts_interval = loader->carried == 0;
    piece->place = start_of_interval(coding, loader->interval * coding->interval_units, 0);
    piece->size = loader->carried;
    memcpy(piece->data, loader->carry, loader->carried);
    for (;;) {
        if (!load_data(piece, loader->input, &piece->marker, error))
            return false;
        piece->ends_interval = piece->marker != NO_MARKER;
        if (!piece->ends_interval) {
            piece->size = GF_PIECE_SIZE;
            loader->carried = GF_MCU_ROOM;
            memcpy(loader->carry, piece->data + piece->size, GF_MCU_ROOM);
            return true;
        }
        piece->is_last = piece->marker != GF_JPEG_RST0 + (int)(loader->interval % 8) ||
                         (loader->interval + 1) * coding->interval_units >= coding->units;
        loader->interval++;
        /* A guess cannot cross a marker. Stopping early at one spares the next piece its guess. */
        if (piece->is_last || !piece->starts_interval || piece->size >= GF_PIECE_SIZE / 2 ||
            piece->restarts.size == MOST_RESTARTS * sizeof piece->size)
            break;
        if (!gf_bytes_append(&piece->restarts, &piece->size, sizeof piece->size, error))
            return false;
    }
    loader->carried = 0;
    memset(piece->data + piece->size, 0, GF_MCU_ROOM);
    return true;
}

void gf_piece_free(gf_piece *piece)
{
    gf_run_free(&piece->proof);
    gf_run_free(&piece->guess);
    gf_bytes_free(&piece->restarts);
    free(piece);
}

bool gf_piece_guess(gf_piece *piece, const gf_scan_coding *coding, gf_error *error)
{
    const size_t limit = 8 * piece->size;
    for (size_t bit = 0; bit < gf_min_size(limit, UNSETTLED_BITS); bit += 8) {
        gf_run_clear(&piece->guess);
        if (!gf_run_decode(&piece->guess, &coding->codes, piece->data, &bit, limit, SIZE_MAX,
                           error))
            return false;
    }
    return true;
}

/* Turns the DCs of a run's units into values, and moves the place past those units. */
static void pass_units(gf_scan_place *place, const gf_scan_coding *coding, const gf_run *run,
                       size_t first, size_t units)
{
    const size_t unit_blocks = coding->codes.unit_blocks;
    const int luma_blocks = coding->geometry.luma_blocks, mcu_blocks = coding->geometry.mcu_blocks;
    const int in_mcu = (int)(place->unit * unit_blocks % (size_t)mcu_blocks);
    const ptrdiff_t count = (ptrdiff_t)(units * unit_blocks);
    for (int c = 0; count && c <= mcu_blocks - luma_blocks; c++) {
        int16_t *dcs = (int16_t *)run->dcs.data + first * unit_blocks;
        int16_t prediction = place->predictions[c];
        for (ptrdiff_t mcu = -in_mcu; mcu < count; mcu += mcu_blocks)
            for (ptrdiff_t b = mcu + (c ? luma_blocks + c - 1 : 0); b < mcu + luma_blocks + c; b++)
                if (b >= 0 && b < count)
                    dcs[b] = prediction = (int16_t)(prediction + dcs[b]);
        place->predictions[c] = prediction;
    }
    place->unit += units;
}

static bool wants_units(const gf_scan_place *place, size_t limit)
{
    return place->unit < place->interval_end && place->bit < (int64_t)limit;
}

static bool extend_proof(gf_piece *piece, const gf_scan_coding *coding, size_t limit,
                         gf_error *error)
{
    gf_scan_place *place = &piece->place;
    if (!wants_units(place, limit))
        return true;
    const size_t first = piece->proof.units;
    size_t bit = (size_t)place->bit;
    if (!gf_run_decode(&piece->proof, &coding->codes, piece->data, &bit, limit,
                       place->interval_end - place->unit, error))
        return false;
    place->bit = (int64_t)bit;
    pass_units(place, coding, &piece->proof, first, piece->proof.units - first);
    return !wants_units(place, limit) || gf_fail_bad_code(error);
}

/* The units of an interval that start before `limit`. */
static bool prove_units(gf_piece *piece, const gf_scan_coding *coding, size_t limit,
                        gf_error *error)
{
    gf_scan_place *place = &piece->place;
    const gf_run *guess = &piece->guess;
    for (size_t unit = 0; unit < guess->units && wants_units(place, limit); unit++) {
        const size_t start = gf_run_start(guess, unit);
        if (!extend_proof(piece, coding, start, error))
            return false;
        if (place->bit != (int64_t)start)
            continue;
        const size_t units = gf_min_size(guess->units - unit, place->interval_end - place->unit);
        piece->first_guessed = unit;
        place->bit = (int64_t)gf_run_start(guess, unit + units);
        pass_units(place, coding, guess, unit, units);
        return !wants_units(place, limit) || gf_fail_bad_code(error);
    }
    return extend_proof(piece, coding, limit, error);
}

static bool prove_interval(gf_piece *piece, const gf_scan_coding *coding, size_t end,
                           gf_error *error)
{
    const gf_scan_place *place = &piece->place;
    if (!prove_units(piece, coding, 8 * end, error))
        return false;
    const int64_t spare_bits = (int64_t)(8 * end) - place->bit;
    piece->has_junk |= spare_bits / 8 > GF_HARMLESS_BYTES;
    return (place->unit == place->interval_end && spare_bits >= 0) || gf_fail_early_marker(error);
}

static bool prove_intervals(gf_piece *piece, const gf_scan_coding *coding, gf_error *error)
{
    gf_scan_place *place = &piece->place;
    const size_t *ends = (const size_t *)piece->restarts.data;
    for (size_t i = 0; i < piece->restarts.size / sizeof *ends; i++) {
        if (!prove_interval(piece, coding, ends[i], error))
            return false;
        *place = start_of_interval(coding, place->unit, 8 * ends[i]);
    }
    if (!(piece->ends_interval ? prove_interval(piece, coding, piece->size, error)
                               : prove_units(piece, coding, 8 * piece->size, error)))
        return false;
    place->bit -= (int64_t)(8 * piece->size);
    return !piece->is_last || place->unit == coding->units ||
           gf_fail_restart(error, piece->marker,
                           (int)((place->unit / coding->interval_units - 1) % 8));
}

bool gf_piece_prove(gf_piece *piece, const gf_scan_coding *coding, gf_error *error)
{
    piece->first_unit = piece->place.unit;
    if (prove_intervals(piece, coding, error))
        return true;
    return piece->marker == END_OF_FILE && error->kind == GF_ERROR_INPUT &&
           gf_fail_cut_short(error);
}

void gf_piece_expand(const gf_piece *piece, const gf_scan_coding *coding, size_t first,
                     size_t units, gf_jpeg_block *blocks)
{
    const size_t unit_blocks = coding->codes.unit_blocks, proven = piece->proof.units;
    first -= piece->first_unit;
    const size_t early = first < proven ? gf_min_size(units, proven - first) : 0;
    if (early)
        gf_run_expand(&piece->proof, unit_blocks, first, early, blocks);
    if (early < units)
        gf_run_expand(&piece->guess, unit_blocks, piece->first_guessed + first + early - proven,
                      units - early, blocks + early * unit_blocks);
}
