/* The XML half of imzML, as a stream. The list of spectra can reach gigabytes, so it is
 * cut at the starts of spectra, and each part gets a parser and a thread of its own. */
#include "io/imzml.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/decimal.h"
#include "io/xml_tags.h"

#include <ctype.h>
#include <expat.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    BUFFER_BYTES = 1 << 16,
    PART_BYTES = 1 << 19,
    MOST_PARTS = 64,
    MAX_POINTS = 1 << 26
};

/* Terms with a number; NaN until they are given, and infinite when they are no number. */
enum {
    OFFSET,
    LENGTH,
    STORED_BYTES,
    POSITION,
    DEPTH = POSITION + 3,
    NUMBERS
};

/* What an element says, itself or through the groups that it refers to. */
typedef struct terms {
    double numbers[NUMBERS];
    int array; /* 1 for masses, 2 for intensities */
    cof_raw_type type;
    bool deflated;
    const char *foreign_codec;
    cof_spectrum_kind kind;
} terms;

typedef struct head {
    cof_imzml *file;
    cof_strings strings;
    cof_name_set group_names;
    terms *groups;
    char list_name[64], spectrum_tag[64]; /* with any namespace prefix */
    int64_t first_spectrum;               /* its byte, or 0 */
} head;

typedef struct parser {
    XML_Parser expat;
    head *head;
    terms spectrum, array, other;
    terms *target; /* NULL where terms do not count */
    bool in_settings, done;
    int depth, arrays_seen;
    cof_imzml_entry entry, *entries;
    int64_t count, room;
    cof_pool pool;
    cof_status status;
    cof_error cause;
} parser;

static const terms no_terms = {.numbers = {NAN, NAN, NAN, NAN, NAN, NAN, NAN}};

static void stop(parser *state, cof_status status)
{
    state->status = status;
    state->done = true;
    if (state->expat)
        XML_StopParser(state->expat, XML_FALSE);
}

static const char *local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (**attributes == *name && strcmp(*attributes, name) == 0)
            return attributes[1];
    return "";
}

static double number_of(const char **attributes)
{
    double value;
    return cof_parse_number(attribute(attributes, "value"), &value) ? value : INFINITY;
}

/* MS:1000514 is 1000514, and IMS:1000050 is -1000050. */
static int accession_of(const char **attributes)
{
    const char *text = attribute(attributes, "accession");
    bool imaging = *text == 'I';
    if (strncmp(text + imaging, "MS:", 3) != 0)
        return 0;
    int number = 0;
    for (text += imaging + 3; cof_is_digit(*text) && number < 100000000; text++)
        number = 10 * number + (*text - '0');
    return imaging ? -number : number;
}

static void take_term(terms *into, int accession, const char **attributes)
{
    static const struct {
        int accession;
        cof_raw_type type;
    } types[] = {
        {1000521, {'f', 4, false}},  {1000523, {'f', 8, false}},  {1000520, {'f', 2, false}},
        {1000519, {'i', 4, false}},  {1000522, {'i', 8, false}},  {-1000141, {'i', 4, false}},
        {-1000142, {'i', 8, false}}, {-1100000, {'i', 1, false}}, {-1100001, {'i', 2, false}}};
    static const struct {
        int first, last;
        const char *name;
    } codecs[] = {{-1005001, -1005001, "xz"},     {-1005002, -1005002, "lz4"},
                  {-1005003, -1005003, "zstd"},   {1002312, 1002314, "Numpress"},
                  {1002746, 1002748, "Numpress"}, {1003089, 1003090, "linear or delta prediction"}};
    if (-accession >= 1000102 && -accession <= 1000104)
        into->numbers[OFFSET - accession - 1000102] = number_of(attributes);
    else if (-accession >= 1000050 && -accession <= 1000052)
        into->numbers[POSITION - accession - 1000050] = number_of(attributes);
    else if (accession == 1000514 || accession == 1000515)
        into->array = accession - 1000513;
    else if (accession == 1000574 || accession == 1003088)
        into->deflated = true;
    else if (accession == 1000127 || accession == 1000128)
        into->kind = accession == 1000127 ? COF_SPECTRA_CENTROID : COF_SPECTRA_PROFILE;
    for (int i = 0; i < COF_LENGTH(types); i++)
        if (accession == types[i].accession)
            into->type = types[i].type;
    for (int i = 0; i < COF_LENGTH(codecs); i++)
        if (accession >= codecs[i].first && accession <= codecs[i].last)
            into->foreign_codec = codecs[i].name;
}

