/* Reads a module of bitcode or text. `-` is standard input. */
#pragma once

#include <llvm-c/Core.h>

/* Fails if the file is bitcode of another major version of LLVM. */
LLVMMemoryBufferRef input_read(const char *path);
/* Takes the buffer. */
LLVMModuleRef input_parse(LLVMMemoryBufferRef buffer, const char *path);
