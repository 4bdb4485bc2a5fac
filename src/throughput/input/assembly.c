/* Divides assembly into comments, labels, directives and instructions. */
#include "throughput/input/source.h"

#include "base/intern.h"

#include <ctype.h>
#include <string.h>

struct parser {
    struct source source;
    enum dialect dialect;
    bool has_syntax_directive;
    bool is_in_comment;
    bool is_in_data, was_in_data;
    uint64_t pushed_sections; /* a stack of bits: `is_in_data` at each .pushsection */
    uint32_t line;
    uint32_t block_depth, block_head; /* in .macro, .rept or .irp */
    struct intern functions;          /* the names that directives declare so */
    bool is_out_of_memory;
    struct statement spare; /* stands in when memory runs out */
};

static struct statement *add(struct parser *parser, enum statement_kind kind, char *text)
{
    uint32_t index = parser->source.statements.count;
    struct statement *statement = array_extend(&parser->source.statements, 1);
    parser->is_out_of_memory |= !statement;
    statement = statement ? statement : &parser->spare;
    *statement = (struct statement){.kind = kind,
                                    .dialect = parser->dialect,
                                    .line = parser->line,
                                    .head = parser->block_depth ? parser->block_head : index,
                                    .text = text,
                                    .code = text};
    return statement;
}

static void declare_function(struct parser *parser, const char *name)
{
    parser->is_out_of_memory |= intern_add(&parser->functions, name, symbol_length(name)) < 0;
}

/* As compilers for ELF, for Mach-O and for Windows name them. */
static bool is_local_label(const char *name)
{
    return strchr(".$0123456789", name[0]) || strncmp(name, "LBB", 3) == 0 ||
           strncmp(name, "Lloh", 4) == 0 || strncmp(name, "Ltmp", 4) == 0;
}

/* A label of data stays undefined, and so gets an address of its own. */
static void add_label(struct parser *parser, char *name, bool is_symbol)
{
    struct statement *label = add(parser, STATEMENT_LABEL, name);
    label->label_kind = is_local_label(name) ? LABEL_LOCAL : LABEL_NAMED;
    if (!is_symbol || (parser->is_in_data && !parser->block_depth))
        label->code = NULL;
    if (!label->code && is_symbol)
        label->kind = STATEMENT_SETTING;
}

static void change_section(struct parser *parser, bool is_data)
{
    parser->was_in_data = parser->is_in_data;
    parser->is_in_data = is_data;
}

static bool is_data_section(const char *operands)
{
    const char *flags = strstr(operands, ",\"");
    flags = flags ? flags : strstr(operands, ", \"");
    flags = flags ? strchr(flags, '"') + 1 : NULL;
    if (flags)
        return flags[strcspn(flags, "xX\"")] == '"';
    return strcasestr(operands, "data") || strcasestr(operands, "bss") ||
           !(strcasestr(operands, ".text") || strstr(operands, "__text") ||
             strcasestr(operands, "code"));
}

static void read_section_directive(struct parser *parser, const char *text, size_t length)
{
    if (is_word_in(text, length, ".pushsection "))
        parser->pushed_sections = parser->pushed_sections << 1 | parser->is_in_data;
    if (is_word_in(text, length, ".section .pushsection ")) {
        change_section(parser, is_data_section(text + length));
    } else if (is_word_in(text, length, ".popsection ")) {
        change_section(parser, parser->pushed_sections & 1);
        parser->pushed_sections >>= 1;
    } else if (is_word_in(text, length, ".previous ")) {
        change_section(parser, parser->was_in_data);
    } else if (is_word_in(text, length, ".text .data .bss ")) {
        change_section(parser, !is_word_in(text, length, ".text "));
    }
}

static void open_block(struct parser *parser, char *text, bool is_macro)
{
    struct statement *head =
        add(parser, is_macro ? STATEMENT_SETTING : STATEMENT_INSTRUCTION, text);
    head->text = NULL;
    if (parser->block_depth++ == 0)
        parser->block_head = head->head;
}

/* One that names a place, as in `.set .LC1,.LC0+8`, stays undefined like the data that it names. */
static void add_definition(struct parser *parser, char *text)
{
    const char *value = text + strcspn(text, ",=");
    if (value[strspn(value, ",= ")] != '.' || parser->block_depth)
        add(parser, STATEMENT_SETTING, text);
}

static void set_syntax(struct parser *parser, bool is_intel)
{
    parser->dialect = is_intel ? DIALECT_INTEL : DIALECT_ATT;
    parser->has_syntax_directive = true;
    add(parser, STATEMENT_SETTING, NULL)->code =
        is_intel ? ".intel_syntax noprefix" : ".att_syntax";
}

