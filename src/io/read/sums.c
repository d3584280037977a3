/* A line holds the figures of all states of the axis, with the other labels fixed. A reading says
 * which figures of a line add up to which. Its evidence is in bits: chance would do as well once in
 * 2^bits tables. The reading with the most evidence is taken, refused or dismissed. */
#include "io/read/sums.h"

#include <math.h>

#include "base/stop.h"
#include "io/read/column.h"
#include "io/read/words.h"

enum {
    MOST_LINES = 256,
    SURE = 11,           /* bits that settle it, given two equalities */
    THIN = 6,            /* bits of two equalities that cannot be dismissed, ... */
    THIN_ALONE = 8,      /* ... and of one */
    THIN_FOREIGN = 5,    /* ... and of a total at either end of a foreign table, */
    THIN_THROUGHOUT = 3, /* ... or of one there that fits three lines or more */
    STATED = 1000,       /* the worth of the user's word */
    PIVOTS = 4           /* lines in which to look for a subtotal's parts */
};

typedef struct figure {
    double sum;
    int unknown, given;
} figure;

typedef struct evidence {
    double bits;
    int equalities; /* 0 if the figures do not fit */
    bool exact;
} evidence;

typedef struct reading {
    mg_role *roles;
    evidence evidence;
    int blocks, witness; /* a state to name in a refusal */
} reading;

typedef struct grid {
    const mg_plain *table;
    const mg_axis *axis;
    int states, lines;
    figure *figures; /* states + 1 rows of lines + 1: the last row is Total, the last line a sum */
    bool has_total, may_split, told; /* the user says that it holds several tables */
    bool
        tidy; /* made for margent, and no label suggests a sum: only a whole, sure reading counts */
    double digit, step; /* of the last digit, and of which all figures are multiples */
    mg_sound *sounds;
    int *roots, root_count; /* the states that no subtotal covers, in the order met */
    figure *running;        /* row i sums the first i roots */
} grid;

static figure *row_of(const grid *g, figure *rows, int row)
{
    return rows + (size_t)row * (size_t)(g->lines + 1);
}

static double size_of(const grid *g, int state)
{
    return row_of(g, g->figures, state)[g->lines].sum;
}

/* How well the roots from `first` up to `end` add up to `whole`. A few lines may be misprinted. */
static evidence weigh(const grid *g, const figure *whole, int first, int end, mg_sound sound)
{
    const figure *from = row_of(g, g->running, first), *to = row_of(g, g->running, end);
    const figure *second = row_of(g, g->running, first + 1);
    double noise = fmax(MG_PERTURBATION * g->digit, g->step) * sqrt(end - first + 1);
    double sizes[MOST_LINES], widest = 0, missed = 0, all = 0, share = NAN;
    int fits = 0, misfits = 0, telling = 0, open = 0;
    for (int k = 0; k < g->lines; k++) {
        double size = whole[k].sum, miss = size - (to[k].sum - from[k].sum);
        if (!whole[k].given) continue;
        if (whole[k].unknown || to[k].unknown > from[k].unknown) {
            open++;
            misfits += !whole[k].unknown && miss < -noise;
            continue;
        }
        miss = fabs(miss) <= 1e-12 * to[k].sum ? 0 : fabs(miss);
        missed += miss;
        all += size;
        misfits += miss > noise;
        if (miss > noise || size <= 0) continue;
        fits++;
        widest = fmax(widest, miss);
        /* A line in proportion to the first only repeats it. */
        double part = second[k].sum - from[k].sum;
        if (end - first > 1 && fabs(part - share * size) <= g->digit) continue;
        if (!telling || size > sizes[0]) share = part / size;
        sizes[telling++] = size;
    }
    evidence e = {.exact = !missed && !open};
    if (fits && 3 * misfits <= fits) {
        for (int k = 0; k < telling; k++) {
            double spread = widest ? fmin(sizes[k] / 2, 4 * sqrt(sizes[k] * g->step)) : sizes[k];
            e.bits += fmax(0, log2(spread / (2 * widest + g->step)));
        }
        e.bits -= misfits * (2 + log2(fits));
        e.equalities = telling;
    }
    double drift = sound >= MG_SAYS_TOTAL ? MG_MOST_DRIFT : MG_LIKELY_DRIFT;
    if (sound > MG_SILENT && all > 0 && missed <= drift * all) {
        e.bits = fmax(e.bits, 0) + (sound == MG_IS_TOTAL ? STATED : SURE);
        e.equalities += 2;
    }
    return e;
}

