#include "evidence.h"

/* Kernel modules, device nodes, compat libraries and containers' mounts are faults of Linux. */
void cudli_evidence_gather(const char *root, const char *library, struct cudli_evidence *evidence)
{
    (void)root;
    (void)library;
    *evidence = (struct cudli_evidence){0};
}
