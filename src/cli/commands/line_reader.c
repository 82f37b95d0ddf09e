#include "cli/commands/line_reader.h"

#include "cli/support/memory.h"

#include <ctype.h>
#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>
#include <wchar.h>

enum { HISTORY_SIZE = 1000 };

static struct {
    enum line_wait (*wait)(void);
    enum line_wait last_wait;
    EditLine *editor;
    History *history;
    char *repeated; /* the command that an empty line repeats */
    bool has_begun;
    bool is_utf16;
    bool is_swapped;
} reader;

/*
 * Reads one byte at a time, so that input meant for a launched program stays unread. Returns -1 at
 * the end.
 */
static int next_byte(void)
{
    uint8_t byte;
    ssize_t size = -1;
    while ((reader.last_wait = reader.wait()) == LINE_INPUT &&
           (size = read(STDIN_FILENO, &byte, 1)) < 0 && (errno == EINTR || errno == EAGAIN))
        continue;
    return size == 1 ? byte : -1;
}

static int next_key(EditLine *editor, wchar_t *key)
{
    (void)editor;
    mbstate_t state = {0};
    for (int byte; (byte = next_byte()) >= 0;) {
        size_t size = mbrtowc(key, &(char){(char)byte}, 1, &state);
        if (size == (size_t)-1)
            state = (mbstate_t){0};
        else if (size != (size_t)-2)
            return 1;
    }
    errno = EINTR;
    return -1;
}

static const char *prompt(EditLine *editor)
{
    (void)editor;
    return "(corscope) ";
}

void line_reader_open(enum line_wait (*wait)(void))
{
    reader.wait = wait;
    if (!isatty(STDIN_FILENO))
        return;
    /* The process's names and strings are UTF-8, even on a server whose locale is not. */
    if (!setlocale(LC_CTYPE, "") || MB_CUR_MAX == 1)
        setlocale(LC_CTYPE, "C.UTF-8");
    reader.editor = el_init("corscope", stdin, isatty(STDOUT_FILENO) ? stdout : stderr, stderr);
    reader.history = history_init();
    must(reader.editor && reader.history);
    history(reader.history, &(HistEvent){0}, H_SETSIZE, HISTORY_SIZE);
    history(reader.history, &(HistEvent){0}, H_SETUNIQUE, 1);
    el_set(reader.editor, EL_EDITOR, "emacs");
    el_set(reader.editor, EL_PROMPT, prompt);
    el_set(reader.editor, EL_HIST, history, reader.history);
    el_set(reader.editor, EL_GETCFN, next_key);
    el_set(reader.editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(reader.editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_source(reader.editor, NULL);
}

static bool read_edited(struct buffer *line)
{
    int size = 0;
    el_resize(reader.editor);
    const char *text = el_gets(reader.editor, &size);
    if (text && reader.last_wait == LINE_INPUT) {
        buffer_add_text(line, text);
        return true;
    }
    fputc('\n', stderr);
    free(reader.repeated);
    reader.repeated = NULL;
    return reader.last_wait == LINE_DISCARD;
}

static int next_unit(void)
{
    int first = next_byte();
    int second = reader.is_utf16 && first >= 0 ? next_byte() : 0;
    return first < 0 || second < 0 ? -1
           : reader.is_swapped     ? first << 8 | second
                                   : second << 8 | first;
}

/*
 * Windows PowerShell writes scripts in UTF-16, and Notepad starts them with a byte order mark, so
 * we accept both.
 */
static bool read_plain(struct buffer *line)
{
    uint16_t *units = NULL;
    int unit;
    while ((unit = next_unit()) >= 0 && unit != '\n' && unit != '\r') {
        if (reader.is_utf16)
            arrput(units, (uint16_t)(unit ? unit : ' '));
        else
            buffer_add_byte(line, (uint8_t)(unit ? unit : ' '));
        if (!reader.has_begun &&
            (span_is(buffer_span(line), "\xff\xfe") || span_is(buffer_span(line), "\xfe\xff"))) {
            reader.is_utf16 = true;
            reader.is_swapped = *line->data == 0xfe;
            buffer_truncate(line, 0);
        }
        if (span_is(buffer_span(line), "\xef\xbb\xbf"))
            buffer_truncate(line, 0);
    }
    reader.has_begun = true;
    buffer_add_utf16(line, units, arrlenu(units));
    arrfree(units);
    return unit >= 0 || (line->size && reader.last_wait == LINE_INPUT);
}

/* Trims the line, and turns tabs into spaces except inside quotes. */
static void trim(struct buffer *line)
{
    bool is_quoted = false;
    for (size_t i = 0; i < line->size; i++) {
        is_quoted ^= line->data[i] == '"';
        if (!is_quoted && isspace(line->data[i]))
            line->data[i] = ' ';
    }
    buffer_drop_front(line, strspn(buffer_text(line), " "));
    while (line->size && isspace(line->data[line->size - 1]))
        buffer_truncate(line, line->size - 1);
}

static void remember(const char *line)
{
    static const char *const repeatable[] = {"n", "next", "s", "step", "l", "list", "up", "down"};
    history(reader.history, &(HistEvent){0}, H_ENTER, line);
    free(reader.repeated);
    reader.repeated = NULL;
    for (size_t i = 0; i < COUNT_OF(repeatable); i++) {
        if (strcspn(line, " ") == strlen(repeatable[i]) &&
            span_starts_with(span_of_string(line), repeatable[i]))
            reader.repeated = xstrdup(repeatable[i]);
    }
}

bool line_reader_next(struct buffer *line)
{
    for (;;) {
        buffer_truncate(line, 0);
        if (!(reader.editor ? read_edited(line) : read_plain(line)))
            return false;
        trim(line);
        if (!line->size && reader.repeated)
            buffer_add_text(line, reader.repeated);
        else if (line->size && reader.editor)
            remember(buffer_text(line));
        if (line->size && *line->data != '#' && !span_starts_with(buffer_span(line), "//"))
            return true;
    }
}

void line_reader_close(void)
{
    if (!reader.editor)
        return;
    el_end(reader.editor);
    history_end(reader.history);
    free(reader.repeated);
    reader.editor = NULL;
}