static void push_root(grid *g, int state)
{
    const figure *own = row_of(g, g->figures, state);
    const figure *before = row_of(g, g->running, g->root_count);
    figure *after = row_of(g, g->running, g->root_count + 1);
    for (int k = 0; k <= g->lines; k++)
        after[k] = (figure){before[k].sum + own[k].sum, before[k].unknown + own[k].unknown, 1};
    g->roots[g->root_count++] = state;
}

/* The number of roots whose sum in a line is nearest to `sum`; of several, the least. The search
 * gallops from `near`, so its cost does not grow with the table. */
static int roots_up_to(const grid *g, int line, double sum, int near)
{
    int low = near, high = near;
    double least = sum - g->digit / 2;
    for (int step = 1; low && row_of(g, g->running, low - 1)[line].sum >= least; step *= 2) {
        high = low - 1;
        low = low > step ? low - step : 0;
    }
    for (int step = 1; high < g->root_count && row_of(g, g->running, high)[line].sum < least;
         step *= 2) {
        low = high + 1;
        high = g->root_count - high > step ? high + step : g->root_count;
    }
    while (low < high) {
        int middle = (low + high) / 2;
        if (row_of(g, g->running, middle)[line].sum < least)
            low = middle + 1;
        else
            high = middle;
    }
    return low - (low && sum - row_of(g, g->running, low - 1)[line].sum <
                             row_of(g, g->running, low)[line].sum - sum);
}

/* Alone, a subtotal must stand out among all that were tried. Otherwise the whole reading has to
 * bear it out, and then it may even have a single part. */
typedef enum rigour { NO_SUBTOTALS, ALONE, TOGETHER, WITH_SINGLES } rigour;

/* The best evidence that a state sums the last roots, which then start at *first. */
static evidence find_parts(const grid *g, int state, rigour standard, int *first)
{
    const figure *whole = row_of(g, g->figures, state);
    const figure *all = row_of(g, g->running, g->root_count);
    evidence best = {0};
    for (int k = g->lines; k >= 0 && k > g->lines - PIVOTS; k--) {
        int start = roots_up_to(g, k, all[k].sum - whole[k].sum, g->root_count);
        int parts = g->root_count - start;
        if (parts < (standard == WITH_SINGLES ? 1 : 2)) continue;
        evidence e = weigh(g, whole, start, g->root_count, g->sounds[state]);
        if (standard == ALONE && !g->sounds[state]) e.bits -= log2(g->states);
        if (!g->sounds[state]) e.bits -= log2(parts);
        bool enough = standard == ALONE ? e.bits >= THIN_ALONE : e.exact || e.bits > 0;
        if (parts == 1) enough = e.exact;
        if (!e.equalities || !enough || (best.equalities && e.bits <= best.bits)) continue;
        if (parts == 1) e = (evidence){0, 1, e.exact};
        best = e;
        *first = start;
    }
    return best;
}

static void add_evidence(reading *r, evidence e)
{
    r->evidence.exact = e.exact && (r->evidence.exact || !r->evidence.equalities);
    r->evidence.bits += e.bits;
    r->evidence.equalities += e.equalities;
}

/* Goes through the states but for `grand`, so that each subtotal comes after its parts. */
static void nest(grid *g, int grand, bool backwards, rigour standard, reading *r)
{
    *r = (reading){.roles = r->roles, .blocks = 1, .witness = grand};
    g->root_count = 0;
    for (int i = 0; i < g->states; i++) {
        int s = backwards ? g->states - 1 - i : i, first = 0;
        mg_role *role = &r->roles[s];
        *role = (mg_role){s == grand ? MG_GRAND_TOTAL : MG_PLAIN_STATE, s, s + 1, 0, false};
        if (s == grand) continue;
        evidence e = {0};
        if (standard && g->sounds[s] != MG_IS_STATE) e = find_parts(g, s, standard, &first);
        if (e.equalities) {
            const mg_role *far = &r->roles[g->roots[first]];
            *role = (mg_role){MG_SUBTOTAL, backwards ? s : far->first, backwards ? far->end : s + 1,
                              0, e.exact};
            for (int j = first; j < g->root_count; j++)
                role->implied &=
                    r->roles[g->roots[j]].kind != MG_SUBTOTAL || r->roles[g->roots[j]].implied;
            if (g->root_count - first > 1) add_evidence(r, e);
            if (r->witness < 0 || r->witness == g->states) r->witness = s;
            g->root_count = first;
        }
        push_root(g, s);
    }
}

