#include "cofactor/base.h"

const char *cof_version(void)
{
    return COF_VERSION;
}
