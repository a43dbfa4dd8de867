#include "codec/metadata/xmp_editor.h"

typedef struct {
    gf_span whole; /* with the space before it; empty where the tag has no more */
    gf_span name;
    gf_span value;
} attribute;

static gf_span after_spaces(gf_span text)
{
    while (text.size && gf_is_space(text.data[0]))
        text = gf_span_after(text, 1);
    return text;
}

static gf_span leading_name(gf_span text)
{
    size_t size = 0;
    while (size < text.size && !gf_is_space(text.data[size]) && !strchr("<>/=", text.data[size]))
        size++;
    return gf_span_first(text, size);
}

static attribute leading_attribute(gf_span text)
{
    gf_span rest = after_spaces(text);
    const gf_span name = leading_name(rest);
    rest = after_spaces(gf_span_after(rest, name.size));
    if (!name.size || !gf_span_take(&rest, GF_LITERAL("=")))
        return (attribute){0};
    rest = after_spaces(rest);
    if (!rest.size || (rest.data[0] != '"' && rest.data[0] != '\''))
        return (attribute){0};
    const gf_span quote = gf_span_first(rest, 1);
    rest = gf_span_after(rest, 1);
    const gf_span value = gf_span_split(&rest, quote);
    return (attribute){gf_span_first(text, text.size - rest.size), name, value};
}

/* What follows the attributes at the start of `text`. */
static gf_span after_attributes(gf_span text)
{
    for (attribute next; (next = leading_attribute(text)).whole.size;)
        text = gf_span_after(text, next.whole.size);
    return after_spaces(text);
}

/* Passes over a comment or a CDATA section, if one starts with the '<' just before `text`. */
static bool skip_literal(gf_span *text)
{
    if (gf_span_take(text, GF_LITERAL("!--")))
        gf_span_split(text, GF_LITERAL("-->"));
    else if (gf_span_take(text, GF_LITERAL("![CDATA[")))
        gf_span_split(text, GF_LITERAL("]]>"));
    else
        return false;
    return true;
}

static gf_span whole_of(const gf_xmp_node *node)
{
    if (!node->is_element)
        return node->text;
    gf_span rest = node->text;
    size_t depth = 0;
    do {
        gf_span_split(&rest, GF_LITERAL("<"));
        if (skip_literal(&rest))
            continue;
        const bool closes = gf_span_take(&rest, GF_LITERAL("/"));
        rest = after_attributes(gf_span_after(rest, leading_name(rest).size));
        if (closes)
            depth--;
        else if (!gf_span_starts(rest, GF_LITERAL("/")))
            depth++;
        gf_span_split(&rest, GF_LITERAL(">"));
    } while (depth && rest.size);
    return gf_span_first(node->text, node->text.size - rest.size);
}

static size_t find_namespace(const gf_xmp_editor *editor, gf_span prefix)
{
    size_t i = 0;
    while (i < editor->namespace_count && !gf_span_equals(editor->namespaces[i].prefix, prefix))
        i++;
    return i;
}

/* A prefix keeps its latest meaning, even past the end of the element that declared it. */
static void learn_namespaces(gf_xmp_editor *editor, gf_span attributes)
{
    for (attribute next; (next = leading_attribute(attributes)).whole.size;) {
        attributes = gf_span_after(attributes, next.whole.size);
        if (!gf_span_take(&next.name, GF_LITERAL("xmlns:")))
            continue;
        const size_t i = find_namespace(editor, next.name);
        if (i == GF_XMP_MOST_NAMESPACES)
            continue;
        editor->namespace_count += i == editor->namespace_count;
        editor->namespaces[i].prefix = next.name;
        editor->namespaces[i].uri = next.value;
    }
}

static void resolve(const gf_xmp_editor *editor, gf_span qualified_name, gf_xmp_node *node)
{
    gf_span_take(&qualified_name, GF_LITERAL("xmlns:"));
    node->prefix = gf_span_split(&qualified_name, GF_LITERAL(":"));
    node->name = qualified_name;
    const size_t i = find_namespace(editor, node->prefix);
    if (i < editor->namespace_count)
        node->uri = editor->namespaces[i].uri;
}