static void read_directive(struct parser *parser, char *text, size_t length)
{
    const char *operands = text + length + (text[length] == ' ');
    if (is_word_in(text, length,
                   ".byte .short .value .word .hword .long .int .inst .insn .nops ")) {
        if (!parser->is_in_data)
            add(parser, STATEMENT_DATA, text);
    } else if (is_word_in(text, length, ".macro .rept .irp .irpc ")) {
        open_block(parser, text, is_word_in(text, length, ".macro "));
    } else if (is_word_in(text, length, ".endm .endr ")) {
        add(parser, STATEMENT_SETTING, text);
        parser->block_depth -= parser->block_depth > 0;
    } else if (is_word_in(text, length, ".set .equ .equiv .eqv ")) {
        add_definition(parser, text);
    } else if (strncasecmp(text, ".if", 3) == 0 || text[length] == '\\' ||
               is_word_in(text, length,
                          ".else .elseif .endif .exitm .purgem .unreq .altmacro .noaltmacro ")) {
        add(parser, STATEMENT_SETTING, text);
    } else if (is_word_in(text, length, ".intel_syntax .att_syntax ")) {
        set_syntax(parser, is_word_in(text, length, ".intel_syntax "));
    } else if (is_word_in(text, length, ".include .incbin ")) {
        if (!parser->is_in_data)
            add(parser, STATEMENT_SETTING, text)->fault =
                "Sonde reads no other file; assemble this one yourself, and give the object";
    } else if (is_word_in(text, length, ".globl .global ") ||
               (is_word_in(text, length, ".type ") && strcasestr(operands, "func"))) {
        declare_function(parser, operands);
    } else {
        read_section_directive(parser, text, length);
    }
}

/* Whether it is one of the lines around the code in a listing of Microsoft's compiler. */
static bool read_masm_directive(struct parser *parser, char *text, size_t length)
{
    const char *second = text + length + (text[length] == ' ');
    size_t second_length = symbol_length(second);
    if (is_word_in(second, second_length, "proc ")) {
        text[length] = '\0';
        declare_function(parser, text);
        add_label(parser, text, true);
        return true;
    }
    return is_word_in(text, length,
                      "include includelib public extrn extern global section bits "
                      "default title end npad align org db dw dd dq ") ||
           is_word_in(second, second_length, "endp segment ends db dw dd dq ");
}

/* Left over from a disassembler: "48 01 d8  add %rbx,%rax". */
static char *skip_hex_bytes(char *text)
{
    while (isxdigit((unsigned char)text[0]) && isxdigit((unsigned char)text[1]) &&
           (text[2] == ' ' || !text[2]))
        text += text[2] ? 3 : 2;
    return text;
}

static void add_instruction(struct parser *parser, char *text)
{
    /* Labels before an instruction are of code, whatever the section is called. */
    struct statement *all = parser->source.statements.items;
    for (size_t at = parser->source.statements.count;
         at-- > 0 && all[at].kind == STATEMENT_SETTING && !all[at].code &&
         all[at].line + 1 >= parser->line;) {
        all[at].kind = STATEMENT_LABEL;
        all[at].code = all[at].text;
    }
    add(parser, STATEMENT_INSTRUCTION, text);
}

static char *read_labels(struct parser *parser, char *text)
{
    for (;;) {
        size_t length = symbol_length(text);
        char *colon = text + length + (text[length] == ' ');
        if (!length || colon[0] != ':' || colon[1] == ':')
            break;
        text[length] = '\0';
        add_label(parser, text, true);
        text = colon + 1 + (colon[1] == ' ');
    }
    size_t length = strlen(text);
    if (length < 2 || text[length - 1] != ':' || parser->block_depth || !strpbrk(text, "(\"<"))
        return text;
    text[length - 1] = '\0'; /* Compiler Explorer shows "f(int):" */
    add_label(parser, text, false);
    return text + length;
}

static void read_statement(struct parser *parser, char *text)
{
    text = read_labels(parser, text_squeeze(text));
    if (parser->dialect != DIALECT_A64)
        text = skip_hex_bytes(text);
    size_t length = symbol_length(text);
    const char *second = text + length + (text[length] == ' ');
    if (!*text)
        return;
    if (length && *second == '=')
        add_definition(parser, text);
    else if (strncasecmp(second, ".req ", 5) == 0)
        add(parser, STATEMENT_SETTING, text);
    else if (*text == '.')
        read_directive(parser, text, length);
    else if (parser->dialect != DIALECT_INTEL || parser->has_syntax_directive ||
             !read_masm_directive(parser, text, length))
        add_instruction(parser, text);
}