static void take_group(parser *state, const char *name)
{
    int64_t index = cof_name_find(&state->head->group_names, name);
    if (index < 0)
        return;
    const terms *group = &state->head->groups[index];
    terms *into = state->target;
    for (int i = 0; i < NUMBERS; i++)
        into->numbers[i] = isnan(into->numbers[i]) ? group->numbers[i] : into->numbers[i];
    into->array = into->array ? into->array : group->array;
    into->type = into->type.width ? into->type : group->type;
    into->deflated |= group->deflated;
    into->foreign_codec = into->foreign_codec ? into->foreign_codec : group->foreign_codec;
    into->kind = into->kind ? into->kind : group->kind;
}

static void take_file_term(parser *state, int accession, const char **attributes)
{
    cof_imzml *file = state->head->file;
    if (accession == -1000080) {
        memset(file->uuid, 0, sizeof file->uuid);
        int used = 0;
        for (const char *at = attribute(attributes, "value"); *at && used < 32; at++)
            if (isxdigit((unsigned char)*at))
                file->uuid[used++] = (char)tolower(*at);
    }
    if (state->in_settings && (accession == -1000046 || accession == -1000047)) {
        const char *unit = attribute(attributes, "unitAccession");
        double size = number_of(attributes) * (strcmp(unit, "UO:0000016") == 0   ? 1e3
                                               : strcmp(unit, "UO:0000018") == 0 ? 1e-3
                                                                                 : 1);
        double *target = &file->pixel_size[accession == -1000047];
        *target = *target == 0 && isfinite(size) && size > 0 ? size : *target;
    }
}

static void start_group(parser *state, const char *name)
{
    head *facts = state->head;
    cof_pool *pool = facts->strings.pool;
    char *copy = cof_strings_add(&facts->strings, name, (int64_t)strlen(name));
    int64_t slots = facts->group_names.slot_count;
    int64_t index = copy ? cof_name_add(&facts->group_names, copy) : -1;
    if (facts->group_names.slot_count > slots)
        facts->groups =
            cof_pool_resize(pool, facts->groups, facts->group_names.slot_count, sizeof(terms));
    state->target = pool->failed ? NULL : &facts->groups[index];
    if (state->target)
        *state->target = no_terms;
    else
        stop(state, COF_FAIL_MEMORY(&state->cause));
}

static bool enter(parser *state)
{
    if (++state->depth > COF_XML_MAX_DEPTH && !state->done)
        stop(state, COF_FAIL(&state->cause, COF_BAD_INPUT, "the XML is nested too deeply"));
    return !state->done;
}

static void start_in_head(void *context, const char *element, const char **attributes)
{
    parser *state = context;
    head *facts = state->head;
    const char *name = local_name(element);
    if (!enter(state))
        return;
    if (strcmp(name, "cvParam") == 0) {
        take_file_term(state, accession_of(attributes), attributes);
        if (state->target)
            take_term(state->target, accession_of(attributes), attributes);
    } else if (strcmp(name, "referenceableParamGroup") == 0) {
        start_group(state, attribute(attributes, "id"));
    } else if (strcmp(name, "fileContent") == 0) {
        state->target = &state->other;
    } else if (strcmp(name, "scanSettings") == 0) {
        state->in_settings = true;
    } else if (strcmp(name, "spectrumList") == 0) {
        snprintf(facts->list_name, sizeof facts->list_name, "%s", element);
    } else if (strcmp(name, "spectrum") == 0 && *facts->list_name) {
        snprintf(facts->spectrum_tag, sizeof facts->spectrum_tag, "<%s ", element);
        facts->first_spectrum = XML_GetCurrentByteIndex(state->expat);
        stop(state, COF_OK);
    }
}

static void end_in_head(void *context, const char *element)
{
    parser *state = context;
    state->depth--;
    const char *name = local_name(element);
    if (cof_is_one_of(name, (int64_t)strlen(name),
                      "referenceableParamGroup|fileContent|scanSettings")) {
        state->target = NULL;
        state->in_settings = false;
    }
}

