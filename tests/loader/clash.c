/* A plugin with a hand-made loader, whose variables bear the names of driver functions. */
void *cuInit;
void *cuDriverGetVersion;
void *cuDeviceGetCount;
void *cuGetProcAddress;

int plugin_run(void);

int plugin_run(void)
{
    return 0;
}
