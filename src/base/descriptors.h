#pragma once

/* Closes `first` and every descriptor above it, as closefrom() does from glibc 2.34 on. */
void descriptors_close_from(int first);
