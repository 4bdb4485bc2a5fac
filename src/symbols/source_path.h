/* One spelling for each source file, however the compile units refer to it. */
#pragma once

/* Joins a line table's file name to the folder of the compilation and removes "." and "..".
 * The result is from malloc; NULL if memory runs out. */
char *source_path(const char *folder_or_null, const char *file);
