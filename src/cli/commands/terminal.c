#include "cli/commands/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/*
 * ENTER switches to the alternate screen, hides the cursor, and cuts long lines instead of wrapping
 * them. LEAVE undoes that.
 */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

static bool taken_over;
static bool modes_changed;
static struct termios original_modes;

bool terminal_is_capable(FILE *stream)
{
    const char *type = getenv("TERM");
    return isatty(fileno(stream)) && !(type && strcmp(type, "dumb") == 0);
}

bool terminal_wants_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    return terminal_is_capable(stream) && !(refusal && *refusal);
}

void terminal_take_over(void)
{
    taken_over = atexit(terminal_restore) == 0;
    modes_changed = tcgetattr(STDIN_FILENO, &original_modes) == 0;
    struct termios modes = original_modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    /* We disable Ctrl+Z, which would return to the shell with the terminal still in our modes. */
    modes.c_cc[VSUSP] = _POSIX_VDISABLE;
    if (modes_changed)
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    fputs(ENTER, stdout);
}

void terminal_restore(void)
{
    if (!taken_over)
        return;
    taken_over = false;
    if (modes_changed)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &original_modes);
    fputs(LEAVE, stdout);
    fflush(stdout);
}

unsigned terminal_rows(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row ? size.ws_row : 24;
}

void terminal_show(const char *text)
{
    fputs("\033[H", stdout);
    for (unsigned row = 0, rows = terminal_rows(); *text && row < rows; row++) {
        size_t size = strcspn(text, "\n");
        printf("%s\033[2K%.*s", row ? "\n" : "", (int)size, text);
        text += size + (text[size] == '\n');
    }
    fputs("\033[J", stdout);
    fflush(stdout);
}
