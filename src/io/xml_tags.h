/* A scanner for XML that holds nothing but tags and quoted attributes. It exists because expat, at
 * about 200 MB/s, takes longer over the index of an imzML image than its spectra take to read.
 * It gives up at anything else, and at every fault; the caller then turns to expat. */
#ifndef COF_IO_XML_TAGS_H
#define COF_IO_XML_TAGS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    COF_XML_MAX_DEPTH = 64
};

/** The handlers are as expat's. Zero the rest. */
typedef struct cof_xml_tags {
    void (*start)(void *context, const char *element, const char **attributes);
    void (*end)(void *context, const char *element);
    void *context;
    const bool *done; /**< a handler sets it to stop the scan */
    int depth;
    char open[COF_XML_MAX_DEPTH][64];
} cof_xml_tags;

/** Report the tags of a terminated text, which is overwritten, and after which 8 more bytes may be
 *  read. Gives false on giving up. */
bool cof_xml_scan(cof_xml_tags *tags, char *text);

#endif
