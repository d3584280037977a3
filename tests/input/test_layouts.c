/* One table as programs and people save it, and files that must be refused. */
#include "common/reading.h"
#include "common/testing.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CLEAN "t(age: young old, sex: f m) 1200 30 40 100000"
#define MARGINS                                                                                    \
    "; t_by_age(age: young old) 1230 100040; t_by_sex(sex: f m) 1240 100030; t_total() 101270"

static void saved_forms_give_the_clean_table(void **state)
{
    static const char *const files[] = {
        "age,sex,count\nyoung,f,1200\nyoung,m,30\nold,f,40\nold,m,100000",
        "\xef\xbb\xbf\"age\",sex,n\r\nyoung,f,1200\r\nyoung,m,30\r\nold,f,40\r\nold,m,1e+05\r\n",
        "age,sex,Freq\ryoung,f,1200\ryoung,m,30\rold,f,40\rold,m,100000\r",
        "age,sex,count\r\r\nyoung,f,1200\r\r\nyoung,m,30\r\r\nold,f,40\r\r\nold,m,100000\r\r\n",
        " age , sex ,COUNT\n young,f,1200\nYOUNG ,m,30\n\nold,F,40\nOld,M\xc2\xa0,100000\n,,\n",
        "age,sex,count\nyoung,f,\"1,200\"\nyoung,m,30\nold,f,40\nold,m,\"100,000\"\n",
        "age;sex;count\nyoung;f;1.200,0\nyoung;m;30,00\nold;f;40\nold;m;100.000\n",
        "age;sex;count\nyoung;f;1 200\nyoung;m;30\nold;f;40\nold;m;100'000\n",
        "sep=|\nage|sex|count\nyoung|f|1200\nyoung|m|30\nold|f|40\nold|m|100000\n",
        "age\tsex\tpeople\nyoung\tf\t1200.0\nyoung\tm\t30\nold\tf\t40\nold\tm\t100000\n",
        "count,age,sex\n1200,young,f\n30,young,m\n40,old,f\n100000,old,m\n",
        "age,sex,n,percent\nyoung,f,1200,1.2%\nyoung,m,30,0%\nold,f,40,0%\nold,m,100000,98.7%\n",
        "age,sex,count,,\nyoung,f,1200,,\nyoung,m,30\nold,f,40,,\nold,m,100000,,\n",
        "# age,sex,count\nyoung,f,1200\nyoung,m,30\nold,f,40\nold,m,100000\n",
        /* R's write.csv() after sorting, and its write.table() */
        /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma): long files take two lines */
        "\"\",\"age\",\"sex\",\"Freq\"\n\"3\",\"young\",\"f\",1200\n\"1\",\"young\",\"m\",30\n"
        "\"4\",\"old\",\"f\",40\n\"2\",\"old\",\"m\",1e+05\n",
        "\"age\" \"sex\" \"Freq\"\n\"1\" \"young\" \"f\" 1200\n\"2\" \"young\" \"m\" 30\n"
        "\"3\" \"old\" \"f\" 40\n\"4\" \"old\" \"m\" 1e+05\n",
        /* pandas: size(), saved twice with its index, and pivot_table() */
        "age,sex,0\nyoung,f,1200\nyoung,m,30\nold,f,40\nold,m,100000\n",
        ",Unnamed: 0,age,sex,0\n0,0,young,f,1200\n1,1,young,m,30\n2,2,old,f,40\n3,3,old,m,100000\n",
        ",count,count\nsex,f,m\nage,,\nyoung,1200,30\nold,40,100000\n",
        /* spreadsheets and statistics offices */
        "age\\sex,f,m\nyoung,1200,30\nold,40,100000\n",
        ",,,\n,Table 1,,\n,,sex,\n,age,f,m\n,young,1200,30\n,old,40,100000\n",
        "Table 1, by age, 2021\nage,sex,count\nyoung,f,1200\nyoung,m,30\nold,f,40\nold,m,100000\n",
        "People\n\"Units :\",Persons\n\"Date :\",2011\n\nage \\ sex,f,m\n\nyoung,1200,30\n"
        "old,40,100000\n\nSome records have been swapped between areas.\nCrown copyright\n",
        "Table 1; by age, sex\nage\\sex;f;m\nyoung;1200;30\nold;40;100000\nSource: a, b;;\n",
    };
    for (size_t i = 0; i < COUNT(files); i++) assert_reads(*state, TEXTS("t.csv", files[i]), CLEAN);
}

