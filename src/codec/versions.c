#include "codec/codec.h"

#if GF_FAST_CODECS
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "codec/jpeg/turbo.h"

#include <jerror.h>

static char versions[200];

/* Of the libraries that are running, libjpeg tells only its interface's version, libdeflate
 * nothing, and ISA-L its own only in newer releases. */
static void find_versions(void)
{
    struct jpeg_error_mgr manager;
    const char *jpeg = jpeg_std_error(&manager)->jpeg_message_table[JMSG_VERSION];
    const void *address = dlsym(RTLD_DEFAULT, "isal_get_version_str");
    const char *(*isal)(void) = NULL;
    memcpy((void *)&isal, (const void *)&address, sizeof isal);
    snprintf(versions, sizeof versions, "built with %s, stb; running libjpeg %.*s%s%s",
             GF_FAST_CODEC_VERSIONS, (int)strcspn(jpeg, " "), jpeg, isal ? ", ISA-L " : "",
             isal ? isal() : "");
}
#endif

const char *gf_codec_versions(void)
{
#if GF_FAST_CODECS
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_versions);
    return versions;
#else
    return "stb only";
#endif
}
