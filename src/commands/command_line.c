#include "commands/command_line.h"

#include <string.h>

static void put(cof_markup *line, const char *text)
{
    cof_put_raw(line, text, strlen(text));
}

static void put_quoted(cof_markup *line, const char *word)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-";
    const char *quote = *word && *word != '=' && !word[strspn(word, harmless)] ? "" : "'";
    put(line, quote);
    for (; *word; word++)
        if (*word == '\'')
            put(line, "'\\''");
        else
            cof_put_raw(line, word, 1);
    put(line, quote);
}

void cof_call_note_option(cof_call *call, const cof_option *option, const char *text)
{
    cof_markup *line = &call->typed_options;
    if (option->flag && strcmp(text, "false") == 0)
        return;
    line->pool = &call->pool;
    put(line, " --");
    put(line, option->name);
    if (!option->flag) {
        put(line, *text == '-' ? "=" : " ");
        put_quoted(line, text);
    }
}

const char *cof_call_command_line(cof_call *call)
{
    cof_markup line = {.pool = &call->pool};
    put(&line, "cofactor ");
    put(&line, call->command->name);
    for (int i = 0; i < call->input_count; i++) {
        put(&line, *call->inputs[i] == '-' ? " ./" : " ");
        put_quoted(&line, call->inputs[i]);
    }
    cof_put_raw(&line, call->typed_options.text, call->typed_options.length);
    if (call->request.datasets || call->request.array || call->request.folder)
        put(&line, " # on data in memory");
    cof_put_raw(&line, "", 1);
    return call->pool.failed ? NULL : line.text;
}