/* Whether the roots fall into `blocks` runs that each add up to the grand total, or else to the
 * first run. If so, the reading gains them. */
static bool divide(grid *g, int grand, int blocks, reading *r)
{
    double all = row_of(g, g->running, g->root_count)[g->lines].sum;
    evidence sum = {.exact = true};
    for (int marks = 0; marks < 2; marks++)
        for (int b = 0, first = 0, end; b < blocks; b++, first = end) {
            end = b + 1 < blocks ? roots_up_to(g, g->lines, all * (b + 1) / blocks, first)
                                 : g->root_count;
            if (end - first < 2 &&
                (end <= first || blocks == 1 || r->roles[g->roots[first]].kind != MG_SUBTOTAL))
                return false;
            for (int i = first; marks && i < end; i++) {
                mg_role root = r->roles[g->roots[i]];
                for (int s = root.first; s < root.end; s++)
                    if (s != grand)
                        r->roles[s].block =
                            g->roots[0] > g->roots[g->root_count - 1] ? blocks - 1 - b : b;
            }
            if (marks || (grand < 0 && !b)) continue;
            const figure *whole =
                grand < 0 ? row_of(g, g->running, roots_up_to(g, g->lines, all / blocks, 0))
                          : row_of(g, g->figures, grand);
            mg_sound sound = grand < 0 ? MG_SILENT : g->sounds[grand];
            evidence e = weigh(g, whole, first, end, blocks > 1 ? MG_SILENT : sound);
            /* One line cannot tell tables from states of much the same size. */
            double lead = size_of(g, g->roots[first]);
            bool alike = blocks > 2 || lead == size_of(g, g->roots[0]) ||
                         lead == size_of(g, g->roots[first ? first - 1 : 0]);
            alike |= e.bits < log2(end - first); /* some cut of a long list comes as near */
            if (!e.equalities || (grand < 0 && e.equalities < 2 && alike)) return false;
            sum.bits +=
                e.bits - (blocks > 1) * log2(end - first) + (!b && blocks > 1 && sound) * SURE;
            sum.equalities += e.equalities;
            sum.exact &= e.exact;
        }
    add_evidence(r, sum);
    r->blocks = blocks;
    return true;
}

/* Whether the figures bear out the reading as a whole. */
static bool complete(grid *g, int grand, reading *r)
{
    if (grand >= 0) {
        double ratio = row_of(g, g->running, g->root_count)[g->lines].sum / size_of(g, grand);
        return divide(g, grand, 1, r) ||
               (g->may_split && (!g->tidy || g->has_total) && ratio > 1.5 && ratio < g->states &&
                divide(g, grand, (int)lround(ratio), r));
    }
    bool may_split = g->may_split && (g->table->is_foreign || g->told);
    for (int blocks = may_split ? g->root_count : 0; blocks > 1; blocks--)
        if (divide(g, grand, blocks, r)) return true;
    for (int i = 0; i < g->root_count; i++)
        if (r->roles[g->roots[i]].kind != MG_SUBTOTAL) return false;
    return true;
}

/* `trial` is scratch. With a Total that its states add up to, there is nothing to find. */
static void find_best(grid *g, int largest, reading *best, reading *trial)
{
    for (int with_grand = 1; with_grand >= 0; with_grand--) {
        int grand = !with_grand ? -1 : g->has_total ? g->states : largest;
        if (with_grand && g->sounds[grand] == MG_IS_STATE) continue;
        for (int way = 1; way < 2 * (WITH_SINGLES + 1); way++) {
            rigour standard = (rigour)(way / 2);
            nest(g, grand, way % 2 == 0, standard, trial);
            bool whole = complete(g, grand, trial);
            if (!whole && (with_grand || standard != ALONE || g->tidy)) continue;
            if (trial->evidence.bits > best->evidence.bits) {
                reading worse = *best;
                *best = *trial;
                *trial = worse;
            }
            if (with_grand && !standard && best->blocks == 1 && g->has_total) return;
        }
        if (g->has_total && best->blocks) return;
    }
}

