#include "plan/lifetimes.h"

#include "base/integers.h"
#include "plan/operation.h"

typedef struct {
    gf_stage *stages;
    gf_value last_use[GF_MAX_STAGES];
    gf_value busy_until[GF_SCRATCH_SLOTS];
    bool overflowed;
} allocation;

static void note_use(allocation *self, gf_value used, gf_value user)
{
    /* What a repeat takes from outside, it needs again in every round. */
    const gf_value head = self->stages[user].head;
    const gf_value until = head && used <= head ? self->stages[head].last : user;
    self->last_use[used] = gf_max(self->last_use[used], until);
}

static void find_last_uses(allocation *self, const gf_sequence *sequence)
{
    for (gf_value value = GF_SOURCE; value < sequence->end; value++) {
        self->last_use[value] = value;
        for (int i = 0; i < GF_MAX_INPUTS; i++)
            note_use(self, self->stages[value].inputs[i], value);
        note_use(self, self->stages[value].kept, value);
    }
    self->last_use[sequence->result] = sequence->end;
}

static int take_free_slot(allocation *self, gf_value now)
{
    for (int slot = 0; slot < GF_SCRATCH_SLOTS; slot++) {
        if (self->busy_until[slot] < now) {
            self->busy_until[slot] = now;
            return slot;
        }
    }
    self->overflowed = true;
    return 0;
}

static bool leaves_its_slot(const allocation *self, gf_value value, gf_value now)
{
    return self->last_use[value] == now && self->stages[value].slot < GF_SCRATCH_SLOTS;
}

static bool overwrites_input(const allocation *self, gf_value value)
{
    const gf_stage *stage = &self->stages[value];
    const gf_value input = stage->inputs[0];
    return stage->operation->in_place && leaves_its_slot(self, input, value) &&
           input != stage->kept && self->stages[input].layout.sample == stage->layout.sample;
}

static void assign(allocation *self, gf_value value, int slot)
{
    self->stages[value].slot = slot;
    self->busy_until[slot] = self->last_use[value];
}

static void assign_stage(allocation *self, gf_value value)
{
    gf_stage *stage = &self->stages[value];
    stage->in_place = overwrites_input(self, value);
    assign(self, value,
           stage->in_place ? self->stages[stage->inputs[0]].slot : take_free_slot(self, value));
}

static bool updates_what_it_carries(const allocation *self, gf_value value)
{
    const gf_stage *head = &self->stages[value], *last = &self->stages[head->last];
    const gf_value start = head->inputs[0];
    return last->operation->updates_second && last->inputs[1] == value &&
           last->inputs[0] != value && !last->kept && leaves_its_slot(self, start, value) &&
           self->stages[start].layout.sample == last->layout.sample;
}

/* Only the first round reads the repeat's input, so the second may overwrite it. */
static void assign_repeat(allocation *self, gf_value value)
{
    const gf_stage *head = &self->stages[value];
    const gf_value start = head->inputs[0];
    if (updates_what_it_carries(self, value)) {
        self->stages[head->last].in_place = true;
        assign(self, value, self->stages[start].slot);
        /* Second, as the slot is busy for as long as this one lives. */
        assign(self, head->last, self->stages[start].slot);
        return;
    }
    const int first = take_free_slot(self, value);
    const int second = leaves_its_slot(self, start, value) ? self->stages[start].slot
                                                           : take_free_slot(self, value);
    assign(self, head->last, head->rounds % 2 ? first : second);
    assign(self, value, head->rounds % 2 ? second : first);
}

bool gf_assign_slots(gf_sequence *sequence, gf_error *error)
{
    allocation self = {.stages = sequence->stages};
    find_last_uses(&self, sequence);
    for (gf_value value = GF_SOURCE + 1; value < sequence->end; value++) {
        gf_stage *stage = &self.stages[value];
        if (stage->rounds > 0)
            assign_repeat(&self, value);
        else if (stage->head && self.stages[stage->head].last == value)
            continue;
        else if (value == sequence->output)
            stage->slot = GF_SLOT_OUTPUT;
        else
            assign_stage(&self, value);
    }
    return !self.overflowed ||
           gf_fail(error, GF_ERROR_LIMIT, "the chain needs more than %d images at once",
                   GF_SCRATCH_SLOTS);
}
