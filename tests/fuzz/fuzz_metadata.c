/* The input is taken for EXIF, XMP and Photoshop resources all at once. */
#include "codec/metadata/exif.h"
#include "codec/metadata/xmp.h"
#include "fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const gf_geometry GEOMETRY = {{24, 16}, {6, 9}, {0.25, 0, 1, 0.75}, 6};
    gf_metadata metadata = {0};
    gf_bytes *parts = metadata.parts;
    gf_error error;
    for (gf_metadata_part part = GF_PART_EXIF; part <= GF_PART_PHOTOSHOP; part++)
        gf_metadata_set(&metadata, part, (gf_span){data, size}, &error);

    char time[sizeof(gf_image_info){0}.capture_time];
    gf_metadata_remove_previews(&metadata, &(const char *){NULL}, &error);
    gf_exif_capture_time(&parts[GF_PART_EXIF], time, sizeof time);
    gf_metadata_metric_resolution(&metadata);
    gf_metadata_follow(&metadata, &GEOMETRY, &error);
    gf_metadata_remove_location(&metadata, &error);
    gf_xmp_extension_link(&parts[GF_PART_XMP]);
    gf_xmp_move_to_extension(&parts[GF_PART_XMP], &parts[GF_PART_XMP_EXTENSION], &error);
    gf_metadata_strip(&metadata, &error);
    gf_metadata_free(&metadata);
    return 0;
}
