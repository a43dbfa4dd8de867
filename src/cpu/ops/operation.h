/* Comes first in each file of this folder. They are compiled once for each instruction set, whose
 * name and header the build gives, so they may use simd/vector.h. */
#ifndef GF_CPU_OPERATION_H
#define GF_CPU_OPERATION_H

#include VECTOR_HEADER
#include "base/integers.h"
#include "cpu/lane.h"
#include "ops/table.h"

#define GF_JOIN(name, isa) name##_##isa
#define GF_JOIN_EXPANDED(name, isa) GF_JOIN(name, isa)
#define GF_FOR_ISA(name) GF_JOIN_EXPANDED(name, VECTOR_ISA)

#define GF_DECLARE_ON_CPU(name) gf_implementation GF_FOR_ISA(gf_cpu_##name);
GF_OPERATIONS(GF_DECLARE_ON_CPU, GF_DECLARE_ON_CPU, GF_SKIP_OPERATION)

#endif