/* Round figures are equal by chance more often, so the step that they share counts. */
static void measure_figures(grid *g)
{
    static const double steps[] = {1000, 500, 100, 50, 25, 10, 5, 1};
    const mg_plain *table = g->table;
    size_t step = 0;
    g->digit = table->last_digit ? table->last_digit : 1;
    for (size_t i = 0; i < (size_t)(g->states + 1) * (size_t)(g->lines + 1); i++) {
        double value = g->figures[i].sum;
        while (g->digit > 1e-9 && fabs(remainder(value, g->digit)) > 1e-12 * fabs(value))
            g->digit /= 10;
        while (steps[step] > 1 && fabs(remainder(value / g->digit, steps[step])) > 1e-6) step++;
    }
    g->step = g->digit * steps[step];
}

/* Lines of totals repeat the others, and are left out. Of many lines a sample is taken, or, if they
 * are mostly empty, sums of them. */
static margent_error fill_grid(margent_context *ctx, mg_store *store, grid *g, int axis,
                               const mg_sums *sums)
{
    const mg_plain *table = g->table;
    margent_error err = MARGENT_OK;
    mg_rows lines = {.width = table->arity};
    size_t *line_of, arity = (size_t)table->arity;
    MG_CHECK(MG_TAKE(ctx, store, line_of, table->count));
    MG_CHECK(mg_rows_reserve(ctx, &lines, table->count));
    lines.count = table->count;
    memcpy(lines.states, table->labels, table->count * arity * sizeof *lines.states);
    for (size_t r = 0; r < table->count; r++) {
        lines.states[r * arity + (size_t)axis] = 0;
        lines.weight[r] = 1;
    }
    MG_CHECK(mg_rows_merge(ctx, &lines, line_of));
    size_t room = 4 * (table->count + 1024) / (size_t)g->states;
    size_t kept = lines.count < room ? lines.count : room;
    size_t stride = (kept - 1) / MOST_LINES + 1;
    g->lines = (int)((kept - 1) / stride + 1);
    size_t size = (size_t)(g->states + 1) * (size_t)(g->lines + 1);
    MG_CHECK(MG_TAKE(ctx, store, g->figures, size));
    MG_CHECK(MG_TAKE(ctx, store, g->running, size));
    for (size_t r = 0; r < table->count; r++) {
        const int *labels = table->labels + r * arity;
        bool left_out = line_of[r] % kept % stride;
        for (int i = 0; i < table->arity; i++)
            left_out |= labels[i] == MG_TOTAL
                            ? i != axis && table->axes[i]->count
                            : i < axis && sums[i].roles && sums[i].roles[labels[i]].kind;
        if (left_out) continue;
        g->has_total |= labels[axis] == MG_TOTAL;
        figure *row = row_of(g, g->figures, labels[axis] == MG_TOTAL ? g->states : labels[axis]);
        double value = table->values[r];
        figure *cell = &row[line_of[r] % kept / stride];
        *cell = (figure){cell->sum + fmax(value, 0), cell->unknown + !(value >= 0), 1};
        row[g->lines].sum += fmax(value, 0);
    }
    measure_figures(g);
done:
    mg_rows_free(&lines);
    return err;
}

static margent_error fail_thin(margent_context *ctx, const grid *g, const reading *r)
{
    const char *path = g->table->origin->path, *states = g->has_total ? "margins" : "states";
    const char *const *labels = g->axis->labels;
    if (r->blocks < 2)
        return mg_fail_at(ctx, path, 0,
                          "\"%s\" may be the sum of other states, or a state itself; say which "
                          "with `total-label=%s` or `totals=%s`",
                          labels[r->witness], labels[r->witness], states);
    mg_phrase options = {0};
    for (int s = 0, block = -1; s < g->states; s++) {
        if (r->roles[s].kind == MG_GRAND_TOTAL) continue;
        if (r->roles[s].block == block)
            mg_phrase_add(&options, ",%s", labels[s]);
        else
            mg_phrase_add(&options, "%s`columns=table%d=%s", block < 0 ? "" : "` ",
                          r->roles[s].block + 1, labels[s]);
        block = r->roles[s].block;
    }
    return mg_fail_at(ctx, path, 0,
                      "groups of states add up to the same figure, so they may be several tables "
                      "or one; say which with %s` or with `totals=%s`",
                      options.text, states);
}

