/* Files that cmake/Embed.cmake compiles into the program. */
#ifndef GF_EMBEDDED_H
#define GF_EMBEDDED_H

#include <stddef.h>
#include <string.h>

/* A table of these ends at a null name. `text` has a NUL after its `size` bytes. */
typedef struct {
    const char *name;
    const char *text;
    size_t size;
} gf_embedded_file;

static inline const gf_embedded_file *gf_embedded_find(const gf_embedded_file *table,
                                                       const char *name)
{
    for (; table->name; table++)
        if (strcmp(table->name, name) == 0)
            return table;
    return NULL;
}

#endif
