/* Each client's spelling of the settings that a text marks. */
#include <string.h>

#include "base/spelling.h"
#include "common/testing.h"

static void each_client_has_its_own_terms(void **state)
{
    static const char marked[] = "`time-limit=` `total=100` `by=007` `value=it's \"n\"` "
                                 "`repair=true` `fit()` `iconv -l` `a=";
    static const char *const wanted[] = {
        [MARGENT_SPELL_FLAGS] = "--time-limit --total 100 --by '007' --value 'it'\\''s \"n\"' "
                                "--repair `margent fit` `iconv -l` `a=",
        [MARGENT_SPELL_PYTHON] = "`time_limit` total=100 by=\"007\" value=\"it's \\\"n\\\"\" "
                                 "repair=True fit() `iconv -l` `a=",
        [MARGENT_SPELL_R] = "`time_limit` total = 100 by = \"007\" value = \"it's \\\"n\\\"\" "
                            "repair = TRUE fit() `iconv -l` `a="};
    margent_context *ctx = margent_context_new();
    (void)state;
    for (margent_spelling s = MARGENT_SPELL_FLAGS; s <= MARGENT_SPELL_R; s++) {
        char cut[4];
        margent_context_set_spelling(ctx, s);
        mg_set_message(ctx, "%s", marked);
        assert_string_equal(margent_context_message(ctx), wanted[s]);
        assert_int_equal(mg_spell(ctx->spelling, marked, cut, sizeof cut), strlen(wanted[s]));
        assert_int_equal(strlen(cut), sizeof cut - 1);
    }
    margent_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_client_has_its_own_terms)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