/* The largest state is called a total, but others lie outside it, or it does not add up. */
static margent_error check_largest(margent_context *ctx, const grid *g, int largest, mg_role *roles)
{
    const mg_role *role = &roles[largest];
    const char *const *labels = g->axis->labels;
    mg_sound sound = g->sounds[largest];
    if (g->has_total || sound <= MG_SILENT || sound == MG_IS_TOTAL || role->kind == MG_GRAND_TOTAL)
        return MARGENT_OK;
    mg_phrase outside = {0};
    double rest = 0;
    int unknown = 0;
    for (int s = 0; s < g->states; s++) {
        if (s >= role->first && s < role->end) continue;
        if (roles[s].kind != MG_PLAIN_STATE) return MARGENT_OK;
        mg_phrase_add(&outside, "%s%s", outside.length ? "," : "", labels[s]);
        rest += size_of(g, s);
        for (int k = 0; k < g->lines; k++) unknown += row_of(g, g->figures, s)[k].unknown;
    }
    if (role->kind == MG_SUBTOTAL && outside.length)
        return mg_fail_at(ctx, g->table->origin->path, 0,
                          "some states are no part of \"%s\"; leave them out with `ignore=%s`, or "
                          "count them beside it with `total-label=%s`",
                          labels[largest], outside.text, labels[largest]);
    bool may_add_up = unknown && rest <= size_of(g, largest);
    if (role->kind == MG_SUBTOTAL || (sound == MG_HINTS_TOTAL && !may_add_up)) return MARGENT_OK;
    if (sound == MG_HINTS_TOTAL || !may_add_up)
        return fail_thin(ctx, g, &(reading){.witness = largest});
    roles[largest].kind = MG_GRAND_TOTAL;
    return MARGENT_OK;
}

static bool is_under(const grid *g, int state, int heading)
{
    const int *depths = g->axis->depths;
    return depths && state < g->states && depths[state] >= depths[heading] + MG_LEAST_INDENT;
}

/* States indented under one that they do not add up to may be only some of its parts. */
static margent_error check_indented(margent_context *ctx, const grid *g, const mg_role *roles)
{
    for (int s = 0; s < g->states; s++) {
        if (roles[s].kind || !is_under(g, s + 1, s) || size_of(g, s + 1) > size_of(g, s)) continue;
        mg_phrase parts = {0};
        for (int part = s + 1; is_under(g, part, s); part++)
            mg_phrase_add(&parts, "%s%s", parts.length ? "," : "", g->axis->labels[part]);
        return mg_fail_at(ctx, g->table->origin->path, 0,
                          "the rows under \"%s\" may be some of its parts; leave them out with "
                          "`ignore=%s`, or count them beside it with `totals=%s`",
                          g->axis->labels[s], parts.text, g->has_total ? "margins" : "states");
    }
    return MARGENT_OK;
}

/* SQL gives the totals of a ROLLUP no label, just as it does a group without an answer. */
static margent_error check_unlabelled(margent_context *ctx, grid *g, const reading *best,
                                      reading *trial)
{
    for (int s = 0; s < g->states; s++) {
        if (best->roles[s].kind || !mg_is_one_of(g->axis->labels[s], "na|null|")) continue;
        nest(g, s, false, NO_SUBTOTALS, trial);
        evidence e = weigh(g, row_of(g, g->figures, s), 0, g->root_count, MG_SILENT);
        return e.exact && e.bits >= THIN_FOREIGN && g->states > 2 ? fail_thin(ctx, g, trial)
                                                                  : MARGENT_OK;
    }
    return MARGENT_OK;
}

/* The bits from which a reading cannot be dismissed. Offices print totals first or last. */
static int least_doubt(const grid *g, const reading *r)
{
    bool at_end =
        r->roles[0].kind == MG_GRAND_TOTAL || r->roles[g->states - 1].kind == MG_GRAND_TOTAL;
    if (g->tidy && !g->has_total) return at_end ? SURE : STATED;
    if (g->table->is_foreign && at_end && r->blocks == 1)
        return r->evidence.equalities > 2 ? THIN_THROUGHOUT : THIN_FOREIGN;
    return r->evidence.equalities < 2 ? THIN_ALONE : THIN;
}

