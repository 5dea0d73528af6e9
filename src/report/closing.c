#include "report/closing.h"

#include "base/numbers.h"
#include "report/methods.h"

#include <string.h>

enum {
    NAMED_INPUTS = 3
};

static json_t *field(const cof_folder *folder, const char *name)
{
    return json_object_get(folder->summary, name);
}

static const char *text_in(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

bool cof_is_standardized(const cof_folder *folder)
{
    const char *scale = text_in(field(folder, "options"), "scale");
    return scale && strcmp(scale, "standard") == 0;
}

void cof_put_title(cof_markup *out, const cof_folder *folder)
{
    const json_t *inputs = field(folder, "inputs");
    int count = (int)json_array_size(inputs), named = count > NAMED_INPUTS ? 2 : count;
    cof_put(out, "%s", cof_method_title(folder));
    for (int i = 0; i < named; i++)
        cof_put(out, "%s%.*s",
                i == 0           ? " of "
                : i + 1 == count ? " and "
                                 : ", ",
                40, text_in(json_array_get(inputs, i), "name"));
    if (named < count)
        cof_put(out, " and %d more inputs", count - named);
}

void cof_put_alert(cof_markup *out, const cof_folder *folder)
{
    int count = (int)json_array_size(field(folder, "warnings"));
    if (count > 0)
        cof_put(out, " <a class=\"warning\" href=\"#warnings\">The run gave %d warning%s.</a>",
                count, count == 1 ? "" : "s");
}

static void put_value(cof_markup *out, json_t *value)
{
    const char *name;
    json_t *part;
    size_t i = 0;
    if (json_is_string(value))
        cof_put(out, "%s", json_string_value(value));
    else if (json_is_integer(value))
        cof_put(out, "%ld", (long)json_integer_value(value));
    else if (json_is_real(value))
        cof_put(out, "%.*g", 6, json_real_value(value));
    else if (json_is_boolean(value))
        cof_put(out, json_is_true(value) ? "yes" : "no");
    else if (json_array_size(value) + json_object_size(value) == 0)
        cof_put(out, "none");
    json_object_foreach(value, name, part)
    {
        cof_put(out, "%s%s ", i++ ? "; " : "", name);
        put_value(out, part);
    }
    json_array_foreach(value, i, part)
    {
        cof_put(out, i ? ", " : "");
        put_value(out, part);
    }
}

static void put_entry(cof_markup *out, const char *name, json_t *value)
{
    cof_put(out, "<div><dt>%s</dt><dd>", name);
    put_value(out, value);
    cof_put(out, "</dd></div>");
}

static void put_settings(cof_markup *out, const cof_folder *folder)
{
    static const char *const findings[] = {
        "segments",  "modules",    "rank",           "embedding",  "phi",    "nugget",   "tau",
        "objective", "divergence", "relative_error", "iterations", "rounds", "converged"};
    const char *name;
    json_t *value;
    size_t i;
    cof_put(out, "<section id=\"settings\"><h2>Settings</h2><h3>Inputs</h3><ul>");
    json_array_foreach(field(folder, "inputs"), i, value)
    {
        cof_put(out, "<li>%s: %ld rows × %ld features</li>", text_in(value, "path"),
                (long)json_integer_value(json_object_get(value, "observations")),
                (long)json_integer_value(json_object_get(value, "features")));
    }
    cof_put(out, "</ul><h3>Options, with the defaults filled in</h3><dl>");
    json_object_foreach(field(folder, "options"), name, value) put_entry(out, name, value);
    cof_put(out, "</dl>");
    bool any = false;
    for (int k = 0; k < COF_LENGTH(findings); k++)
        if ((value = field(folder, findings[k])) && !json_is_null(value)) {
            cof_put(out, any ? "" : "<h3>What the fit found</h3><dl>");
            put_entry(out, findings[k], value);
            any = true;
        }
    cof_put(out, any ? "</dl></section>\n" : "</section>\n");
}

void cof_put_closing(cof_markup *out, const cof_folder *folder)
{
    const json_t *warnings = field(folder, "warnings");
    if (text_in(folder->summary, "command"))
        cof_put(out, "<section id=\"command\"><h2>Command</h2><pre>%s</pre></section>\n",
                text_in(folder->summary, "command"));
    put_settings(out, folder);
    cof_put(out, "<section id=\"warnings\"><h2>Warnings</h2>");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        cof_put(out, "<p class=\"warning\">%s</p>", json_string_value(json_array_get(warnings, i)));
    cof_put(out, json_array_size(warnings) ? "</section>\n" : "<p>None.</p></section>\n");
    cof_put(out, "<section id=\"methods\"><h2>Methods</h2>");
    cof_put_methods(out, folder);
    cof_put(out, "</section>\n");
}
