#include "ir/pass/input.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>

#include "ir/pass/support.h"

/* Past the end, every bit is 0. */
struct bits {
    const uint8_t *bytes;
    size_t size, at;
};

static uint32_t fixed(struct bits *bits, unsigned width)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < width; i++, bits->at++)
        if (bits->at / 8 < bits->size)
            value |= (uint32_t)(bits->bytes[bits->at / 8] >> bits->at % 8 & 1) << i;
    return value;
}

/* The top bit of each piece says that another follows. */
static uint32_t variable(struct bits *bits, unsigned width)
{
    uint32_t value = 0;
    for (unsigned shift = 0; shift < 32; shift += width - 1) {
        value |= fixed(bits, width - 1) << shift;
        if (!fixed(bits, 1))
            break;
    }
    return value;
}

static bool is_bitcode(LLVMMemoryBufferRef buffer)
{
    return LLVMGetBufferSize(buffer) >= 4 && !memcmp(LLVMGetBufferStart(buffer), "BC\xc0\xde", 4);
}

/* LLVM reads older bitcode without a word, and fails obscurely on newer. But bitcode begins with a
 * block that names its producer, always written in the same way: an abbreviation for strings of
 * 6-bit characters, and then the string, in that form if it fits. Empty if it is not there. */
static void read_producer(struct bits *bits, char *name, size_t size)
{
    enum { ENTER_BLOCK = 1, DEFINE = 2, UNABBREVIATED = 3, IDENTIFICATION = 13 };
    enum { FIRST_ITEM = 96, DEFINITION_BITS = 22 };
    static const char six_bit[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    memset(name, 0, size);
    bits->at = 32;
    if (fixed(bits, 2) != ENTER_BLOCK || variable(bits, 8) != IDENTIFICATION)
        return;
    unsigned width = fixed(bits, 4);
    bits->at = FIRST_ITEM;
    if (fixed(bits, width) != DEFINE)
        return;
    bits->at += DEFINITION_BITS;
    bool is_plain = fixed(bits, width) == UNABBREVIATED;
    if (is_plain)
        variable(bits, 6);
    uint32_t length = variable(bits, 6);
    for (uint32_t i = 0; i < length && i + 1 < size; i++)
        name[i] = (char)(is_plain ? variable(bits, 6) : (uint32_t)six_bit[fixed(bits, 6)]);
}

static void check_version(LLVMMemoryBufferRef buffer, const char *path)
{
    struct bits bits = {(const uint8_t *)LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer), 0};
    char producer[32];
    read_producer(&bits, producer, sizeof producer);
    if (!has_prefix(producer, "LLVM"))
        return;
    char *end;
    long major = strtol(producer + 4, &end, 10);
    if (*end == '.' && major != LLVM_VERSION_MAJOR)
        fail("'%s' is bitcode of LLVM %ld, but this Sonde was built for LLVM %d: compile it again "
             "with clang-%d",
             path, major, LLVM_VERSION_MAJOR, LLVM_VERSION_MAJOR);
}

LLVMMemoryBufferRef input_read(const char *path)
{
    LLVMMemoryBufferRef buffer;
    char *message;
    if (strcmp(path, "-") == 0 ? LLVMCreateMemoryBufferWithSTDIN(&buffer, &message)
                               : LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message))
        fail("cannot read '%s': %s", path, message);
    if (is_bitcode(buffer))
        check_version(buffer, path);
    return buffer;
}

static _Noreturn void refuse(const char *path, const char *message)
{
    fail("'%s' is not valid IR of LLVM %d: %.*s", path, LLVM_VERSION_MAJOR,
         (int)strcspn(message, "\n"), message);
}

/* Editors leave a byte-order mark, which LLVM does not know. */
static LLVMMemoryBufferRef without_mark(LLVMMemoryBufferRef buffer, const char *path)
{
    const char *start = LLVMGetBufferStart(buffer);
    size_t size = LLVMGetBufferSize(buffer);
    if (size < 3 || memcmp(start, "\xef\xbb\xbf", 3) != 0)
        return buffer;
    return LLVMCreateMemoryBufferWithMemoryRangeCopy(start + 3, size - 3,
                                                     strcmp(path, "-") == 0 ? "<stdin>" : path);
}

LLVMModuleRef input_parse(LLVMMemoryBufferRef buffer, const char *path)
{
    bool is_text = !is_bitcode(buffer);
    LLVMModuleRef module;
    char *message;
    if (LLVMParseIRInContext(LLVMContextCreate(), without_mark(buffer, path), &module, &message))
        refuse(path, message);
    /* People write text; a compiler's bitcode is not worth the time. */
    if (is_text && LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        refuse(path, message);
    return module;
}
