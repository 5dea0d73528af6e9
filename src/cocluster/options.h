#ifndef COF_COCLUSTER_OPTIONS_H
#define COF_COCLUSTER_OPTIONS_H

#include "cocluster/image.h"

/** Refuse options that no data would make valid. */
cof_status cof_cocluster_options_check(const cof_cocluster_options *options, cof_error *error);

/** Fill in the defaults that depend on the method or the image, and refuse what it cannot give. */
cof_status cof_cocluster_options_resolve(cof_cocluster_options *options, const cof_image *image,
                                         cof_error *error);

#endif
