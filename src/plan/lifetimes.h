/* Lets values that are never alive together share their memory. */
#ifndef GF_LIFETIMES_H
#define GF_LIFETIMES_H

#include "plan/plan.h"

/* Sets every stage's `slot`. The rounds of a repeat write to the slots of its last stage and of its
 * head by turns, so that the final round writes to the former. */
bool gf_assign_slots(gf_sequence *sequence, gf_error *error);

#endif
