#include "ir/pass/input.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>

#include "ir/pass/producer.h"
#include "ir/pass/support.h"

static bool is_bitcode(LLVMMemoryBufferRef buffer)
{
    return LLVMGetBufferSize(buffer) >= 4 && !memcmp(LLVMGetBufferStart(buffer), "BC\xc0\xde", 4);
}

static void check_version(LLVMMemoryBufferRef buffer, const char *path)
{
    char producer[32];
    bitcode_producer((const uint8_t *)LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer),
                     producer, sizeof producer);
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
