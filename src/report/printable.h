/* Makes users' text safe to show, and short enough. Results come from malloc, or are NULL if
 * memory ran out. */
#pragma once

#include <stddef.h>
#include <stdio.h>

/* Valid UTF-8 in which each byte of a control character, or of invalid UTF-8, reads \xNN. */
char *printable(const char *text);
void printable_put(const char *text, FILE *out);
/* Replaces only invalid UTF-8, for a format that has escapes of its own. */
char *printable_utf8(const char *text);
/* As a shell would need it typed. Not yet printable. */
char *printable_shell_word(const char *word);

/* The rest takes printable text. Widths are in a terminal's columns. */

size_t printable_width(const char *text);
/* How many bytes go on a line of `width`: up to a blank, if one is in its second half. */
size_t printable_break(const char *text, size_t width);

/* What to give up first. These change the text in place; `width` is at least 8. */
void shorten_end(char *text, size_t width);
void shorten_path(char *text, size_t width); /* the beginning */
void shorten_name(char *text, size_t width); /* parameters, template arguments, scopes, middle */