/* Shares that make a whole as they stand have no total among them. */
static bool is_whole(const mg_plain *table)
{
    double sum = 0;
    for (size_t r = 0; r < table->count; r++) sum += table->values[r];
    return table->unit != MG_UNIT_COUNT &&
           fabs(sum / (table->unit == MG_UNIT_PERCENT ? 100 : 1) - 1) < 0.02;
}

/* Gives each state the role that the evidence, or else the user, gives it. */
static margent_error decide(margent_context *ctx, mg_draft *draft, grid *g, reading *best)
{
    reading trial = {0};
    int largest = 0;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, trial.roles, (size_t)g->states));
    for (int s = 0; s < g->states; s++)
        if (size_of(g, s) > size_of(g, largest) ||
            (size_of(g, s) == size_of(g, largest) && g->sounds[s] > g->sounds[largest]))
            largest = s;
    find_best(g, largest, best, &trial);
    evidence e = best->evidence;
    bool asks = draft->settings->totals == MG_TOTALS_AUTO;
    if (!(g->told && best->blocks > 1) && (e.bits < SURE || e.equalities < 2)) {
        if (asks && e.bits >= least_doubt(g, best)) return fail_thin(ctx, g, best);
        nest(g, -1, false, NO_SUBTOTALS, best);
    }
    for (int s = 0; s < g->states; s++) {
        mg_role *role = &best->roles[s];
        if (role->kind == MG_SUBTOTAL ? !g->has_total && role->end - role->first == g->states
                                      : g->sounds[s] == MG_IS_TOTAL)
            role->kind = MG_GRAND_TOTAL;
    }
    if (!asks || best->blocks > 1) return MARGENT_OK;
    MG_TRY(check_largest(ctx, g, largest, best->roles));
    MG_TRY(check_unlabelled(ctx, g, best, &trial));
    return check_indented(ctx, g, best->roles);
}

margent_error mg_find_sums(margent_context *ctx, mg_draft *draft, const mg_plain *table, int axis,
                           bool may_split, mg_sums *sums)
{
    const mg_settings *settings = draft->settings;
    mg_store *store = &draft->scratch;
    grid g = {.table = table, .axis = table->axes[axis], .may_split = may_split};
    g.states = g.axis->count;
    sums[axis] = (mg_sums){.blocks = 1};
    if (g.states < 2) return MARGENT_OK;
    if (mg_should_stop(ctx))
        return mg_fail(ctx, MARGENT_ERROR_STOPPED, "stopped while reading %s", table->origin->path);
    bool sounds = false;
    g.told = mg_find_listed(settings->columns, g.axis->labels[1]) != NULL;
    g.tidy = !table->is_foreign && !g.told;
    MG_TRY(MG_TAKE(ctx, store, g.sounds, (size_t)g.states + 1));
    for (int s = 0; s < g.states; s++) {
        const char *label = g.axis->labels[s];
        /* Total is only left among the states by an apostrophe. */
        g.sounds[s] = mg_find_listed(settings->total_labels, label) ? MG_IS_TOTAL
                      : mg_is_total(label) || settings->totals == MG_TOTALS_STATES
                          ? MG_IS_STATE
                          : mg_sound_of(label);
        if (g.sounds[s] == MG_SILENT && is_under(&g, s + 1, s)) g.sounds[s] = MG_HINTS_TOTAL;
        sounds |= g.sounds[s] >= MG_SAYS_TOTAL;
        g.tidy &= g.sounds[s] <= MG_SILENT;
    }
    g.sounds[g.states] = MG_HINTS_TOTAL;
    if (!sounds && (g.states < 3 || settings->totals == MG_TOTALS_STATES || is_whole(table)))
        return MARGENT_OK;
    reading best = {0};
    MG_TRY(MG_TAKE(ctx, store, best.roles, (size_t)g.states));
    MG_TRY(MG_TAKE(ctx, store, g.roots, (size_t)g.states));
    MG_TRY(fill_grid(ctx, store, &g, axis, sums));
    MG_TRY(decide(ctx, draft, &g, &best));
    for (int s = 0; s < g.states; s++)
        if (best.roles[s].kind || best.blocks > 1) sums[axis] = (mg_sums){best.roles, best.blocks};
    return MARGENT_OK;
}
