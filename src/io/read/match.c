#include "io/read/match.h"

#include <string.h>

#include "io/read/areas.h"
#include "io/read/naming.h"

enum { MOST_STATE_NOTES = 20 };

/* A variable's states while they are gathered. */
typedef struct gathering {
    mg_variable variable;
    const char **sources; /* for each state, the first file that has it */
    int count, gaps;
    size_t room;
    int axes;
    bool whole;      /* some source has every state */
    bool as_written; /* some source tells 1 from 1.0 */
} gathering;

static bool is_zone(const mg_draft *draft, const char *name)
{
    return draft->settings->by && mg_same_label(name, draft->settings->by);
}

bool mg_draft_has_variable(const mg_draft *draft, const char *name)
{
    return is_zone(draft, name) || mg_index_find(&draft->names, 0, name) >= 0;
}

margent_error mg_match_variables(margent_context *ctx, mg_draft *draft)
{
    MG_TRY(mg_name_axes(ctx, draft));
    for (; draft->named_axes < draft->axis_count; draft->named_axes++) {
        mg_axis *axis = draft->axes[draft->named_axes];
        axis->variable = MG_ZONE;
        axis->level = mg_level_of(draft, axis->name);
        if (axis->level || is_zone(draft, axis->name)) continue;
        MG_TRY(mg_index_put(ctx, &draft->names, 0, axis->name, draft->variable_count,
                            &axis->variable));
        if (axis->variable == draft->variable_count && ++draft->variable_count > MG_MOST_VARIABLES)
            return mg_fail_at(ctx, axis->origin->path, 0,
                              "there are more variables than the limit of %d", MG_MOST_VARIABLES);
    }
    return MARGENT_OK;
}

/* One missing value makes pandas write a column of whole numbers as 1.0, 2.0 and so on. Between
 * sources those match 1 and 2. */
static margent_error key_of(margent_context *ctx, mg_draft *draft, const gathering *g,
                            const char *label, const char **key)
{
    size_t length = g->as_written ? 0 : mg_whole_length(label);
    char *whole;
    *key = label;
    if (!length) return MARGENT_OK;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, whole, length + 1));
    *key = memcpy(whole, label, length);
    return MARGENT_OK;
}

/* Codes such as 250 and 250.0 can be two states, which shows where one source has both. */
static margent_error find_twins(margent_context *ctx, mg_draft *draft, const mg_axis *axis,
                                gathering *g)
{
    bool floats = false;
    for (int i = 0; i < axis->count && !floats; i++) floats = mg_whole_length(axis->labels[i]);
    margent_error err = MARGENT_OK;
    mg_index index = {0};
    for (int i = 0, first; floats && i < axis->count && !g->as_written; i++) {
        const char *key;
        MG_CHECK(key_of(ctx, draft, g, axis->labels[i], &key));
        MG_CHECK(mg_index_put(ctx, &index, 0, key, i, &first));
        g->as_written = first != i;
    }
done:
    mg_index_free(&index);
    return err;
}

static margent_error gather(margent_context *ctx, mg_draft *draft, mg_index *index, mg_axis *axis,
                            gathering *g)
{
    if (!g->count) {
        MG_TRY(mg_store_text(ctx, &draft->kept, axis->name, &g->variable.name));
        MG_TRY(MG_TAKE(ctx, &draft->kept, g->variable.states, g->room));
        MG_TRY(MG_TAKE(ctx, &draft->scratch, g->sources, g->room));
    }
    MG_TRY(MG_TAKE(ctx, &draft->scratch, axis->state_of, (size_t)axis->count));
    for (int i = 0; i < axis->count; i++) {
        int *state = &axis->state_of[i];
        const char *key;
        MG_TRY(key_of(ctx, draft, g, axis->labels[i], &key));
        if (axis->origin->role == MARGENT_FORBIDDEN) {
            *state = mg_index_find(index, axis->variable, key);
            continue;
        }
        *state = g->count;
        if (g->axes > 1) MG_TRY(mg_index_put(ctx, index, axis->variable, key, g->count, state));
        if (*state < g->count) continue;
        if (g->count == MG_MOST_STATES)
            return mg_fail_at(ctx, axis->origin->path, 0, "%s has more states than the limit of %d",
                              axis->name, MG_MOST_STATES);
        if (axis->is_gap && !g->variable.is_gap)
            MG_TRY(MG_TAKE(ctx, &draft->kept, g->variable.is_gap, g->room));
        if (axis->is_gap) g->gaps += g->variable.is_gap[g->count] = axis->is_gap[i];
        g->sources[g->count] = axis->origin->path;
        MG_TRY(mg_store_text(ctx, &draft->kept, axis->labels[i], &g->variable.states[g->count++]));
    }
    return MARGENT_OK;
}

static bool is_whole(const mg_axis *axis, const gathering *g)
{
    return axis->count + (axis->is_gap ? 0 : g->gaps) == g->count;
}

/* What follows for the states that an axis lacks. */
static const char *consequence(const mg_axis *axis)
{
    if (axis->origin->role == MARGENT_TABLES)
        return "Rows that a table leaves out are 0 among counts, and otherwise unknown.";
    return axis->origin->role == MARGENT_PRIOR ? "A state that the prior lacks can get no weight."
                                               : "A state that it does not allow is impossible.";
}

