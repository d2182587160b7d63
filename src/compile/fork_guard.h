/*
 * NVIDIA's compilers hold locks while they work. If a process forks at that moment, the child's
 * copy of those locks stays held for ever. These functions let such a child fail instead of hang.
 */
#ifndef CUDLI_COMPILE_FORK_GUARD_H
#define CUDLI_COMPILE_FORK_GUARD_H

#include <stdbool.h>

/*
 * Call before loading or using a compiler's library. Returns false in such a child, or in one of
 * its own children. After true, call cudli_fork_guard_leave() when done with the library.
 */
bool cudli_fork_guard_enter(void);
void cudli_fork_guard_leave(void);

#endif
