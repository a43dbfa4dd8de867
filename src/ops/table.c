#include "ops/table.h"

#define ROW(name) &gf_##name##_operation,
const gf_operation *const gf_operations[] = {GF_OPERATIONS(ROW, ROW, ROW) NULL};
