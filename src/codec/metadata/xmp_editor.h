/* XMP is edited as text, so that whatever is not touched stays as it was, byte for byte. An XML
 * library would write the packet anew, and refuse the ill-formed ones that cameras leave. */
#ifndef GF_XMP_EDITOR_H
#define GF_XMP_EDITOR_H

#include "codec/span.h"

typedef struct {
    const char *uri;    /* or its beginning */
    const char *prefix; /* the customary one; a packet may declare another */
    const char *name;   /* a final * stands for any ending; alone, for the declaration too */
} gf_xmp_name;

/* An element or an attribute: a property may be written as either. */
typedef struct {
    gf_span uri;
    gf_span prefix;
    gf_span name;  /* empty for the declaration of a namespace */
    gf_span value; /* empty unless it is plain text */
    gf_span text;  /* all of an attribute; of an element, from its start to the cursor's end */
    bool is_element;
} gf_xmp_node;

/* A place in the packet. Copying one is the way to look ahead. */
typedef struct {
    gf_span rest;
    bool in_tag;
} gf_xmp_cursor;

enum {
    GF_XMP_MOST_NAMESPACES = 128
};

/* Changes must be made in the order of the text. */
typedef struct {
    gf_bytes *packet;
    gf_bytes result;
    size_t copied; /* of the packet, into the result or passed over */
    struct {
        gf_span prefix;
        gf_span uri;
    } namespaces[GF_XMP_MOST_NAMESPACES];
    size_t namespace_count;
    gf_error *error;
    bool failed;
} gf_xmp_editor;

/* Returns a cursor over the whole packet, which changes only at the end. */
gf_xmp_cursor gf_xmp_begin(gf_xmp_editor *editor, gf_bytes *packet, gf_error *error);
bool gf_xmp_end(gf_xmp_editor *editor);

/* Goes through the nodes at every depth, in the order of the text. */
bool gf_xmp_next(gf_xmp_editor *editor, gf_xmp_cursor *cursor, gf_xmp_node *node);
bool gf_xmp_is(const gf_xmp_node *node, const gf_xmp_name *name);

/* The value of the first such node; empty if there is none. */
gf_span gf_xmp_find(gf_xmp_editor *editor, gf_xmp_cursor cursor, const gf_xmp_name *name);

/* For the node just found: moves the cursor past it, and returns one over what it contains. */
gf_xmp_cursor gf_xmp_enter(gf_xmp_cursor *cursor, const gf_xmp_node *node);

/* For the node just found or entered. */
void gf_xmp_remove(gf_xmp_editor *editor, gf_xmp_cursor *cursor, const gf_xmp_node *node);
void gf_xmp_set(gf_xmp_editor *editor, const gf_xmp_node *node, gf_span value);

#endif