static void start_in_list(void *context, const char *element, const char **attributes)
{
    parser *state = context;
    const char *name = local_name(element);
    if (!enter(state))
        return;
    if (state->depth == 2 && strcmp(name, "spectrum") == 0) {
        state->spectrum = no_terms;
        state->target = &state->spectrum;
        state->arrays_seen = 0;
    } else if (!state->target) {
        return;
    } else if (strcmp(name, "cvParam") == 0) {
        take_term(state->target, accession_of(attributes), attributes);
    } else if (strcmp(name, "referenceableParamGroupRef") == 0) {
        take_group(state, attribute(attributes, "ref"));
    } else if (strcmp(name, "binaryDataArray") == 0) {
        state->array = no_terms;
        state->target = &state->array;
    } else if (strcmp(name, "userParam") == 0 &&
               strcmp(attribute(attributes, "name"), "3DPositionZ") == 0) {
        state->spectrum.numbers[DEPTH] = number_of(attributes);
    }
}

static bool is_whole(double value, double low, double high)
{
    return value >= low && value <= high && value == floor(value);
}

static cof_status end_array(parser *state, cof_error *error)
{
    const terms *array = &state->array;
    const char *what = array->array == 1 ? "m/z" : "intensity";
    double count = array->numbers[LENGTH], stored = array->numbers[STORED_BYTES];
    cof_raw_type type = array->type.width ? array->type : (cof_raw_type){.kind = 'f'};
    if (array->foreign_codec)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "its %s array is compressed with %s; export it with zlib or none", what,
                        array->foreign_codec);
    if (!is_whole(array->numbers[OFFSET], INT32_MIN, 0x1p53))
        return COF_FAIL(error, COF_BAD_INPUT,
                        "its %s array has no valid offset into the .ibd file, as after an overflow "
                        "in the writer; export the data again",
                        what);
    if (!array->deflated && (isnan(stored) || stored == 0))
        stored = count * type.width;
    if (!is_whole(count, 0, MAX_POINTS) || !is_whole(stored, 0, 16.0 * MAX_POINTS))
        return COF_FAIL(error, COF_BAD_INPUT,
                        "its %s array has no valid length, or more than %d points", what,
                        MAX_POINTS);
    /* Writers have given the wrong type, but the size cannot lie. */
    if (!array->deflated && count > 0)
        type.width = is_whole(stored / count, 1, 8) ? (uint8_t)(stored / count) : 0;
    if (count > 0 && !cof_raw_type_exists(type))
        return COF_FAIL(error, COF_BAD_INPUT,
                        "its %s array has %.0f numbers in %.0f bytes, which fits no number type",
                        what, count, stored);
    state->entry.arrays[array->array - 1] = (cof_imzml_array){
        (int64_t)array->numbers[OFFSET], (int64_t)stored, (int32_t)count, type, array->deflated};
    state->arrays_seen |= array->array;
    return COF_OK;
}

static cof_status end_spectrum(parser *state, cof_error *error)
{
    cof_imzml_entry *entry = &state->entry;
    const double *numbers = state->spectrum.numbers, *position = numbers + POSITION;
    if (!isfinite(position[0]) || !isfinite(position[1]) || isinf(position[2]))
        return COF_FAIL(error, COF_BAD_INPUT, "it has no valid position; export it as an image");
    if (state->arrays_seen != 3)
        return COF_FAIL(error, COF_BAD_INPUT, "it has no %s array",
                        state->arrays_seen & 1 ? "intensity" : "m/z");
    if (entry->arrays[0].count != entry->arrays[1].count)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "its arrays differ in length: %d m/z values and %d intensities cannot be "
                        "paired; export the data again",
                        entry->arrays[0].count, entry->arrays[1].count);
    for (int axis = 0; axis < 3; axis++)
        entry->position[axis] = isnan(position[axis]) ? 1 : position[axis];
    entry->depth = isfinite(numbers[DEPTH]) ? numbers[DEPTH] : 0;
    if (state->count == state->room) {
        state->room += state->room / 2 + 256;
        state->entries = cof_pool_resize(&state->pool, state->entries, state->room, sizeof *entry);
        if (!state->entries)
            return COF_FAIL_MEMORY(error);
    }
    state->entries[state->count++] = *entry;
    state->other.kind = state->spectrum.kind ? state->spectrum.kind : state->other.kind;
    return COF_OK;
}

