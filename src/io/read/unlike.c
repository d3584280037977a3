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
    bool are_columns; /* of a cross-tab that does not say what they are states of */
    tally *tallies;
    bool *odd;
} states;

static void add(tally *sum, tally t)
{
    if (!t.figures) return;
    *sum = (tally){sum->figures + t.figures, sum->wholes + t.wholes, sum->fractions + t.fractions,
                   sum->figures ? fmin(sum->least, t.least) : t.least, fmax(sum->most, t.most)};
}

static bool is_whole(double size)
{
    return fabs(size - rint(size)) <= 1e-12 * size;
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

/* With a number, as in "under 5%", a label is a band. "Average" and "Percent of income" may be
 * answers too, so such words need a figure that is not whole. */
static const char *find_by_label(states *s)
{
    int count;
    for (int i = 0; i < s->axis->count; i++) {
        const char *label = s->axis->labels[i];
        tally own = s->tallies[i];
        bool sign = strchr(label, '%') || mg_is_one_of(label, "percent|per cent|percentage|pct|");
        s->odd[i] = own.least <= LARGE &&
                    ((sign && !strpbrk(label, "0123456789")) ||
                     (own.wholes < own.figures &&
                      mg_has_word(label, "percent|percentage|pct|average|mean|median|")));
    }
    tally rest = pool(s, false, &count);
    bool mixed = pool(s, true, &count).figures && rest.figures > 1 && rest.wholes == rest.figures;
    return mixed ? "percentages or averages among counts" : NULL;
}

/* A figure with one decimal is whole once in ten times. Offices also give only their small figures
 * a decimal, so among rows the counts must be one state, and the others no larger than shares. */
static const char *find_fractions(states *s)
{
    int with, without;
    for (int i = 0; i < s->axis->count; i++) s->odd[i] = s->tallies[i].fractions > 0;
    tally odd = pool(s, true, &with), rest = pool(s, false, &without);
    if (odd.fractions < fmax(SEVERAL, 2 * odd.wholes) || rest.most < LARGE) return NULL;
    double bits = rest.wholes * log2(10) - fmin(with, without) * log2(with + without);
    bool of_units = without == 1 && odd.most <= LARGE;
    return bits >= SURE && (s->are_columns || of_units) ? "fractions among whole numbers" : NULL;
}

/* A year or a code after the figures. Small or round counts are often equal by chance or design. */
static const char *find_constant(states *s)
{
    int last = s->axis->count - 1, count;
    for (int i = 0; i <= last; i++) s->odd[i] = i == last;
    tally own = s->tallies[last];
    if (!s->are_columns || own.figures < SEVERAL || own.least < own.most || own.most < 10 ||
        is_whole(own.most / 5))
        return NULL;
    for (int i = 0; i < last; i++) {
        tally other = s->tallies[i];
        if (other.figures > own.figures || (other.figures > 1 && other.least == other.most))
            return NULL;
    }
    return pool(s, false, &count).most >= LARGE ? "the same figure in every row" : NULL;
}

margent_error mg_check_alike(margent_context *ctx, mg_draft *draft, const mg_plain *table, int axis,
                             const mg_role *roles)
{
    states s = {.axis = table->axes[axis]};
    s.are_columns = axis == table->arity - 1 && s.axis->across && !s.axis->name;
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
        add(&s.tallies[state], (tally){1, is_whole(size), !is_whole(2 * size), size, size});
    }
    const char *sign = find_by_label(&s);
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
