#include "io/read/naming.h"

#include <stdio.h>
#include <string.h>

#include "io/read/derived.h"

typedef struct signature {
    uint64_t states; /* the same for axes with the same states, in any order */
    uint64_t
        file; /* of an unnamed axis of tables: the same for files with the same axes. Else 0. */
} signature;

static uint64_t signature_of(const mg_axis *axis)
{
    uint64_t sum = (uint64_t)axis->count;
    for (int i = 0; i < axis->count; i++) sum += mg_label_hash(axis->labels[i]);
    return sum;
}

/* A file's axes lie side by side. */
static void sign_axes(const mg_draft *draft, signature *signatures)
{
    for (size_t first = 0, end = 0; first < draft->axis_count; first = end) {
        const mg_origin *origin = draft->axes[first]->origin;
        uint64_t file = 0;
        for (; end < draft->axis_count && draft->axes[end]->origin == origin; end++) {
            const mg_axis *axis = draft->axes[end];
            signatures[end] = (signature){signature_of(axis), 0};
            file += axis->name ? mg_label_hash(axis->name) : signatures[end].states;
        }
        for (size_t a = first; a < end && origin->role == MARGENT_TABLES; a++)
            if (!draft->axes[a]->name) signatures[a].file = file;
    }
}

/* Unnamed axes that would make two files the same table if they were one variable. */
static bool are_twins(const signature *signatures, size_t a, size_t b)
{
    return a != b && signatures[a].file && signatures[a].file == signatures[b].file &&
           signatures[a].states == signatures[b].states;
}

static bool is_named(const mg_axis *axis, const char *name)
{
    return axis && axis->name && mg_same_label(axis->name, name);
}

/* The other files' name for these states, or NULL. Of several, the file's own name decides. */
static margent_error find_namesake(margent_context *ctx, const mg_draft *draft,
                                   const signature *signatures, size_t a, const char **name)
{
    const mg_axis *axis = draft->axes[a];
    const char *rival = NULL;
    *name = NULL;
    for (size_t b = 0; b < draft->axis_count; b++) {
        const mg_axis *other = draft->axes[b];
        if (signatures[b].states != signatures[a].states || are_twins(signatures, a, b) ||
            !other->name || other->origin == axis->origin || is_named(axis->across, other->name))
            continue;
        if (*name && !is_named(other, *name)) rival = *name;
        *name = other->name;
        if (is_named(other, axis->origin->stem)) return MARGENT_OK;
    }
    /* A name that a twin's file has is the twin's. */
    for (size_t b = 0; *name && !rival && b < draft->axis_count; b++)
        if (are_twins(signatures, a, b) && mg_same_label(draft->axes[b]->origin->stem, *name))
            *name = NULL;
    if (!rival) return MARGENT_OK;
    return mg_fail_at(ctx, axis->origin->path, 0,
                      "an axis has no name, and both %s and %s have its states; name it in the "
                      "header, or name both axes in the corner cell, as in rows\\columns",
                      rival, *name);
}

/* A column headed by another file's variable shows that this file may be no cross-tab. */
static margent_error check_crosstab(margent_context *ctx, const mg_draft *draft,
                                    const mg_index *names, const mg_axis *axis)
{
    if (!axis->across || draft->settings->layout != MG_LAYOUT_AUTO) return MARGENT_OK;
    for (int i = 0; i < axis->count; i++)
        if (mg_index_find(names, 0, axis->labels[i]) >= 0)
            return mg_fail_at(ctx, axis->origin->path, 0,
                              "\"%s\" may be a state in a cross-tab, or the variable of that name; "
                              "say which with `layout=crosstab` or `layout=plain`",
                              axis->labels[i]);
    return MARGENT_OK;
}

/* Whether an axis of the same table, with other states, has the name already. */
static bool is_taken(const mg_draft *draft, size_t a, const char *name)
{
    const mg_axis *axis = draft->axes[a];
    for (size_t b = a > MG_MOST_ARITY ? a - MG_MOST_ARITY : 0; b < a; b++) {
        const mg_axis *other = draft->axes[b];
        if (other->origin == axis->origin && is_named(other, name) && other->count && axis->count &&
            !mg_same_label(other->labels[0], axis->labels[0]))
            return true;
    }
    return false;
}