static void end_in_list(void *context, const char *element)
{
    parser *state = context;
    cof_status status = COF_OK;
    if (state->done)
        return;
    if (--state->depth == 0) {
        stop(state, COF_OK);
    } else if (state->depth == 1 && state->target) {
        state->target = NULL;
        status = end_spectrum(state, &state->cause);
    } else if (state->target == &state->array &&
               strcmp(local_name(element), "binaryDataArray") == 0) {
        state->target = &state->spectrum;
        status = state->array.array ? end_array(state, &state->cause) : COF_OK;
    }
    if (status == COF_OK)
        return;
    char place[40];
    snprintf(place, sizeof place, "spectrum %" PRId64, state->count + 1);
    cof_error_prefix(&state->cause, place);
    stop(state, status);
}

static void refuse_doctype(void *context, const char *name, const char *system, const char *public,
                           int has_declarations)
{
    parser *state = context;
    (void)name, (void)system, (void)public;
    if (has_declarations)
        stop(state, COF_FAIL(&state->cause, COF_BAD_INPUT,
                             "the XML declares entities in a DOCTYPE, which imzML does not use; "
                             "remove the DOCTYPE, or export the data again"));
}

/* Parse `before`, the file's bytes from `first` to `end`, and `after`, until a handler stops. */
static void run_parser(parser *state, const cof_binary *xml, const char *before, int64_t first,
                       int64_t end, const char *after, cof_job *job)
{
    /* Only ASCII matters here, and Latin-1 accepts any byte, whatever the file declares. */
    XML_Parser expat = state->expat = XML_ParserCreate("ISO-8859-1");
    if (!expat) {
        state->status = COF_FAIL_MEMORY(&state->cause);
        return;
    }
    XML_SetUserData(expat, state);
    XML_SetStartDoctypeDeclHandler(expat, refuse_doctype);
    XML_SetElementHandler(expat, first ? start_in_list : start_in_head,
                          first ? end_in_list : end_in_head);
    bool fine = XML_Parse(expat, before, (int)strlen(before), false);
    for (int64_t at = first; at < end && fine && state->status == COF_OK; at += BUFFER_BYTES) {
        int bytes = (int)COF_MIN(BUFFER_BYTES, end - at);
        void *buffer = XML_GetBuffer(expat, bytes);
        state->status = buffer ? cof_binary_read(xml, at, bytes, buffer, &state->cause)
                               : COF_FAIL_MEMORY(&state->cause);
        fine = state->status == COF_OK && XML_ParseBuffer(expat, bytes, false);
        if (!cof_job_continues(job, "reading", (double)(at - first) / (double)(end - first)))
            state->status = cof_job_status(job, &state->cause);
    }
    bool reached_end = fine;
    if (fine && state->status == COF_OK)
        fine = XML_Parse(expat, after, (int)strlen(after), true);
    if (!fine && !state->done && state->status == COF_OK)
        state->status =
            COF_FAIL(&state->cause, COF_BAD_INPUT, "the XML is %s near byte %" PRId64 " (%s); %s",
                     reached_end ? "cut short" : "damaged",
                     (int64_t)(first + XML_GetCurrentByteIndex(expat) - (int64_t)strlen(before)),
                     XML_ErrorString(XML_GetErrorCode(expat)), "copy or export the file again");
    XML_ParserFree(expat);
}

/* The short cut for a part of the list. Gives whether it found nothing unusual. */
static bool scan_part(parser *state, const cof_binary *xml, const char *opening, int64_t first,
                      int64_t end, cof_job *job)
{
    cof_xml_tags tags = {start_in_list, end_in_list, state, .done = &state->done};
    char *buffer = COF_NEW(&state->pool, char, BUFFER_BYTES + 16);
    bool fine = buffer && cof_xml_scan(&tags, memcpy(buffer, opening, strlen(opening) + 1));
    for (int64_t at = first, bytes; at < end && fine && !state->done; at += bytes) {
        bytes = COF_MIN(BUFFER_BYTES, end - at);
        if (cof_binary_read(xml, at, bytes, buffer, NULL) != COF_OK)
            return false;
        char *cut = at + bytes < end ? memrchr(buffer, '<', bytes) : buffer + bytes;
        if (!cut || cut == buffer)
            return false;
        *cut = '\0';
        bytes = cut - buffer;
        fine = (int64_t)strlen(buffer) == bytes && cof_xml_scan(&tags, buffer) &&
               cof_job_continues(job, "reading", (double)(at - first) / (double)(end - first));
    }
    return fine && state->status == COF_OK && tags.depth == (end < xml->size);
}

