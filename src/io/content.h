/* Recognising a file by its bytes. None of these moves a descriptor's position. */
#ifndef GF_CONTENT_H
#define GF_CONTENT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* XXH3 of a file of `size` bytes. Both set errno on failure. */
bool gf_hash_content(int descriptor, off_t size, uint64_t *hash);

/* The same of only its start, middle and end, at a cost that does not grow with the file. */
bool gf_hash_samples(int descriptor, off_t size, uint64_t *hash);

/* Whether `name`, in the open `folder` or AT_FDCWD, is a regular file with the same bytes. A link
 * is not followed, and what cannot be read differs. */
bool gf_same_content(int descriptor, int folder, const char *name);

/* For reading what may turn out to be a link or a pipe: neither is followed or waited for. */
int gf_open_to_examine(int folder, const char *name);

bool gf_is_on_fuse(int descriptor);

/* Under FUSE, each spelling of a name has its own cache of the file's size and bytes, which misses
 * what was done under another. This empties it, there and nowhere else. */
void gf_distrust_cache(int folder, const char *name);

#endif
