/* A list, for a message, of what cannot be passed on. All zeros is an empty one. */
#ifndef GF_LOSSES_H
#define GF_LOSSES_H

#define GF_SUBJECT_LOSS "the subject's position"

typedef struct {
    char text[200];
} gf_loss_list;

/* Adds an item, unless it is there already. */
void gf_lose(gf_loss_list *losses, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
