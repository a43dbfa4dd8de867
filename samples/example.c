/* Blurs an image in place and finds its brightest pixel. See docs/library.md for linking. */
#include <stdio.h>

#include <gfilter.h>

int main(void)
{
    static unsigned char pixels[48][64];
    pixels[20][30] = 255;
    const gfilter_image image = {
        .size = sizeof image, .pixels = pixels, .width = 64, .height = 48, .channels = 1};

    gfilter_context *context = NULL;
    gfilter_chain *chain = NULL;
    gfilter_error error;
    gfilter_hit hit;
    size_t count = 0;
    const int failed = gfilter_context_create(NULL, &context, &error) ||
                       gfilter_chain_create(NULL, &chain, &error) ||
                       gfilter_chain_add(chain, "blur:1.5", NULL, &error) ||
                       gfilter_apply(context, chain, &image, &image, NULL, &error) ||
                       gfilter_top(context, NULL, &image, NULL, &hit, 1, &count, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("brightest: %g at (%d, %d)\n", hit.brightness, hit.x, hit.y);
    gfilter_chain_free(chain);
    gfilter_context_free(context);
    return failed;
}
