/* What offices put around a table, and what must not be taken for it. */
#include "common/reading.h"
#include "common/testing.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CLEAN "t(age: young old, sex: f m) 12 30 41 57"
#define HEAD "age\\sex,f,m\n"
#define BODY "young,12,30\nold,41,57\n"

static void dressed_forms_give_the_clean_table(void **state)
{
    static const char *const files[] = {
        "Survey,Census,\nYear,2030,\n\n" HEAD BODY,
        HEAD ",Persons,\n" BODY,
        "ID,B01,B02\n" HEAD BODY,
        HEAD BODY "---\nQuery: all\n",
        HEAD ",no.,no.\n" BODY,
        HEAD ",-,-\n" BODY,
        HEAD BODY "_____\nAmt 2030\n",
        HEAD BODY "Champ : France,,\nLecture : rien,,\n",
        HEAD BODY "\nSpecial value,,\n:,not available,\n",
        HEAD BODY "\nFootnotes:\n1,A note,\n2,Another,\n",
        HEAD "young,12 p,30(E)\nold,41,57*\n",
        HEAD "young,12 [note 1],30\u00b9\nold,41,57E\n",
        "sex,f,m,\nage,\nyoung,12,30,\nold,41,57,\n",
        "Count,,,\n,,sex,\n,,f,m\nage,young,12,30\n,old,41,57\n",
        "age,sex,count\nyoung,f,12\n,m,30\nold,f,41\n,m,57\n",
        "age\\sex,f,,m,\n,Number,%,Number,%\nyoung,12,22.6,30,34.5\nold,41,77.4,57,65.5\n",
    };
    for (size_t i = 0; i < COUNT(files); i++) assert_reads(*state, TEXTS("t.csv", files[i]), CLEAN);
    assert_reads(
        *state, TEXTS("t.tsv", "age,sex\tn\nyoung,f\t12 p\nyoung,m\t30\nold,f\t41 ep\nold,m\t57\n"),
        CLEAN);
}

static void headers_and_marks_keep_their_meaning(void **state)
{
    static const char *const cases[][2] = {
        {"Survey,Census\nYear,2030\n\na,Anzahl\nx,1\ny,4\n", "t(a: x y) 1 4"},
        {"Title,People\nUnits,Persons\na,Anzahl\nx,1\ny,4\n", "t(a: x y) 1 4"},
        {"Filters:\nSum,Records\n\na,\nx,1,\ny,4,\n", "t(a: x y) 1 4"},
        {",p,p\nb,u,v\na,,\nx,.25,.75\n", "t(a: x, b: u v) p 0.25 0.75"},
        {"b,,u,u,v\nc,,0,1,0\na,z,,,\n1,1,1,2,7\n2,1,5,2,4\n",
         "t(a: 1 2, b: u v, c: 0 1) 1 2 7 0 5 2 4 0"},
        {",u,,v,\na,f,m,f,m\nx,1,2,4,9\n", "t(a: x, t: u v, t_2: f m) 1 2 4 9"},
        {"a,b,Anzahl\nf,0,5\n,1,6\nm,0,7\n,1,9\n", "t(a: f m, b: 0 1) 5 6 7 9"},
        {"a,b,Anzahl\nx,5,1\nx,5 b,3\ny,5,4\ny,5 b,9\n", "t(a: x y, b: 5 5 b) 1 3 4 9"},
        {"a,p\nx,.25\nIn a hostel or the like etc.,\n",
         "t(a: x In a hostel or the like etc.) p 0.25 ?"},
        {"a,Wert\n,%\nx,40\ny,60\n", "t(a: x y) % 40 60"},
        {"a,p\nx,0.25\ny,: c\nz,(D)\nu,-\n", "t(a: x y z u) p 0.25 ? ? ?"},
        {"s,class,n\nx,5 b,1\nx,5 c,3\n", "t(s: x, class: 5 b 5 c) 1 3"},
        {",f,m\nx,,\ny,1%,2%\nz,5%,9%\n", "t(t: x y z, t_column: f m) % ? ? 1 2 5 9"},
        {"Place,North,,,\nsex,f,,m,\na,2020,2021,2020,2021\n,Persons,,,\nx,1,2,4,9\n",
         "t(a: x, sex: f m, t: 2020 2021) 1 2 4 9"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_reads(*state, TEXTS("t.csv", cases[i][0]), cases[i][1]);
}

static void doubtful_forms_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {"a,b,n\nx,u,1\nx,v,2\n,u,4\n,v,9\n", "is empty"},
        {"a,n\nx,1\ny,2 k\nz,5\n", "\"2 k\""},
        {"a,n\nx,1\ny,(2)\nz,5\n", "\"(2)\""},
        {"a,f,m\n,Persons,Years\n" BODY, "different units"},
        {HEAD ",Persons,\n" BODY ",Years,\nMedian,40,42\n", "\"Median\""},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refuses(*state, TEXTS("t.csv", cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dressed_forms_give_the_clean_table),
        cmocka_unit_test(headers_and_marks_keep_their_meaning),
        cmocka_unit_test(doubtful_forms_are_refused),
    };
    return run_tests_with_context(tests);
}
