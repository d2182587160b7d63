#include "toolkit/large_stack.h"

#include <sys/mman.h>

enum {
    GUARD_BYTES = 1 << 20
};

/*
 * Calls work(user) with the stack pointer at `top`. The frame pointer keeps the way back, for the
 * return and for debuggers. This stands in for makecontext(), which musl does not have.
 */
__attribute__((visibility("hidden"))) void cudli_switch_stack(void *user, void (*work)(void *user),
                                                              void *top);

#if defined(__x86_64__)
#define SWITCH_STACK               \
    "push %rbp\n"                  \
    ".cfi_def_cfa_offset 16\n"     \
    ".cfi_offset %rbp, -16\n"      \
    "mov %rsp, %rbp\n"             \
    ".cfi_def_cfa_register %rbp\n" \
    "mov %rdx, %rsp\n"             \
    "call *%rsi\n"                 \
    "leave\n"                      \
    ".cfi_def_cfa %rsp, 8\n"       \
    "ret\n"
#elif defined(__aarch64__)
#define SWITCH_STACK              \
    "hint 34\n" /* bti c */       \
    "stp x29, x30, [sp, -16]!\n"  \
    ".cfi_def_cfa_offset 16\n"    \
    ".cfi_offset x29, -16\n"      \
    ".cfi_offset x30, -8\n"       \
    "mov x29, sp\n"               \
    ".cfi_def_cfa_register x29\n" \
    "mov sp, x2\n"                \
    "blr x1\n"                    \
    "mov sp, x29\n"               \
    "ldp x29, x30, [sp], 16\n"    \
    ".cfi_def_cfa sp, 0\n"        \
    "ret\n"
#endif

#ifdef SWITCH_STACK
__asm__(".pushsection .text\n"
        ".globl cudli_switch_stack\n"
        ".hidden cudli_switch_stack\n"
        ".type cudli_switch_stack, %function\n"
        ".p2align 4\n"
        "cudli_switch_stack:\n"
        ".cfi_startproc\n" SWITCH_STACK ".cfi_endproc\n"
        ".size cudli_switch_stack, . - cudli_switch_stack\n"
        ".popsection\n");
#else
#include <ucontext.h>

void cudli_switch_stack(void *user, void (*work)(void *user), void *top)
{
    ucontext_t back;
    ucontext_t there;
    getcontext(&there);
    /* Only the top of the stack matters to makecontext(). */
    there.uc_stack = (stack_t){.ss_sp = (char *)top - GUARD_BYTES, .ss_size = GUARD_BYTES};
    there.uc_link = &back;
    makecontext(&there, (void (*)(void))work, 1, user);
    swapcontext(&back, &there);
}
#endif

bool cudli_call_on_stack(size_t stack_bytes, void (*work)(void *user), void *user)
{
    size_t size = GUARD_BYTES + stack_bytes;
    char *bottom = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (bottom == MAP_FAILED)
        return false;
    /* Zeroing one huge page would take as long as the rest of a cache hit. */
    madvise(bottom, size, MADV_NOHUGEPAGE);
    bool guarded = mprotect(bottom, GUARD_BYTES, PROT_NONE) == 0;
    if (guarded)
        cudli_switch_stack(user, work, bottom + size);
    munmap(bottom, size);
    return guarded;
}
