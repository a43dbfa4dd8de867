/* The integers that give libjpeg-turbo's pixels and bytes. Both C and OpenCL C compile this. */
#ifndef GF_JPEG_ARITHMETIC_H
#define GF_JPEG_ARITHMETIC_H

/* The "islow" transforms: Loeffler's factorisation with 13-bit constants, multiplied out. Nothing
 * is rounded within a pass, so any grouping of these products gives the same sums. Both matrices
 * are symmetric, and serve both directions:
 *
 *   frequencies 2, 6:  EVEN_A  EVEN_B      frequencies 1, 3, 5, 7:  ODD_11  ODD_13  ODD_15  ODD_17
 *                      EVEN_B  EVEN_C                               ODD_13  ODD_33  ODD_35  ODD_37
 *                                                                   ODD_15  ODD_35  ODD_55  ODD_13
 *                                                                   ODD_17  ODD_37  ODD_13 -ODD_11
 *
 * Frequencies 0 and 4 have the weight GF_DCT_ONE. The forward transform takes rows first and the
 * inverse takes columns first. Each pass ends in a shift that rounds halves up. */
enum {
    GF_DCT_ONE = 8192,
    GF_DCT_EVEN_A = 10703,
    GF_DCT_EVEN_B = 4433,
    GF_DCT_EVEN_C = -10704,
    GF_DCT_ODD_11 = 11363,
    GF_DCT_ODD_13 = 9633,
    GF_DCT_ODD_15 = 6437,
    GF_DCT_ODD_17 = 2260,
    GF_DCT_ODD_33 = -2259,
    GF_DCT_ODD_35 = -11362,
    GF_DCT_ODD_37 = -6436,
    GF_DCT_ODD_55 = 2261,
    GF_DCT_FIRST_SHIFT = 11,
    GF_DCT_FORWARD_SHIFT = 15, /* leaves eight times the coefficient */
    GF_DCT_INVERSE_SHIFT = 18,
};

/* libjpeg-turbo's inverse transforms agree with each other only on values from -limit to limit - 1.
 * Its SIMD code adds pairs of a pass's inputs in 16 bits, and its C code clamps a result by its low
 * ten bits. No encoder's picture comes near; a file that does is left to libjpeg-turbo. */
enum {
    GF_DCT_INPUT_LIMIT = 16384, /* of either pass */
    GF_DCT_RESULT_LIMIT = 512,  /* before 128 is added */
};

/* Colour, in units of 2^-16. Sums round halves up, but down for Cb and Cr, which keeps them below
 * 256. */
enum {
    GF_Y_PER_R = 19595,
    GF_Y_PER_G = 38470,
    GF_Y_PER_B = 7471,
    GF_CB_PER_R = -11059,
    GF_CB_PER_G = -21709,
    GF_CB_PER_B = 32768,
    GF_CR_PER_R = 32768,
    GF_CR_PER_G = -27439,
    GF_CR_PER_B = -5329,
    GF_R_PER_CR = 91881,
    GF_G_PER_CB = -22554,
    GF_G_PER_CR = -46802,
    GF_B_PER_CB = 116130,
};

/* For each coefficient in zigzag order, its place in row order. */
#define GF_JPEG_ZIGZAG                                                                             \
    0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34, 27,    \
        20, 13, 6, 7, 14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51,  \
        58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63

#endif
