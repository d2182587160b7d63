#include "system_probe.h"

/* Kernel modules, device nodes, compat libraries and containers' mounts are faults of Linux. */
void cudli_system_probe(const char *root, const char *library, struct cudli_system_facts *facts)
{
    (void)root;
    (void)library;
    *facts = (struct cudli_system_facts){0};
}
