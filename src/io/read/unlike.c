#include "io/read/unlike.h"

#include <math.h>

#include "io/read/column.h"
#include "io/read/words.h"

enum {
    SEVERAL = 3, /* figures that make a pattern */
    LARGE = 100, /* no share is larger */
    SURE = 8     /* bits of evidence */
};

/* Of a state's figures but for zeros. Halves are neither whole nor fractions, since figures with
 * halves are too often whole by chance. */
typedef struct tally {
    double figures, wholes, fractions, least, most;
} tally;

typedef struct states {
    const mg_axis *axis;
    tally *tallies;
    bool *odd;
} states;

static void add(tally *sum, tally t)
{
    if (!t.figures) return;
    *sum = (tally){sum->figures + t.figures, sum->wholes + t.wholes, sum->fractions + t.fractions,
                   sum->figures ? fmin(sum->least, t.least) : t.least, fmax(sum->most, t.most)};
}

/* The odd states, or the others, taken together. */
static tally pool(const states *s, bool odd, int *count)
{
    tally sum = {0};
    *count = 0;
    for (int i = 0; i < s->axis->count; i++) {
        if (s->odd[i] != odd || !s->tallies[i].figures) continue;
        add(&sum, s->tallies[i]);
        ++*count;
    }
    return sum;
}

/* With a number, as in "under 5%", it is a band. */
static const char *find_percentages(states *s)
{
    int count;
    for (int i = 0; i < s->axis->count; i++) {
        const char *label = s->axis->labels[i];
        s->odd[i] = (strchr(label, '%') || mg_has_word(label, "percent|percentage|pct|")) &&
                    !strpbrk(label, "0123456789");
    }
    tally odd = pool(s, true, &count);
    bool mixed = odd.figures && odd.least <= LARGE && pool(s, false, &count).most > LARGE;
    return mixed ? "percentages among counts" : NULL;
}

/* A figure with one decimal is whole once in ten times. */
static const char *find_fractions(states *s)
{
    int with, without;
    for (int i = 0; i < s->axis->count; i++) s->odd[i] = s->tallies[i].fractions > 0;
    tally odd = pool(s, true, &with), rest = pool(s, false, &without);
    if (!with || rest.most < LARGE) return NULL;
    double bits = rest.wholes * log2(10) - fmin(with, without) * log2(with + without);
    bool throughout = odd.fractions >= SEVERAL && odd.fractions >= 2 * odd.wholes;
    bool small = odd.most <= LARGE && odd.most < rest.least;
    return bits >= SURE && (throughout || small) ? "fractions among whole numbers" : NULL;
}

/* A year or a code after the figures. Counts near n differ by about its root, so small and round
 * ones are often equal by chance. */
static const char *find_constant(states *s)
{
    int last = s->axis->count - 1, count;
    for (int i = 0; i <= last; i++) s->odd[i] = i == last;
    tally own = s->tallies[last];
    if (s->axis->name || own.figures < SEVERAL || own.least < own.most) return NULL;
    for (int i = 0; i < last; i++) {
        tally other = s->tallies[i];
        if (other.figures > own.figures || (other.figures > 1 && other.least == other.most))
            return NULL;
    }
    double step = fmod(own.most, 5) == 0 ? 5 : 1;
    double bits = (own.figures - 1) * log2(3 * sqrt(own.most) / step);
    return bits >= SURE && pool(s, false, &count).most >= LARGE ? "the same figure in every row"
                                                                : NULL;
}

margent_error mg_check_alike(margent_context *ctx, mg_draft *draft, const mg_plain *table, int axis,
                             const mg_role *roles)
{
    states s = {.axis = table->axes[axis]};
    bool both_named = table->arity == 2 && s.axis->across && s.axis->name && s.axis->across->name;
    if (!table->is_foreign || both_named || table->unit != MG_UNIT_COUNT || s.axis->count < 2 ||
        table->origin->role != MARGENT_TABLES || draft->settings->totals != MG_TOTALS_AUTO ||
        draft->settings->layout != MG_LAYOUT_AUTO)
        return MARGENT_OK;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, s.tallies, (size_t)s.axis->count));
    MG_TRY(MG_TAKE(ctx, &draft->scratch, s.odd, (size_t)s.axis->count));
    for (size_t r = 0; r < table->count; r++) {
        int state = table->labels[r * (size_t)table->arity + (size_t)axis];
        double size = fabs(table->values[r]);
        if (state == MG_TOTAL || (roles && roles[state].kind) || !(size > 0)) continue;
        add(&s.tallies[state],
            (tally){1, size == floor(size), 2 * size != floor(2 * size), size, size});
    }
    const char *sign = find_percentages(&s);
    if (!sign) sign = find_fractions(&s);
    if (!sign) sign = find_constant(&s);
    if (!sign) return MARGENT_OK;
    mg_phrase odd = {0};
    for (int i = 0; i < s.axis->count; i++) {
        const char *label = s.axis->labels[i], *quote = strchr(label, ',') ? "\"" : "";
        if (s.odd[i]) mg_phrase_add(&odd, "%s%s%s%s", odd.length ? "," : "", quote, label, quote);
    }
    return mg_fail_at(ctx, table->origin->path, 0,
                      "some rows or columns may count nobody, since they have %s; leave them out "
                      "with `ignore=%s`, or count them with `totals=margins`",
                      sign, odd.text);
}