static void totals_are_further_margins(void **state)
{
    assert_reads(
        *state,
        TEXTS("t.csv",
              "Sum of n,sex,,\nage,f,m,Grand "
              "Total\nyoung,1200,30,1230\nold,40,100000,100040\nGrand Total,1240,100030,101270\n"),
        CLEAN MARGINS);
    assert_reads(*state,
                 TEXTS("t.csv",
                       "age,sex,n\nyoung,f,1200\nyoung,m,30\nyoung,Sum,1230\nold,f,40\nold,m,"
                       "100000\nold,Sum,100040\nAll,f,1240\nAll,m,100030\nAll,,101270\n"),
                 CLEAN MARGINS);
    assert_reads(*state, TEXTS("t.csv", "a,n\nx,<5\ny,7\nTotal,10\n"),
                 "t(a: x y) ? 7; t_total() 10");
    assert_reads(*state, TEXTS("t.csv", "a,n\nx,3\ny,7\nTotal,\n"), "t(a: x y) 3 7");
    assert_reads(*state, TEXTS("t.csv", "a,b,n\nx,Total,3\ny,Total,7\n"), "t(a: x y) 3 7");
    assert_reads(*state, TEXTS("t.csv", "a,b,n\nx,u,3\ny,u,7\nx,Total,3\n"),
                 "t(a: x y, b: u) 3 7; t_by_a(a: x y) 3 ?");
}

static void axes_take_names_from_other_files(void **state)
{
    const char *crosstab = "\"\",\"f\",\"m\"\n\"young\",1,2\n\"old\",3,4\n";
    assert_reads(*state, TEXTS("t.csv", crosstab, "u.csv", "age,sex,n\nOld,M,9\nyoung,f,1\n"),
                 "t(age: young old, sex: f m) 1 2 3 4; u(age: young old, sex: f m) 1 0 0 9");
    assert_reads(*state, TEXTS("dir/t.csv.gz", crosstab), "t(t: young old, t_column: f m) 1 2 3 4");
    assert_refuses(*state, TEXTS("t.csv", crosstab, "u.csv", "sex,spouse,n\nf,m,5\nm,f,5\n"),
                   "both sex and spouse");
}

