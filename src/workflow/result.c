#include "cofactor/output.h"

void cof_output_options_init(cof_output_options *options)
{
    *options = (cof_output_options){.size = sizeof *options, .folder = "cofactor-result"};
}