/* To GNU as a semicolon divides statements. To Microsoft and Apple it starts a comment. */
static bool starts_comment(const struct parser *parser, const char *statement, const char *at)
{
    if (*at != '#' && *at != ';')
        return at[0] == '/' && at[1] == '/';
    bool is_first = at == statement + strspn(statement, BLANKS);
    if (*at == '#')
        return parser->dialect != DIALECT_A64 || is_first ||
               (isblank((unsigned char)at[1]) && isalpha((unsigned char)at[2]));
    bool is_gnu = parser->dialect == DIALECT_ATT || parser->has_syntax_directive;
    return is_first || (!is_gnu && isblank((unsigned char)at[-1]));
}

static void read_comment(struct parser *parser, char *comment)
{
    struct error error;
    parser->is_out_of_memory |=
        listing_add_comment(parser->source.listing, comment, parser->line, &error) != 0;
}

/* Blanks the comment, or its part on this line, and returns what follows. */
static char *skip_block_comment(struct parser *parser, char *start, size_t opening)
{
    char *close = strstr(start + opening, "*/"), *end = close ? close : start + strlen(start);
    parser->is_in_comment = !close;
    if (memchr(start, '-', end - start)) {
        char *copy = listing_keep(parser->source.listing, strndup(start, end - start));
        parser->is_out_of_memory |= !copy;
        if (copy)
            read_comment(parser, copy);
    }
    end += close ? 2 : 0;
    memset(start, ' ', end - start);
    return end;
}

/* What follows the string or the character constant; NULL if the string has no end. */
static char *skip_quoted(char *at)
{
    if (*at == '\'') {
        at += 1 + (at[1] == '\\');
        return *at ? at + 1 + (at[1] == '\'') : at;
    }
    for (at++; *at && *at != '"'; at++)
        at += at[0] == '\\' && at[1];
    return *at ? at + 1 : NULL;
}

static void read_line(struct parser *parser, char *line)
{
    char *statement = line,
         *at = parser->is_in_comment ? skip_block_comment(parser, line, 0) : line;
    while (at && *(at += strcspn(at, "\"'/#;"))) {
        if (*at == '"' || *at == '\'') {
            at = skip_quoted(at);
        } else if (at[0] == '/' && at[1] == '*') {
            at = skip_block_comment(parser, at, 2);
        } else if (starts_comment(parser, statement, at) &&
                   (*at != ';' || statement == line || parser->dialect != DIALECT_ATT)) {
            *at = '\0';
            read_comment(parser, at + 1);
        } else if (*at++ == ';') {
            at[-1] = '\0';
            read_statement(parser, statement);
            statement = at;
        }
    }
    size_t count = parser->source.statements.count;
    read_statement(parser, statement);
    if (!at && parser->source.statements.count > count)
        parser->source.statements.items[parser->source.statements.count - 1].fault =
            "a string has no closing quotation mark";
}

/* The assembler is not shown a block that lacks its end, or that holds a fault already. */
static void settle_statements(struct parser *parser)
{
    struct statement *all = parser->source.statements.items;
    if (parser->block_depth)
        all[parser->block_head].fault = "this block has no .endm or .endr";
    ARRAY_EACH (statement, &parser->source.statements) {
        if (statement->fault && !all[statement->head].fault)
            all[statement->head].fault = statement->fault;
        if (statement->kind == STATEMENT_LABEL &&
            intern_find(&parser->functions, statement->text, strlen(statement->text)) >= 0)
            statement->label_kind = LABEL_FUNCTION;
    }
}

static int parse(struct parser *parser, char *text, struct error *error)
{
    struct listing *listing = parser->source.listing;
    uint32_t comment_line = 0;
    parser->dialect = parser->source.first_dialect;
    for (char *line; !parser->is_out_of_memory && (line = text_cut_line(&text));) {
        listing->line_count = ++parser->line;
        comment_line = parser->is_in_comment ? comment_line : parser->line;
        read_line(parser, line);
    }
    if (parser->is_in_comment) {
        parser->line = comment_line;
        add(parser, STATEMENT_SETTING, NULL)->fault = "this comment has no end";
    }
    if (parser->is_out_of_memory)
        return error_no_memory(error);
    settle_statements(parser);
    return 0;
}

int listing_read_assembly(struct listing *listing, char *text, struct error *error)
{
    struct parser parser = {0};
    bool failed = source_start(&parser.source, listing, text, error) ||
                  parse(&parser, text, error) || source_assemble(&parser.source, error);
    array_free(&parser.source.statements);
    intern_free(&parser.functions);
    return failed ? -1 : 0;
}