static void labels_may_be_numbers(void **state)
{
    static const char *const cases[][2] = {
        {"zone,n\n007,1\n7,2\n", "t(zone: 007 7) 1 2"},
        {"a,b,v\n0,0,5\n0,1,6\n1,0,7\n1,1,8\n", "t(a: 0 1, b: 0 1) 5 6 7 8"},
        {",a,b,v\n0,0,0,5\n1,0,1,6\n2,1,0,7\n3,1,1,8\n", "t(a: 0 1, b: 0 1) 5 6 7 8"},
        {"a,b,count\n0,0,5\n1,1,8\n", "t(a: 0 1, b: 0 1) 5 0 0 8"},
        {"\"\",\"0\",\"1\"\n\"0\",5,6\n\"1\",7,8\n", "t(t: 0 1, t_column: 0 1) 5 6 7 8"},
        {",a,0,1\n0,4,5,6\n1,6,7,8\n", "t(a: 4 6, t: 0 1) 5 6 7 8"},
        {"a,b,own,rent\n1,1,5,6\n1,2,7,8\n2,1,9,9\n2,2,3,4\n",
         "t(a: 1 2, b: 1 2, t: own rent) 5 6 7 8 9 9 3 4"},
        {"a,p,count\nx,0,1\nx,1,2\n", "t(a: x, p: 0 1) 1 2"},
        {"b,u,u,v,v\nc,0,1,0,1\na,,,,\nx,1,2,3,4\n", "t(a: x, b: u v, c: 0 1) 1 2 3 4"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_reads(*state, TEXTS("t.csv", cases[i][0]), cases[i][1]);
}

static void units_and_unknown_cells(void **state)
{
    assert_reads(*state, TEXTS("t.csv", "a,Share\nx,0.25\nc,\nz,NA\nu,..\nv,x\nw,-\n"),
                 "t(a: x c z u v w) p 0.25 ? ? ? ? ?");
    assert_reads(*state, TEXTS("t.csv", "a,b,p\nx,u,.5\ny,v,.5\n"),
                 "t(a: x y, b: u v) p 0.5 ? ? 0.5");
    assert_reads(*state, TEXTS("t.csv", "a;value\nx;12,500 %\ny;87,500 %\n"),
                 "t(a: x y) % 12.5 87.5");
    assert_reads(*state, TEXTS("t.csv", "a,b,p\nx,n,\ny,p,\nz,n,0.5\n"),
                 "t(a: x y z, b: n p) p ? ? ? ? 0.5 ?");
    assert_reads(*state, TEXTS("t.csv", "a,n\nx,-3.5\ny,9\n\nz,\n", "--total", "9"),
                 "t(a: x y z) -3.5 9 ?");
}

static void stacked_tables_are_split(void **state)
{
    const char *both = "age(age: 1 2) 3 7; sex(sex: f m) 4 6";
    assert_reads(*state,
                 TEXTS("t.csv", "variable,level,census\nage,1,3\nsex,f,4\nage,2,7\nsex,m,6\n"),
                 both);
    assert_reads(*state, TEXTS("t.csv", "Variable,Category,n\nage,1,3\n,2,7\nsex,f,4\n,m,6\n"),
                 both);
    assert_reads(
        *state,
        TEXTS("t.csv", "q,a,n\nage,1,3\nage,2,7\nsex,f,4\nsex,m,6\n", "--layout", "stacked"), both);
    assert_reads(*state, TEXTS("t.csv", "variable,level,n\nage,1,3\nTotal,,3\n"),
                 "age(age: 1) 3; total() 3");
    assert_reads(*state, TEXTS("t.csv", "variable,level\\zone,A,B\nage,1,3,4\nsex,f,3,4\n"),
                 "age_zone(age: 1, zone: A B) 3 4; sex_zone(sex: f, zone: A B) 3 4");
}

static void two_readings_name_the_option_that_settles_them(void **state)
{
    static const char *const cases[][4] = {
        {"a;n\nx;1.234\n", "--decimal", ",", "t(a: x) 1234"},
        {"a\tn\nx\t1,234\n", "--decimal", ",", "t(a: x) 1.234"},
        {"a,b;n\nx,y;1\n", "--separator", ";", "t(a,b: x,y) 1"},
        {"q,Y,N\na,1,2\nb,3,4\n", "--layout", "crosstab", "t(q: a b, t: Y N) 1 2 3 4"},
        {"z,wave,v\na,7,1\nb,7,2\nc,7,3\n", "--layout", "plain", "t(z: a b c, wave: 7) 1 2 3"},
        {"a,count,err\nx,1,2\ny,3,2\n", "--layout", "plain", "t(a: x y, err: 2) 1 3"},
        {"a,n\nnone,5\nsome,9\nall,3\n", "--totals", "states", "t(a: none some all) 5 9 3"},
        {"a,10\nx,20\n", "--layout", "plain", "t(a: x) 20"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_refuses(*state, TEXTS("t.csv", cases[i][0]), cases[i][1]);
        assert_reads(*state, TEXTS("t.csv", cases[i][0], cases[i][1], cases[i][2]), cases[i][3]);
    }
}

static void errors_give_file_line_and_cause(void **state)
{
    static const char *const cases[][2] = {
        {"", "t.csv: the file is empty"},
        {"a,n\n", "t.csv, line 1: there is no row"},
        {"a,n\nx,1\ny,2\nX,3\n", "t.csv, line 4: the cell a = x is given twice, first on line 2"},
        {"a,n\r\n\"x\r\ny\",1\r\n\r\nz,ten\r\n", "t.csv, line 5: \"ten\""},
        {"a,b,n\nx,u,1\ny,2\n", "t.csv, line 3: there are 2 fields"},
        {"a,n\nx,1\ny\n", "t.csv, line 3: there is 1 field"},
        {"a,n\nx,1,000\ny,2,000\n", "line 2: there are 3 fields"},
        {"a,n\nx,1\n\"y,2\n", "line 3: a quotation mark"},
        {"a,b,n\nx,u,1\n,v,2\n", "line 3: the label for a is empty"},
        {"a,A,n\nx,u,1\n", "two columns or axes are called A"},
        {"a,n\nx,1\n\nb,n\nu,1\n", "line 4: \"n\" in the column \"n\" is not a number; if another"},
        {"a,u,v,w\nx,1,2,3\ny,4,5O,6\n", "line 3: \"5O\""},
        {"a,u,v,w\nx,1,2,3\ny,4,5,6\nx,7,8,9\n", "has a row twice"},
        {"a,b\nx,u\ny,v\n", "margent tabulate"},
        {"x,u,0\nx,v,2\n", "header seems to be missing"},
        {"a;n\nx;1,5\ny;2.5\n", "line 2: 1,5 has a decimal comma"},
        {"a,n\nx,5%\ny,5\n", "line 3: 5 has no percent sign"},
        {"a,n\nx,1e999\n", "line 2: 1e999 is beyond"},
        {"a,n\nx,inf\n", "line 2"},
        {"a,n,sigma\nx,1,-1\n", "line 2: sigma is -1"},
        {"a,n\nx,1\nZ\xfcrich,2\n", "line 3: this is not UTF-8 text; name the file's encoding"},
        {"PK\3\4", "workbook"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refuses(*state, TEXTS("t.csv", cases[i][0]), cases[i][1]);
}

static void labels_match_across_case_and_unicode_form(void **state)
{
    margent_context *ctx = *state;
    margent_problem *problem;
    assert_ok(ctx, read_texts(ctx,
                              TEXTS("t.csv", "Ort,n\nZ\u00fcrich,1\nBern,2\n", "u.csv",
                                    "ORT,n\nZU\u0308RICH,1\nBren,2\n"),
                              &problem));
    assert_tables(problem,
                  "t(Ort: Z\u00fcrich Bern Bren) 1 2 0; u(Ort: Z\u00fcrich Bern Bren) 1 0 2");
    assert_notes(problem, "t.csv has no Ort \"Bren\" (in u.csv)");
    assert_notes(problem, "t.csv: counts by Ort.");
    margent_problem_free(problem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_forms_give_the_clean_table),
        cmocka_unit_test(totals_are_further_margins),
        cmocka_unit_test(axes_take_names_from_other_files),
        cmocka_unit_test(labels_may_be_numbers),
        cmocka_unit_test(units_and_unknown_cells),
        cmocka_unit_test(stacked_tables_are_split),
        cmocka_unit_test(two_readings_name_the_option_that_settles_them),
        cmocka_unit_test(errors_give_file_line_and_cause),
        cmocka_unit_test(labels_match_across_case_and_unicode_form),
    };
    return run_tests_with_context(tests);
}
