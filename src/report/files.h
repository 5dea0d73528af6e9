/* A finished page as files: report.html, and one for each figure. */
#ifndef COF_REPORT_FILES_H
#define COF_REPORT_FILES_H

#include "report/page.h"

typedef struct cof_page_file {
    const char *name;
    const cof_page *page;
    /** The file is `head`, then the pictures of the figures whose bits are set, then `tail`. */
    cof_markup head, tail;
    uint32_t figures;
} cof_page_file;

/** Encode the pictures, on all threads, and list the files, ended by one without a name. */
cof_status cof_page_files(cof_page *page, const cof_page_file **files, cof_error *error);

/** Messages do not name the file. */
cof_status cof_page_file_write(const cof_page_file *file, const char *path, cof_error *error);

#endif
