/* Files that make the next start quicker. Each holds a checksum, and is renamed into place whole,
 * so anything that goes wrong with the cache is only a miss. */
#ifndef GF_CL_CACHE_H
#define GF_CL_CACHE_H

#include <xxhash.h>

#include "opencl/opencl.h"

enum {
    GF_CL_CACHE_BYTES = 128 << 20
};

/* Depends on the text, the device and its driver. */
XXH128_hash_t gf_cl_cache_key(const gf_cl_info *info, const void *text, size_t size);

/* `contents` starts empty, and stays so on a miss. */
bool gf_cl_cache_load(XXH128_hash_t key, gf_bytes *contents);
/* A record of a known size, which a miss leaves as it is. */
bool gf_cl_cache_read(XXH128_hash_t key, void *record, size_t size);

/* Makes room by dropping the entries that were used longest ago. */
void gf_cl_cache_store(XXH128_hash_t key, const void *contents, size_t size);
void gf_cl_cache_remove(XXH128_hash_t key);

#endif
