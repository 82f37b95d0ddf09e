#include "cli/support/message.h"

#include "cli/support/text.h"

#include <stdarg.h>

void say(const char *format, ...)
{
    /* Do not allocate: this function also reports that memory has run out. */
    char line[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof(line), format, args);
    va_end(args);
    fputs("corscope: ", stderr);
    text_print(stderr, line);
    fputc('\n', stderr);
    fflush(stderr);
}
