#include "io/xml_tags.h"

#include <string.h>

enum {
    MOST_ATTRIBUTES = 16
};

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/* Of the next 8 bytes, how many can be part of a plain name: ASCII above '/' but for <, =, > and ?.
 */
static int name_bytes(const char *at)
{
    const uint64_t ones = 0x0101010101010101U;
    uint64_t word;
    memcpy(&word, at, sizeof word);
    uint64_t marks = (word | 3 * ones) ^ '?' * ones;
    uint64_t stops = (word | (word - '0' * ones) | (marks - ones)) & 0x80 * ones;
    return stops ? __builtin_ctzll(stops) / 8 : 8;
}

static char *name_end(char *at)
{
    int count;
    do
        at += count = name_bytes(at);
    while (count == 8);
    return at;
}

/* Gives the '/' or '>' that follows the attributes, or NULL. */
static char *scan_attributes(char *at, const char **attributes)
{
    for (int count = 0; count < MOST_ATTRIBUTES; count++) {
        while (is_space(*at))
            at++;
        *attributes = NULL;
        if (*at == '>' || (*at == '/' && at[1] == '>'))
            return at;
        char *equals = name_end(at);
        char *quote =
            equals > at && *equals == '=' && equals[1] == '"' ? strchr(equals + 2, '"') : NULL;
        if (!quote)
            return NULL;
        *attributes++ = at;
        *attributes++ = equals + 2;
        *equals = *quote = '\0';
        at = quote + 1;
    }
    return NULL;
}

/* `name` follows the '<'. Gives the byte after the tag, or NULL. */
static char *scan_start(cof_xml_tags *tags, char *name)
{
    const char *attributes[2 * MOST_ATTRIBUTES + 1];
    char *end = name_end(name), *last = scan_attributes(end, attributes);
    if (!last || end == name || end - name >= (int)sizeof *tags->open ||
        tags->depth == COF_XML_MAX_DEPTH)
        return NULL;
    bool is_empty = *last == '/';
    *end = '\0';
    tags->start(tags->context, name, attributes);
    if (is_empty)
        tags->end(tags->context, name);
    else
        memcpy(tags->open[tags->depth++], name, end - name + 1);
    return last + 1 + is_empty;
}

static char *scan_end(cof_xml_tags *tags, char *name)
{
    char *end = name_end(name);
    if (*end != '>' || tags->depth == 0)
        return NULL;
    *end = '\0';
    if (strcmp(name, tags->open[--tags->depth]) != 0)
        return NULL;
    tags->end(tags->context, name);
    return end + 1;
}

bool cof_xml_scan(cof_xml_tags *tags, char *text)
{
    if (strchr(text, '&'))
        return false;
    for (char *at = text; at && !*tags->done;) {
        at = strchr(at, '<');
        if (!at)
            return true;
        at = at[1] == '/' ? scan_end(tags, at + 2) : scan_start(tags, at + 1);
    }
    return *tags->done;
}
