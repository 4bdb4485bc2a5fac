/* Files, hexadecimal and users' text, before anything is known of the code in them. */
#include "throughput/input/input.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_to_end(int fd, const char *path, struct loop_bytes *bytes, struct error *error)
{
    enum { CHUNK = 1 << 16 };
    struct stat status;
    bool is_regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    size_t limit = is_regular ? LOOP_MAX_FILE_BYTES : LOOP_MAX_TEXT_BYTES;
    bool fits = !is_regular || (size_t)status.st_size <= limit;
    while (fits && bytes->count <= limit) {
        uint8_t *room = array_extend(bytes, CHUNK);
        if (!room)
            return error_no_memory(error);
        ssize_t got = read(fd, room, CHUNK);
        bytes->count -= CHUNK - (got > 0 ? got : 0);
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR)
            return error_system(error, errno, "cannot read %s", path);
    }
    return error_set(error, "cannot read %s: it has more than %zu MiB", path, limit >> 20);
}

int loop_read_file(const char *path, struct loop_bytes *bytes, struct error *error)
{
    if (strcmp(path, "-") == 0)
        return read_to_end(STDIN_FILENO, "standard input", bytes, error);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_system(error, errno, "cannot open %s", path);
    int result = read_to_end(fd, path, bytes, error);
    close(fd);
    return result;
}

static unsigned digit_value(char digit)
{
    return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
}

static bool has_hex_prefix(const char *at, const char *end)
{
    return end - at > 2 && (at[0] == '0' || at[0] == '\\') && (at[1] | 0x20) == 'x';
}

int loop_parse_hex(const char *text, size_t length, struct loop_bytes *bytes, struct error *error)
{
    bytes->count = 0;
    for (const char *at = text, *end = text + length; at < end;) {
        if (isspace((unsigned char)*at) || *at == ',' || *at == '"') {
            at++;
            continue;
        }
        bool has_prefix = has_hex_prefix(at, end);
        const char *digits = at += has_prefix ? 2 : 0;
        while (at < end && isxdigit((unsigned char)*at))
            at++;
        if (at == digits)
            return error_set(error, "column %td is no hexadecimal digit", at - text + 1);
        bool is_short = has_prefix && at - digits == 1;
        if ((at - digits) % 2 && !is_short)
            return error_set(error, "an odd number of hexadecimal digits ends at column %td",
                             at - text);
        uint8_t *byte = array_extend(bytes, (at - digits + 1) / 2);
        if (!byte)
            return error_no_memory(error);
        if (is_short)
            *byte = digit_value(*digits++);
        for (; digits < at; digits += 2)
            *byte++ = digit_value(digits[0]) << 4 | digit_value(digits[1]);
    }
    return 0;
}

static bool is_utf8(const char *text)
{
    json_t *string = json_string(text);
    json_decref(string);
    return string != NULL;
}

void loop_clean_text(char *text)
{
    bool is_ascii = true;
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* the second set of controls */
            at[0] = at[1] = '?';
        else if (*at < ' ' || *at == 0x7f)
            *at = *at == '\t' ? ' ' : '?';
        is_ascii &= *at < 0x80;
    }
    if (is_ascii || is_utf8(text))
        return;
    for (; *text; text++)
        if (*text & 0x80)
            *text = '?';
}
