/* For a function that must vanish into each caller, to be compiled for that caller's constant
 * arguments and instruction set. */
#ifndef GF_INLINE_H
#define GF_INLINE_H

#define GF_ALWAYS_INLINE static inline __attribute__((always_inline))

#endif
