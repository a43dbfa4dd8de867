/* Stands for the program under test: draws rings into the PGM file that it is given. */
#include <stdio.h>

enum {
    SIDE = 64,
    RINGS = 3,
};

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "wb") : NULL;
    if (!file) {
        fputs("usage: rings WRITABLE-FILE.pgm\n", stderr);
        return 2;
    }
    fprintf(file, "P5 %d %d 255\n", SIDE, SIDE);
    for (int y = -SIDE / 2; y < SIDE / 2; y++)
        for (int x = -SIDE / 2; x < SIDE / 2; x++)
            fputc((x * x + y * y) * RINGS / 4 % 256, file);
    return fclose(file) == 0 ? 0 : 2;
}