static margent_error note_lacking(margent_context *ctx, mg_draft *draft, const mg_axis *axis,
                                  const gathering *g)
{
    bool *has;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, has, (size_t)g->count));
    for (int i = 0; i < axis->count; i++) has[axis->state_of[i]] = true;
    mg_phrase lacking = {0};
    for (int s = 0; s < g->count; s++) {
        if (has[s] || mg_is_gap(&g->variable, s)) continue;
        mg_phrase item = {0};
        mg_phrase_add(&item, "\"%s\" (in %s)", g->variable.states[s], g->sources[s]);
        mg_phrase_list(&lacking, item.text);
    }
    return mg_draft_note(ctx, draft, "%s has no %s %s. %s", axis->origin->path, g->variable.name,
                         lacking.text, consequence(axis));
}

static margent_error note_slips(margent_context *ctx, mg_draft *draft, const gathering *variables)
{
    size_t slips = 0;
    for (size_t a = 0; a < draft->axis_count; a++) {
        const mg_axis *axis = draft->axes[a];
        const gathering *g = &variables[axis->variable];
        if (is_whole(axis, g) || axis->origin->role == MARGENT_FORBIDDEN) continue;
        if (++slips <= MOST_STATE_NOTES) MG_TRY(note_lacking(ctx, draft, axis, g));
    }
    if (slips <= MOST_STATE_NOTES) return MARGENT_OK;
    return mg_draft_note(ctx, draft, "States are lacking in %zu more place%s.",
                         slips - MOST_STATE_NOTES, mg_plural(slips - MOST_STATE_NOTES));
}

/* Such as 18-24, 18 to 24 or 65+. */
static bool is_band(const char *label)
{
    static const char digits[] = "0123456789";
    const char *rest = label + strcspn(label, digits);
    rest += strspn(rest, "0123456789.,");
    return *rest == '+' || strpbrk(rest, digits);
}

/* If no source has every state, then two of them each have one that the other lacks. */
static margent_error find_mismatches(margent_context *ctx, mg_draft *draft, gathering *variables)
{
    for (size_t a = 0; a < draft->axis_count; a++) {
        const mg_axis *axis = draft->axes[a];
        gathering *g = &variables[axis->variable];
        g->whole |= is_whole(axis, g) && axis->origin->role != MARGENT_FORBIDDEN;
    }
    for (gathering *g = variables; g < variables + draft->variable_count; g++) {
        if (g->whole || !g->count) continue;
        int bands = 0;
        for (int s = 0; s < g->count; s++) bands += is_band(g->variable.states[s]);
        g->variable.mismatch = 2 * bands >= g->count ? MG_OTHER_BANDS : MG_OTHER_LABELS;
        if (g->variable.mismatch == MG_OTHER_BANDS)
            MG_TRY(mg_draft_note(ctx, draft,
                                 "The bands of %s differ between the inputs. Under two names, a "
                                 "lookup can relate them (`allowed=`).",
                                 g->variable.name));
    }
    return MARGENT_OK;
}

static margent_error set_variables(margent_context *ctx, mg_draft *draft,
                                   const gathering *variables)
{
    margent_problem *problem = draft->problem;
    size_t count = (size_t)draft->variable_count;
    int *states;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, states, count));
    MG_TRY(MG_TAKE(ctx, &draft->kept, problem->variables, count));
    for (size_t v = 0; v < count; v++) {
        problem->variables[v] = variables[v].variable;
        states[v] = variables[v].count;
    }
    const gathering *zones = &variables[MG_ZONE];
    if (zones->count) {
        problem->zone_column = zones->variable.name;
        draft->zone_labels = zones->variable.states;
        draft->zone_count = (size_t)zones->count;
    }
    return mg_layout_init(ctx, &problem->layout, draft->variable_count, states);
}

margent_error mg_match_states(margent_context *ctx, mg_draft *draft)
{
    MG_TRY(mg_match_variables(ctx, draft));
    /* Areas are no states: mg_match_areas() finds them in the lookup. */
    size_t kept = 0;
    for (size_t a = 0; a < draft->axis_count; a++)
        if (!draft->axes[a]->level) draft->axes[kept++] = draft->axes[a];
    draft->axis_count = draft->named_axes = kept;
    gathering *variables;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, variables, (size_t)draft->variable_count + 1));
    variables -= MG_ZONE;
    for (size_t a = 0; a < draft->axis_count; a++) {
        variables[draft->axes[a]->variable].room += (size_t)draft->axes[a]->count;
        variables[draft->axes[a]->variable].axes++;
        MG_TRY(find_twins(ctx, draft, draft->axes[a], &variables[draft->axes[a]->variable]));
    }
    margent_error err = MARGENT_OK;
    mg_index index = {0};
    for (size_t a = 0; a < draft->axis_count && !err; a++)
        err = gather(ctx, draft, &index, draft->axes[a], &variables[draft->axes[a]->variable]);
    mg_index_free(&index);
    MG_TRY(err);
    MG_TRY(note_slips(ctx, draft, variables));
    MG_TRY(find_mismatches(ctx, draft, variables));
    return set_variables(ctx, draft, variables);
}
