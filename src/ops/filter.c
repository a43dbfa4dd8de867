#include "ops/filter.h"

#include <endian.h>
#include <string.h>

bool gf_fingerprint_numbers(gf_bytes *out, const double *values, size_t count, gf_error *error)
{
    for (size_t i = 0; i < count; i++) {
        const double value = values[i] + 0.0; /* without the sign of a zero */
        uint64_t bits = 0;
        memcpy(&bits, &value, sizeof bits);
        bits = htole64(bits);
        if (!gf_bytes_append(out, &bits, sizeof bits, error))
            return false;
    }
    return true;
}

double gf_cost_of_a_pass(const gf_stage *stage, const gf_layout *from)
{
    (void)stage;
    (void)from;
    return GF_COST_OF_A_PASS;
}

double gf_cost_of_a_copy(const gf_stage *stage, const gf_layout *from)
{
    (void)stage;
    (void)from;
    return 1;
}
