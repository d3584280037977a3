/* Files on disk, the limits, large texts, numbers, and margent's own output as input. */
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/random.h"
#include "common/reading.h"
#include "common/testing.h"
#include "io/read/caps.h"
#include "io/read/csv.h"
#include "io/read/number.h"
#include "task/problem.h"

typedef struct place {
    char folder[32], path[128];
} place;

static place new_place(void)
{
    place p = {.folder = "/tmp/margent-test-XXXXXX"};
    assert_non_null(mkdtemp(p.folder));
    return p;
}

static const char *path_in(place *p, const char *name)
{
    snprintf(p->path, sizeof p->path, "%s/%s", p->folder, name);
    return p->path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_place(const place *p)
{
    assert_int_equal(nftw(p->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

/* zlib's mode "wT" writes without compressing. */
static void save(const char *path, const char *mode, const void *data, size_t length)
{
    gzFile file = gzopen(path, mode);
    assert_non_null(file);
    assert_int_equal(gzfwrite(data, 1, length, file), length);
    assert_int_equal(gzclose(file), Z_OK);
}
#define SAVE(path, mode, literal) save((path), (mode), (literal), sizeof(literal) - 1)

static margent_error read_path(margent_context *ctx, const char *path, const char *encoding,
                               margent_problem **problem)
{
    margent_input *input;
    assert_ok(ctx, margent_input_new(ctx, &input));
    assert_ok(ctx, margent_input_add(ctx, input, MARGENT_TABLES, path));
    if (encoding) assert_ok(ctx, margent_input_set(ctx, input, "encoding", encoding));
    margent_error err = margent_input_read(ctx, input, problem);
    margent_input_free(input);
    return err;
}

static void assert_path_refused(margent_context *ctx, const char *path, const char *cause)
{
    margent_problem *problem;
    assert_int_equal(read_path(ctx, path, NULL, &problem), MARGENT_ERROR_INPUT);
    if (!strstr(margent_context_message(ctx), cause)) fail_test("%s", margent_context_message(ctx));
}

static void a_letter_that_iconv_holds_back_is_kept(void **state)
{
    place p = new_place();
    margent_problem *problem;
    SAVE(path_in(&p, "t.csv"), "wT", "count,a\n1,x\n2,ba");
    assert_ok(*state, read_path(*state, p.path, "windows-1258", &problem));
    assert_string_equal(problem->variables[0].states[1], "ba");
    margent_problem_free(problem);
    remove_place(&p);
}

static void a_folder_mixes_gzip_and_encodings(void **state)
{
    margent_context *ctx = *state;
    place p = new_place();
    SAVE(path_in(&p, "a.csv.gz"), "w", "v,n\n");
    SAVE(p.path, "a", "\xe9,1\n");
    SAVE(path_in(&p, "b.tsv"), "wT", "\xff\xfev\0\t\0n\0\n\0\xc9\0\t\0001\0");
    SAVE(path_in(&p, "c.CSV"), "wT", "\xef\xbb\xbfv,n\n\xc3\xa9,1\n");
    SAVE(path_in(&p, "~$c.csv"), "wT", "lock");
    SAVE(path_in(&p, "notes.txt"), "wT", "no table");
    margent_problem *problem;
    assert_ok(ctx, read_path(ctx, p.folder, "latin1", &problem));
    assert_tables(problem, "a(v: \u00e9) 1; b(v: \u00e9) 1; c(v: \u00e9) 1");
    margent_problem_free(problem);
    assert_path_refused(ctx, p.folder, "a.csv.gz, line 2: this is not UTF-8");
    assert_int_equal(truncate(path_in(&p, "a.csv.gz"), 15), 0);
    assert_path_refused(ctx, p.path, "cut short");
    remove_place(&p);
}

static char *repeated(const char *start, char c, size_t count, const char *end)
{
    char *text = malloc(strlen(start) + count + strlen(end) + 1);
    assert_non_null(text);
    stpcpy((char *)memset(stpcpy(text, start), c, count) + count, end);
    return text;
}

static void assert_repeat_refused(margent_context *ctx, char *text, const char *cause)
{
    assert_refuses(ctx, TEXTS("t", text), cause);
    free(text);
}

static void input_past_a_limit_is_refused_in_little_memory(void **state)
{
    margent_context *ctx = margent_context_new();
    (void)state;
    margent_context_set_memory_limit(ctx, 20 << 20);
    place p = new_place();
    char *blanks = repeated("", '\n', MG_FREE_INFLATION + 1, "");
    save(path_in(&p, "bomb.csv.gz"), "w", blanks, strlen(blanks));
    free(blanks);
    assert_path_refused(ctx, p.path, "expands more than");
    SAVE(path_in(&p, "huge.csv"), "wT", "a,n\n");
    assert_int_equal(truncate(p.path, (off_t)MG_MOST_FILE_BYTES + 1), 0);
    assert_path_refused(ctx, p.path, "larger than the limit");
    remove_place(&p);

    margent_context_set_memory_limit(ctx, 40 << 20); /* the text, and room for its fields */
    assert_repeat_refused(ctx, repeated("a,n\nx", ',', MG_MOST_LINE_BYTES + 1, "\n"),
                          "line 2: the line is longer");
    assert_repeat_refused(ctx, repeated("a,n\n", 'x', MG_MOST_LABEL_BYTES + 1, ",1\n"),
                          "line 2: a label is longer");
    assert_repeat_refused(ctx, repeated("{\"tables\":", '[', 100000, ""), "depth");
    char sparse[8000] = "a,b,c,d,count\n";
    for (int i = 0; i < 200; i++) snprintf(strchr(sparse, 0), 32, "%d,%d,%d,%d,1\n", i, i, i, i);
    assert_refuses(ctx, TEXTS("t", sparse), "number of cells");
    margent_context_free(ctx);
}

/* Quoted line ends and blank rows fall on every side of the places where the text is cut. */
static void a_large_text_is_parsed_in_pieces(void **state)
{
    margent_context *ctx = *state;
    enum { ROWS = 300000 };
    mg_text text = {.name = "t"};
    FILE *out = open_memstream(&text.data, &text.length);
    for (int r = 0; r < ROWS; r++) fprintf(out, "%d,\"a\"\"\n,b\",\r\n%s", r, r % 3 ? "" : "\n");
    assert_int_equal(fclose(out), 0);
    mg_pool pool = {0};
    mg_csv csv;
    assert_ok(ctx, mg_csv_parse(ctx, &text, ',', &(mg_store){.pool = &pool}, &csv));
    assert_int_equal(csv.row_count, ROWS);
    for (int r = 0; r < ROWS; r++) {
        assert_int_equal(csv.rows[r].count, 3);
        assert_int_equal(strtol(csv.rows[r].fields[0], NULL, 10), r);
        assert_string_equal(csv.rows[r].fields[1], "a\"\n,b");
        assert_int_equal(csv.rows[r].line, 1 + 2 * r + (r + 2) / 3);
        assert_int_equal(csv.rows[r].after_gap, r % 3 == 1);
    }
    strstr(text.data, "\n299997,")[2] = '"';
    assert_int_equal(mg_csv_parse(ctx, &text, ',', &(mg_store){.pool = &pool}, &csv),
                     MARGENT_ERROR_INPUT);
    assert_non_null(strstr(margent_context_message(ctx), "line 699994:"));
    mg_pool_free(&pool);
    free(text.data);
}

static void numbers_are_rounded_as_strtod_does(void **state)
{
    (void)state;
    mg_random random = mg_random_new(1, 0);
    for (int i = 0; i < 300000; i++) {
        /* Every other one is near the midpoint of two doubles, where rounding twice goes wrong. */
        double x = ldexp(mg_random_uniform(&random), i % 160 - 80), got;
        char text[64];
        snprintf(text, sizeof text, "%.*Lg", 15 + i % 7,
                 i % 2 ? x : ((long double)x + nextafter(x, INFINITY)) / 2);
        assert_true(mg_parse_number(text, '.', &got));
        assert_close(got, strtod(text, NULL), 0);
    }
}

static void awkward_labels_come_back_from_our_own_files(void **state)
{
    static const char *const labels[] = {"=1+1",  "'=1+1", "../x",      "<script>", "-1",   "+65",
                                         "@a",    "-x",    "Total",     "all",      "a,b",  "a;b|c",
                                         "\"q\"", "NA",    "007",       "x\ny",     "a\\b", "50%2F",
                                         "count", "#",     "Source: x", "p",        "'",    "n"};
    enum { COUNT = sizeof labels / sizeof *labels };
    margent_context *ctx = *state;
    double values[COUNT];
    for (int i = 0; i < COUNT; i++) values[i] = i + 0.125;
    for (int i = 0; i < COUNT; i++) {
        margent_table table = {labels[i], 1,      &labels[i], (int[]){COUNT},
                               labels,    values, NULL,       MARGENT_COUNT};
        margent_input *input;
        margent_problem *given, *again;
        assert_ok(ctx, margent_input_new(ctx, &input));
        assert_ok(ctx, margent_input_add_table(ctx, input, &table));
        assert_ok(ctx, margent_input_read(ctx, input, &given));
        margent_input_free(input);
        char *shown = show_tables(given), *json;
        place p = new_place();
        assert_ok(ctx, margent_problem_write(ctx, given, path_in(&p, "out")));
        assert_ok(ctx, read_path(ctx, p.path, NULL, &again));
        assert_tables(again, shown);
        assert_ok(ctx, margent_problem_json(ctx, given, &json));
        assert_reads(ctx, TEXTS("p.json", json), shown);
        remove_place(&p);
        margent_text_free(json);
        free(shown);
        margent_problem_free(given);
        margent_problem_free(again);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_letter_that_iconv_holds_back_is_kept),
        cmocka_unit_test(a_folder_mixes_gzip_and_encodings),
        cmocka_unit_test(input_past_a_limit_is_refused_in_little_memory),
        cmocka_unit_test(a_large_text_is_parsed_in_pieces),
        cmocka_unit_test(numbers_are_rounded_as_strtod_does),
        cmocka_unit_test(awkward_labels_come_back_from_our_own_files),
    };
    return run_tests_with_context(tests);
}
