/*
 * Calls a function on a stack of a chosen size, without leaving the calling thread.
 *
 * A thread's own stack may be too small for the search for a toolkit, whose frames hold many paths,
 * and far too small for NVIDIA's compilers, which recurse once for each level of a syntax tree. A
 * second thread would not do instead: it would lack the caller's CUDA context, and its dlopen()
 * would deadlock if the caller is a library's constructor.
 */
#ifndef CUDLI_TOOLKIT_LARGE_STACK_H
#define CUDLI_TOOLKIT_LARGE_STACK_H

#include <stdbool.h>
#include <stddef.h>

/*
 * `stack_bytes` is a multiple of 64 KiB. Only the pages that `work` touches take memory. Returns
 * false, without having called `work`, if the process has no address space for the stack.
 */
bool cudli_call_on_stack(size_t stack_bytes, void (*work)(void *user), void *user);

#endif
