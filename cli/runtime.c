/* Two libraries read their settings from the environment while they are loaded, which is before
 * main() or any constructor of ours could set them. The program therefore answers getenv() itself.
 */
#include <stdlib.h>
#include <string.h>

#ifdef __linux__
__attribute__((visibility("default"))) char *getenv(const char *name)
{
    char *value = secure_getenv(name);
    /* OpenBLAS would start a worker per CPU. We never use them, yet each spins for about 0.1 s. */
    if (strcmp(name, "OPENBLAS_NUM_THREADS") == 0)
        return "1";
    /* libgomp would spin for milliseconds at each barrier. That gains nothing on an idle machine,
     * and makes a fit several times slower when it shares its CPUs. */
    if (!value && strcmp(name, "GOMP_SPINCOUNT") == 0 && !secure_getenv("OMP_WAIT_POLICY"))
        return "3000";
    return value;
}
#endif
