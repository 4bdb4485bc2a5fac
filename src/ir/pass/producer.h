/* Reads which release of LLVM wrote some bitcode, without LLVM. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Such as "LLVM19.1.7", cut to fit; empty if the bytes do not say. */
void bitcode_producer(const uint8_t *bytes, size_t byte_count, char *name, size_t size);