static margent_error name_axis(margent_context *ctx, mg_draft *draft, const mg_index *names,
                               const signature *signatures, size_t a)
{
    mg_axis *axis = draft->axes[a];
    const char *name, *stem = axis->origin->stem;
    MG_TRY(find_namesake(ctx, draft, signatures, a, &name));
    if (!name) MG_TRY(check_crosstab(ctx, draft, names, axis));
    mg_phrase made = {0}, states = {0};
    mg_phrase_add(&made, "%s%s", name ? name : stem,
                  !name && is_named(axis->across, stem) ? "_column" : "");
    for (int n = 2; !name && is_taken(draft, a, made.text); n++) {
        made = (mg_phrase){0};
        mg_phrase_add(&made, "%s_%d", stem, n);
    }
    MG_TRY(mg_store_text(ctx, &draft->scratch, made.text, &axis->name));
    for (int i = 0; i < axis->count; i++) mg_phrase_list(&states, axis->labels[i]);
    return mg_draft_note(ctx, draft, "%s: the axis %s has no name, and is called %s %s.",
                         axis->origin->path, states.text, axis->name,
                         name ? "as in the other files" : "after the file");
}

margent_error mg_name_axes(margent_context *ctx, mg_draft *draft)
{
    size_t first = draft->named_axes;
    while (first < draft->axis_count && draft->axes[first]->name) first++;
    if (first == draft->axis_count) return MARGENT_OK;

    margent_error err = MARGENT_OK;
    mg_index names = {0};
    signature *signatures;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, signatures, draft->axis_count));
    sign_axes(draft, signatures);
    for (size_t a = 0; a < draft->axis_count; a++) {
        int unused;
        if (draft->axes[a]->name)
            MG_CHECK(mg_index_put(ctx, &names, 0, draft->axes[a]->name, 0, &unused));
    }
    for (size_t a = first; a < draft->axis_count; a++)
        if (!draft->axes[a]->name) MG_CHECK(name_axis(ctx, draft, &names, signatures, a));
done:
    mg_index_free(&names);
    return err;
}

enum { LONGEST_MADE_NAME = 100 };

/* Appends if there is room. A problem may have very many tables, so this avoids printf. */
static void append(char name[static LONGEST_MADE_NAME], const char *before, const char *word)
{
    if (strlen(name) + strlen(before) + strlen(word) < LONGEST_MADE_NAME)
        stpcpy(stpcpy(name + strlen(name), *name ? before : ""), word);
}

static const char *wanted_name(const mg_plain *table, char made[static LONGEST_MADE_NAME])
{
    if (table->name) return table->name;
    if (!table->of_several && !table->is_margin) return table->origin->stem;
    *made = '\0';
    bool headed = table->derived && !table->derived->is_tally && table->of_several;
    if (headed || table->is_margin)
        append(made, "", headed ? table->derived->heading : table->origin->stem);
    const char *before = headed || table->is_margin ? "_by_" : "_";
    for (int i = 0; i < table->arity; i++) {
        if (table->axes[i]->variable == MG_ZONE) continue;
        append(made, before, table->axes[i]->name);
        before = "_";
    }
    if (!*made || (table->is_margin && strcmp(before, "_") != 0)) append(made, "_", "total");
    return made;
}

/* A name that is taken gets a number. `uses` counts, per table, those that wanted its name. */
static margent_error name_table(margent_context *ctx, mg_draft *draft, mg_index *names, int *uses,
                                int t)
{
    char made[LONGEST_MADE_NAME];
    const char *wanted = wanted_name(&draft->tables[t], made);
    const mg_derived *derived = draft->tables[t].derived;
    char upper[MG_MOST_LABEL_BYTES];
    if (derived && derived->lower_half) {
        (void)snprintf(upper, sizeof upper, "%.900s_max",
                       draft->problem->tables[derived->lower_half - 1].name);
        wanted = upper;
    }
    const char **name = &draft->problem->tables[t].name;
    int first, owner;
    MG_TRY(mg_store_text(ctx, &draft->kept, wanted, name));
    MG_TRY(mg_index_put(ctx, names, 0, *name, t, &first));
    for (owner = first; owner != t;) {
        char *numbered;
        size_t size = strlen(wanted) + sizeof "_2147483647";
        MG_TRY(MG_TAKE(ctx, &draft->kept, numbered, size));
        (void)snprintf(numbered, size, "%s_%d", wanted, ++uses[first] + 1);
        *name = numbered;
        MG_TRY(mg_index_put(ctx, names, 0, *name, t, &owner));
    }
    return MARGENT_OK;
}

margent_error mg_name_tables(margent_context *ctx, mg_draft *draft)
{
    int count = draft->problem->layout.table_count, *uses;
    MG_TRY(MG_TAKE(ctx, &draft->scratch, uses, (size_t)count));
    margent_error err = MARGENT_OK;
    mg_index names = {0};
    /* Given names go first, so that no made-up name takes one. */
    for (int t = 0; t < count && !err; t++)
        if (draft->tables[t].name) err = name_table(ctx, draft, &names, uses, t);
    for (int t = 0; t < count && !err; t++)
        if (!draft->tables[t].name) err = name_table(ctx, draft, &names, uses, t);
    mg_index_free(&names);
    return err;
}
