#include "codec/metadata/losses.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void gf_lose(gf_loss_list *losses, const char *format, ...)
{
    char item[sizeof losses->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(item, sizeof item, format, arguments);
    va_end(arguments);
    if (strstr(losses->text, item))
        return;
    const size_t used = strlen(losses->text);
    const size_t room = sizeof losses->text - used;
    if ((size_t)snprintf(losses->text + used, room, "%s%s", used ? ", " : "", item) >= room)
        memcpy(losses->text + sizeof losses->text - sizeof "...", "...", sizeof "...");
}
