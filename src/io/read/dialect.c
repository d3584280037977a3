#include "io/read/dialect.h"

#include <string.h>

#include "io/read/caps.h"
#include "io/read/label.h"

enum { SAMPLE_BYTES = 1 << 15 };

static const char SEPARATORS[] = ",;\t|";

static int is_blank(unsigned char c)
{
    return c == ' ';
}

static int is_tab(unsigned char c)
{
    return c == '\t';
}

void mg_open_parser(struct csv_parser *parser, char separator)
{
    csv_init(parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(parser, (unsigned char)separator);
    csv_set_blk_size(parser, MG_PARSE_STEP);
    if (separator == '\t') csv_set_space_func(parser, is_blank);
    if (separator == ' ') csv_set_space_func(parser, is_tab);
}

/* How well a separator fits: the longest run of rows that it splits into equally many fields. */
typedef struct fit {
    int fields, run_fields, run, longest;
} fit;

static void count_field(void *field, size_t length, void *data)
{
    (void)field, (void)length;
    ((fit *)data)->fields++;
}

static void count_row(int ending, void *data)
{
    (void)ending;
    fit *f = data;
    if (!f->fields) return;
    f->run = f->fields == f->run_fields ? f->run + 1 : 1;
    if (f->fields > 1 && f->run > f->longest) f->longest = f->run;
    f->run_fields = f->fields;
    f->fields = 0;
}

static margent_error measure_fit(margent_context *ctx, const mg_text *text, char separator, fit *f)
{
    /* The sample ends with a line, so that a very wide header is seen whole. */
    size_t length = text->length;
    if (length > SAMPLE_BYTES) length = SAMPLE_BYTES + strcspn(text->data + SAMPLE_BYTES, "\r\n");
    if (length > MG_MOST_LINE_BYTES) length = MG_MOST_LINE_BYTES;
    if (!memchr(text->data, separator, length)) return MARGENT_OK;
    struct csv_parser parser;
    mg_open_parser(&parser, separator);
    csv_parse(&parser, text->data, length, count_field, count_row, f);
    int fault = csv_error(&parser);
    if (!fault) csv_fini(&parser, count_field, count_row, f);
    csv_free(&parser);
    return fault == CSV_ENOMEM ? mg_out_of_memory(ctx) : MARGENT_OK;
}

/* R's write.table() puts spaces between quoted names. */
static bool has_spaced_header(const char *text)
{
    const char *quote = *text == '"' ? strchr(text + 1, '"') : NULL;
    return quote && quote[1] == ' ' && quote[2] == '"';
}

static margent_error guess_separator(margent_context *ctx, const mg_text *text, char *separator)
{
    int longest = 0;
    char rival = 0;
    *separator = has_spaced_header(text->data) ? ' ' : ',';
    if (*separator == ' ') return MARGENT_OK;
    for (const char *candidate = SEPARATORS; *candidate; candidate++) {
        fit f = {0};
        MG_TRY(measure_fit(ctx, text, *candidate, &f));
        if (f.longest == longest) rival = *candidate;
        if (f.longest <= longest) continue;
        longest = f.longest;
        *separator = *candidate;
        rival = 0;
    }
    if (!rival || longest < 2) return MARGENT_OK;
    const char *one = *separator == '\t' ? "tab" : (char[]){*separator, 0};
    const char *other = rival == '\t' ? "tab" : (char[]){rival, 0};
    return mg_fail(ctx, MARGENT_ERROR_INPUT,
                   "%s: the columns could be separated by \"%s\" or by \"%s\"; say which with "
                   "`separator=%s` or `separator=%s`",
                   text->name, one, other, one, other);
}

/* A file without any tab is misnamed. */
static bool is_tsv(const mg_text *text)
{
    for (const char *dot = strchr(text->name, '.'); dot; dot = strchr(dot + 1, '.'))
        if (mg_is_one_of(dot + 1, "tsv|tsv.gz|")) return strchr(text->data, '\t') != NULL;
    return false;
}

margent_error mg_find_separator(margent_context *ctx, const mg_text *text, char *separator,
                                size_t *skipped)
{
    const char *data = text->data;
    bool stated = strncmp(data, "sep=", 4) == 0 && data[4] && strchr(SEPARATORS, data[4]) &&
                  strchr("\r\n", data[5]);
    *skipped = stated ? 5 : 0;
    if (stated && !*separator) *separator = data[4];
    if (!*separator && is_tsv(text)) *separator = '\t';
    return *separator ? MARGENT_OK : guess_separator(ctx, text, separator);
}
