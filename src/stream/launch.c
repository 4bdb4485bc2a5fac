#include "stream/launch.h"

#include <string.h>

static const char digits[] = "0123456789abcdef";

void launch_encode(const struct launch *launch, char text[LAUNCH_TEXT_BYTES])
{
    const unsigned char *bytes = (const unsigned char *)launch;
    for (size_t i = 0; i < sizeof *launch; i++) {
        *text++ = digits[bytes[i] >> 4];
        *text++ = digits[bytes[i] & 15];
    }
    *text = '\0';
}

bool launch_decode(const char *text, struct launch *launch)
{
    if (strspn(text, digits) != LAUNCH_TEXT_BYTES - 1)
        return false;
    unsigned char *bytes = (unsigned char *)launch;
    for (size_t i = 0; i < sizeof *launch; i++, text += 2)
        bytes[i] = (strchr(digits, text[0]) - digits) << 4 | (strchr(digits, text[1]) - digits);
    return true;
}

void launch_toggle_disguise(char *variable)
{
    /* Flipping the top bit of 0x80 would end the string. */
    if (*variable & 0x7f)
        *variable ^= (char)0x80;
}
