/*
 * Guards NVIDIA's compiler libraries against fork() and exit() on another thread.
 *
 * The compilers hold locks while they work. If the process forks at that moment, the child's copy
 * of those locks stays held for ever, so the child must not use the compilers. If the process exits
 * at that moment, their static objects are destroyed under them, so exit() must wait.
 */
#ifndef CUDLI_COMPILE_PROCESS_GUARD_H
#define CUDLI_COMPILE_PROCESS_GUARD_H

/*
 * Call before loading or using a compiler's library. Returns NULL, and then needs a matching
 * cudli_process_guard_leave(), or else a sentence that says why the libraries cannot be used.
 */
const char *cudli_process_guard_enter(void);
void cudli_process_guard_leave(void);

/* Call after loading a library for the first time, so that exit() waits before it destroys it. */
void cudli_process_guard_cover_library(void);

#endif