/* The byte of a spectrum's start soon after `from`, or 0. */
static int64_t find_cut(const cof_binary *xml, const char *tag, int64_t from)
{
    char bytes[BUFFER_BYTES / 4];
    int64_t count = COF_MIN((int64_t)sizeof bytes, xml->size - from);
    const char *found = cof_binary_read(xml, from, count, bytes, NULL) == COF_OK
                            ? memmem(bytes, count, tag, strlen(tag))
                            : NULL;
    return found ? from + (found - bytes) : 0;
}

static cof_status parse_list(const cof_binary *xml, head *facts, int parts, cof_job *job,
                             cof_error *error)
{
    cof_imzml *file = facts->file;
    char opening[sizeof facts->list_name + 3], closing[sizeof opening];
    snprintf(opening, sizeof opening, "<%s>", facts->list_name);
    snprintf(closing, sizeof closing, "</%s>", facts->list_name);
    int64_t cuts[MOST_PARTS + 1] = {facts->first_spectrum}, span = (xml->size - cuts[0]) / parts;
    int count = 1;
    for (int part = 1; part < parts; part++) {
        cuts[count] = find_cut(xml, facts->spectrum_tag, cuts[0] + part * span);
        count += cuts[count] > 0;
    }
    cuts[count] = xml->size;
    parser *states = COF_NEW(facts->strings.pool, parser, count);
    if (!states)
        return COF_FAIL_MEMORY(error);
#pragma omp parallel for schedule(dynamic) num_threads(COF_MIN(job->threads, count))
    for (int part = 0; part < count; part++) {
        states[part].head = facts;
        if (scan_part(&states[part], xml, opening, cuts[part], cuts[part + 1], job))
            continue;
        cof_pool_free(&states[part].pool);
        states[part] = (parser){.head = facts};
        run_parser(&states[part], xml, opening, cuts[part], cuts[part + 1],
                   part + 1 < count ? closing : "", job);
    }
    cof_status status = COF_OK;
    int64_t total = 0;
    for (int part = count - 1; part >= 0; part--) {
        total += states[part].count;
        if (states[part].status != COF_OK)
            status = COF_FAIL(error, states[part].status, "%s", states[part].cause.message);
    }
    file->entries = status == COF_OK ? COF_NEW(&file->pool, cof_imzml_entry, total) : NULL;
    for (int part = 0; part < count; part++) {
        for (int64_t i = 0; i < states[part].count && file->entries; i++)
            file->entries[file->count++] = states[part].entries[i];
        file->declared = states[part].other.kind ? states[part].other.kind : file->declared;
        cof_pool_free(&states[part].pool);
    }
    return status == COF_OK && !file->entries ? COF_FAIL_MEMORY(error) : status;
}

cof_status cof_imzml_parse(const char *path, cof_imzml *file, cof_job *job, cof_error *error)
{
    cof_pool pool = {0};
    cof_binary xml = {0};
    head facts = {.file = file, .strings.pool = &pool, .group_names.pool = &pool};
    parser state = {.head = &facts};
    cof_status status = cof_binary_open(path, &xml, error);
    if (status != COF_OK)
        goto out;
    run_parser(&state, &xml, "", 0, xml.size, "", job);
    file->declared = state.other.kind;
    if (state.status != COF_OK) {
        status = COF_FAIL(error, state.status, "%s", state.cause.message);
    } else if (facts.first_spectrum > 0) {
        int64_t most = job->threads > 1 ? COF_MIN(4 * job->threads, MOST_PARTS) : 1;
        int parts = (int)COF_MIN(most, 1 + (xml.size - facts.first_spectrum) / PART_BYTES);
        status = parse_list(&xml, &facts, parts, job, error);
        /* A cut may have hit a comment, and only one parser can tell a spectrum's number. */
        if (status == COF_BAD_INPUT && parts > 1)
            status = parse_list(&xml, &facts, 1, job, error);
    }
    if (status == COF_OK && file->count == 0)
        status = COF_FAIL(error, COF_BAD_INPUT, "the file has no spectra");
out:
    cof_binary_close(&xml);
    cof_pool_free(&pool);
    return status;
}