bool gf_xmp_next(gf_xmp_editor *editor, gf_xmp_cursor *cursor, gf_xmp_node *node)
{
    gf_span *rest = &cursor->rest;
    const attribute next = cursor->in_tag ? leading_attribute(*rest) : (attribute){0};
    if (next.whole.size) {
        *node = (gf_xmp_node){.value = gf_span_trim(next.value), .text = next.whole};
        resolve(editor, next.name, node);
        *rest = gf_span_after(*rest, next.whole.size);
        return true;
    }
    while (gf_span_contains(*rest, GF_LITERAL("<"))) {
        const gf_span text = gf_span_after(*rest, gf_span_find(*rest, GF_LITERAL("<")));
        *rest = gf_span_after(text, 1);
        const gf_span name = leading_name(*rest);
        if (skip_literal(rest) || !name.size || name.data[0] == '!' || name.data[0] == '?')
            continue;
        *cursor = (gf_xmp_cursor){gf_span_after(*rest, name.size), true};
        *node = (gf_xmp_node){.text = text, .is_element = true};
        gf_span content = after_attributes(*rest);
        if (gf_span_take(&content, GF_LITERAL(">")))
            node->value = gf_span_trim(gf_span_split(&content, GF_LITERAL("<")));
        learn_namespaces(editor, *rest);
        resolve(editor, name, node);
        return true;
    }
    return false;
}

bool gf_xmp_is(const gf_xmp_node *node, const gf_xmp_name *name)
{
    const gf_span pattern = gf_span_of_text(name->name);
    const bool named = pattern.data[pattern.size - 1] == '*'
                           ? gf_span_starts(node->name, gf_span_first(pattern, pattern.size - 1))
                           : gf_span_equals(node->name, pattern);
    return named && (gf_span_equals(node->prefix, gf_span_of_text(name->prefix)) ||
                     gf_span_starts(node->uri, gf_span_of_text(name->uri)));
}

gf_span gf_xmp_find(gf_xmp_editor *editor, gf_xmp_cursor cursor, const gf_xmp_name *name)
{
    for (gf_xmp_node node; gf_xmp_next(editor, &cursor, &node);)
        if (gf_xmp_is(&node, name))
            return node.value;
    return (gf_span){NULL, 0};
}

gf_xmp_cursor gf_xmp_enter(gf_xmp_cursor *cursor, const gf_xmp_node *node)
{
    if (!node->is_element)
        return (gf_xmp_cursor){0};
    const gf_span whole = whole_of(node);
    const gf_span tag = gf_span_after(whole, 1);
    *cursor = (gf_xmp_cursor){gf_span_after(node->text, whole.size), false};
    return (gf_xmp_cursor){gf_span_after(tag, leading_name(tag).size), true};
}

static void replace(gf_xmp_editor *editor, gf_span old, gf_span text)
{
    const gf_span packet = gf_span_of(editor->packet);
    const size_t start = (size_t)(old.data - packet.data);
    const gf_span before = gf_span_after(gf_span_first(packet, start), editor->copied);
    editor->failed = editor->failed || !gf_append_span(&editor->result, before, editor->error) ||
                     !gf_append_span(&editor->result, text, editor->error);
    editor->copied = start + old.size;
}

void gf_xmp_remove(gf_xmp_editor *editor, gf_xmp_cursor *cursor, const gf_xmp_node *node)
{
    replace(editor, whole_of(node), GF_LITERAL(""));
    gf_xmp_enter(cursor, node);
}

void gf_xmp_set(gf_xmp_editor *editor, const gf_xmp_node *node, gf_span value)
{
    if (node->value.size)
        replace(editor, node->value, value);
}

gf_xmp_cursor gf_xmp_begin(gf_xmp_editor *editor, gf_bytes *packet, gf_error *error)
{
    *editor = (gf_xmp_editor){.packet = packet, .error = error};
    return (gf_xmp_cursor){gf_span_of(packet), false};
}

bool gf_xmp_end(gf_xmp_editor *editor)
{
    if (editor->copied == 0)
        return true;
    gf_bytes *packet = editor->packet;
    replace(editor, (gf_span){packet->data + packet->size, 0}, GF_LITERAL(""));
    gf_bytes_free(editor->failed ? &editor->result : packet);
    if (!editor->failed)
        *packet = editor->result;
    return !editor->failed;
}
