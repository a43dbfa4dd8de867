#include "codec/metadata/md5.h"

#include <math.h>

#include "base/integers.h"

enum {
    BLOCK = 64
};

static void digest_block(uint32_t state[4], const uint8_t *block, const uint32_t *sines)
{
    static const unsigned TURNS[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    for (size_t i = 0; i < 64; i++) {
        const size_t round = i / 16;
        const uint32_t mixes[] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
        const size_t words[] = {i, 5 * i + 1, 3 * i + 5, 7 * i};
        const uint32_t sum =
            a + mixes[round] + sines[i] + gf_load_le32(block + words[round] % 16 * 4);
        const unsigned turn = TURNS[round][i % 4];
        a = d;
        d = c;
        c = b;
        b += sum << turn | sum >> (32 - turn);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

void gf_md5(gf_span message, uint8_t digits[32])
{
    uint32_t sines[64];
    for (int i = 0; i < 64; i++)
        sines[i] = (uint32_t)(fabs(sin(i + 1)) * 4294967296.0);

    uint32_t state[4] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};
    const uint64_t bits = (uint64_t)message.size * 8;
    for (; message.size >= BLOCK; message = gf_span_after(message, BLOCK))
        digest_block(state, message.data, sines);

    uint8_t tail[2 * BLOCK] = {0};
    if (message.size)
        memcpy(tail, message.data, message.size);
    tail[message.size] = 0x80;
    const size_t size = gf_round_up(message.size + 9, BLOCK);
    gf_store_le32(tail + size - 8, (uint32_t)bits);
    gf_store_le32(tail + size - 4, (uint32_t)(bits >> 32));
    for (size_t at = 0; at < size; at += BLOCK)
        digest_block(state, tail + at, sines);

    for (unsigned i = 0; i < 32; i++)
        digits[i] = (uint8_t) "0123456789ABCDEF"[state[i / 8] >> (i % 8 ^ 1) * 4 & 15];
}
