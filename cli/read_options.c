#include "read_options.h"

void cof_cli_read_options(cof_cli *cli, cof_read_options *options)
{
    static const char *const headers[] = {"auto", "yes", "no", NULL};
    static const char *const marks[] = {"auto", "point", "comma", NULL};
    cof_read_options_init(options);
    COF_CLI_OPTIONS(
        cli, "Input",
        {"transpose", NULL, "the rows of each input are features", .flag = &options->transpose},
        {"transpose-only", "FILE", "the same for this input alone; may be repeated",
         .texts = &options->transposed_files},
        {"header", NULL, "whether a table's first row holds names", .choice = &options->header,
         .choices = headers},
        {"decimal", NULL, "a table's decimal mark", .choice = &options->decimal, .choices = marks},
        {"encoding", "NAME", "encoding of text files, if not UTF-8", .text = &options->encoding},
        {"id-column", "NAME", "the column that holds the ids", .text = &options->id_column},
        {"section-column", "NAME", "the column that names each row's section",
         .text = &options->section_column},
        {"label-column", "NAME", "the column that holds the labels",
         .text = &options->label_column},
        {"drop", "NAMES", "columns to leave out, with commas between them; may be repeated",
         .texts = &options->drop},
        {"coords", "FILE", "a table with the columns x, y and perhaps z",
         .text = &options->coordinates},
        {"view", "NAME", "one modality of an h5mu or 10x file", .text = &options->view},
        {"layer", "NAME", "of an h5ad or h5mu file: 'raw', or a layer in place of X",
         .text = &options->layer});
}
