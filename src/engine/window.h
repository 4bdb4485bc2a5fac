/* The engine keeps no descriptor for the files that it shares with the supervisor, yet must map
 * more of them as it goes. So it keeps a window on each. mremap() can grow a window further into
 * the file, after which its front is dropped or moved to where it is needed. */
#pragma once

#include "engine/sys.h"

/* With `fd` -1 the memory is private. These stop the process if they fail. */
void *window_map(void *address, int fd, uint64_t offset, size_t bytes);
void window_grow(void *window, size_t bytes, size_t new_bytes);

/* A window on the first page that has not been handed out. */
struct spare_window {
    uint8_t *page;
    uint64_t offset, file_bytes;
};

/* Maps the file's next `bytes` at `address`, and returns their offset. */
uint64_t window_hand_out(struct spare_window *spare, void *address, size_t bytes);

_Noreturn void window_stop_for_lack_of_room(void);
