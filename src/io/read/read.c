/* The steps from an input's sources to a problem. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/read/answers.h"
#include "io/read/areas.h"
#include "io/read/cells.h"
#include "io/read/controls.h"
#include "io/read/derived.h"
#include "io/read/input.h"
#include "io/read/match.h"
#include "io/read/naming.h"
#include "io/read/persons.h"
#include "io/read/possible.h"
#include "io/read/readers.h"
#include "io/read/rounding.h"
#include "io/read/seed.h"
#include "io/read/shares.h"
#include "io/read/sigma.h"
#include "io/read/space.h"
#include "io/read/tabulate.h"
#include "io/read/terms.h"
#include "io/read/units.h"

static bool has_name(const mg_sheet *sheet, const char *name, bool in_rows)
{
    for (int c = 0; c < sheet->width; c++)
        if (mg_same_label(name, mg_column_name(sheet, c))) return true;
    for (size_t i = 0; in_rows && i < sheet->height * (size_t)sheet->width; i++)
        if (mg_same_label(name, sheet->fields[i])) return true;
    return false;
}

/* Notes which of the settings' names a sheet has. Without a sheet, fails on one that none had. */
static margent_error look_for_names(margent_context *ctx, mg_draft *draft, const mg_sheet *sheet)
{
    const mg_settings *settings = draft->settings;
    const mg_listed value = {.name = settings->value};
    const struct {
        const char *setting;
        const mg_listed *names;
        bool in_rows;
    } lists[] = {{"value", value.name ? &value : NULL, false},
                 {"labels", settings->labels, false},
                 {"ignore", settings->ignored, true},
                 {"columns", settings->columns, true}};
    size_t count = 0, list_count = sizeof lists / sizeof *lists;
    for (size_t i = 0; i < list_count; i++)
        for (const mg_listed *entry = lists[i].names; entry; entry = entry->next) count++;
    if (!count) return MARGENT_OK;
    if (!draft->names_met) MG_TRY(MG_TAKE(ctx, &draft->scratch, draft->names_met, count));
    bool *met = draft->names_met;
    for (size_t i = 0; i < list_count; i++)
        for (const mg_listed *entry = lists[i].names; entry; entry = entry->next, met++) {
            if (*met) continue;
            if (!sheet)
                return mg_fail(ctx, MARGENT_ERROR_USAGE,
                               "`%s=` names \"%s\", but no file has such a column%s",
                               lists[i].setting, entry->name, lists[i].in_rows ? " or row" : "");
            *met = has_name(sheet, entry->name, lists[i].in_rows);
        }
    return MARGENT_OK;
}

/* A table by larger areas is read as if those were the zones. */
static margent_error read_sheet(margent_context *ctx, mg_draft *draft, const mg_origin *origin,
                                mg_sheet *sheet)
{
    const mg_settings *given = draft->settings;
    mg_settings own;
    bool wide = false;
    MG_TRY(mg_settings_for(ctx, draft, sheet, &own));
    draft->settings = &own;
    margent_error err =
        draft->controls ? mg_read_wide(ctx, draft, origin, sheet, &wide) : MARGENT_OK;
    if (!err && !wide) err = mg_read_figures(ctx, draft, origin, sheet);
    draft->settings = given;
    return err;
}

static margent_error read_file(margent_context *ctx, mg_draft *draft, const mg_source *source)
{
    const mg_origin *origin;
    mg_sheet sheet;
    mg_text json = {0};
    bool tables = source->role == MARGENT_TABLES;
    MG_TRY(mg_source_load(ctx, draft, source, &origin, &sheet, tables ? &json : NULL));
    if (!json.data) MG_TRY(look_for_names(ctx, draft, &sheet));
    if (source->role == MARGENT_RECORDS) return mg_read_data(ctx, draft, origin, &sheet);
    if (source->role == MARGENT_PRIOR) return mg_read_prior(ctx, draft, origin, &sheet);
    if (source->role == MARGENT_CORRELATIONS)
        return mg_read_correlations(ctx, draft, origin, &sheet);
    if (source->role == MARGENT_PERSONS) return mg_read_persons(ctx, draft, &sheet);
    if (source->role == MARGENT_AREAS) return mg_read_areas(ctx, draft, &sheet);
    if (source->role == MARGENT_CONTROLS) return mg_read_controls(ctx, draft, origin, &sheet);
    if (!tables) return mg_read_combinations(ctx, draft, origin, &sheet);
    if (!json.data) return read_sheet(ctx, draft, origin, &sheet);
    margent_error err = mg_read_json_problem(ctx, draft, origin, &json);
    mg_text_free(&json);
    return err;
}

/* Hidden files and the lock files of spreadsheets are not tables. */
static int is_table_file(const struct dirent *entry)
{
    const char *name = entry->d_name;
    if (*name == '.' || strncmp(name, "~$", 2) == 0) return false;
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
        if (mg_is_one_of(dot + 1, "csv|tsv|csv.gz|tsv.gz|")) return true;
    return false;
}

/* Unlike alphasort(), this order does not depend on the locale. */
static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static margent_error read_entry(margent_context *ctx, mg_draft *draft, const char *folder,
                                const char *name)
{
    char *path;
    size_t length = strlen(folder);
    MG_TRY(MG_TAKE(ctx, &draft->scratch, path, length + strlen(name) + 2));
    stpcpy(stpcpy(stpcpy(path, folder), folder[length - 1] == '/' ? "" : "/"), name);
    return read_file(ctx, draft, &(mg_source){.role = MARGENT_TABLES, .name = path});
}

static margent_error read_folder(margent_context *ctx, mg_draft *draft, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_table_file, compare_entries);
    if (count < 0) return mg_fail_errno(ctx, folder);
    margent_error err =
        count ? MARGENT_OK : mg_fail_at(ctx, folder, 0, "the folder has no CSV file");
    for (int i = 0; i < count; i++) {
        if (!err) err = read_entry(ctx, draft, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return err;
}

static bool is_folder(const mg_source *source)
{
    struct stat status;
    return source->role == MARGENT_TABLES && !source->text && !source->frame &&
           strcmp(source->name, "-") != 0 && stat(source->name, &status) == 0 &&
           S_ISDIR(status.st_mode);
}

static margent_error read_array(margent_context *ctx, mg_draft *draft, const mg_source *source)
{
    MG_TRY(mg_read_array(ctx, draft, source->array, source->role, source->ranges));
    if (source->role != MARGENT_PRIOR) return MARGENT_OK;
    if (draft->settings->weight)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "`weight=` needs records as the `prior=`");
    draft->problem->has_prior = true;
    MG_TRY(mg_adopt_seed(ctx, draft));
    draft->problem->seed->may_borrow = source->borrowed;
    draft->problem->seed->names_across = true;
    return MARGENT_OK;
}

static margent_error read_sources(margent_context *ctx, mg_draft *draft, const margent_input *input,
                                  margent_role role)
{
    for (const mg_source *source = input->first; source; source = source->next) {
        if (source->role != role) continue;
        if (source->array)
            MG_TRY(read_array(ctx, draft, source));
        else if (is_folder(source))
            MG_TRY(read_folder(ctx, draft, source->name));
        else
            MG_TRY(read_file(ctx, draft, source));
    }
    return MARGENT_OK;
}

/* The steps after the last source: matches states, places the cells and applies the units. */
static margent_error finish(margent_context *ctx, mg_draft *draft)
{
    MG_TRY(mg_match_states(ctx, draft));
    if (!draft->variable_count && !(draft->tabulated && draft->settings->wanted))
        return mg_fail_at(ctx, draft->tables[0].origin->path, 0, "the tables have no variable%s",
                          draft->settings->by ? " but that of `by=`" : "");
    MG_TRY(mg_match_areas(ctx, draft));
    MG_TRY(mg_match_persons(ctx, draft));
    MG_TRY(mg_resolve_terms(ctx, draft));
    MG_TRY(mg_place_tables(ctx, draft));
    MG_TRY(mg_require_nesting(ctx, draft));
    MG_TRY(mg_settle_answers(ctx, draft));
    MG_TRY(mg_name_tables(ctx, draft));
    MG_TRY(mg_settle_sigmas(ctx, draft));
    MG_TRY(mg_build_space(ctx, draft));
    MG_TRY(mg_require_possible(ctx, draft));
    MG_TRY(mg_apply_rounding(ctx, draft));
    MG_TRY(mg_apply_units(ctx, draft));
    MG_TRY(mg_shares_to_ratios(ctx, draft));
    return mg_derive_tables(ctx, draft);
}

static const mg_source *first_records(const margent_input *input)
{
    const mg_source *source = input->first;
    while (source && source->role != MARGENT_RECORDS) source = source->next;
    return source;
}

static margent_error read_data(margent_context *ctx, mg_draft *draft, const margent_input *input)
{
    const mg_source *records = first_records(input);
    bool asked = draft->settings->over || draft->settings->all;
    if (!records && !asked) return MARGENT_OK;
    if (!records)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "`over=` and `all=` count the records of `data=`, which is missing");
    if (!asked)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "`data=` needs the tables to fit: `all=2` for all pairs, or `over=`");
    for (const mg_source *source = input->first; source; source = source->next)
        if (source != records && source->role != MARGENT_ALLOWED &&
            source->role != MARGENT_FORBIDDEN)
            return mg_fail(ctx, MARGENT_ERROR_USAGE,
                           "`data=` goes with no other input but `allowed=` and `forbidden=`");
    return read_file(ctx, draft, records);
}

static margent_error read_all(margent_context *ctx, mg_draft *draft, const margent_input *input)
{
    if (draft->settings->wanted)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "`mean=` and `sum=` are for tabulate");
    MG_TRY(read_data(ctx, draft, input));
    MG_TRY(read_sources(ctx, draft, input, MARGENT_CONTROLS));
    MG_TRY(read_sources(ctx, draft, input, MARGENT_AREAS));
    MG_TRY(read_sources(ctx, draft, input, MARGENT_TABLES));
    MG_TRY(mg_require_controls(ctx, draft));
    if (!draft->table_count) return mg_fail(ctx, MARGENT_ERROR_INPUT, "the input has no table");
    MG_TRY(read_sources(ctx, draft, input, MARGENT_CORRELATIONS));
    MG_TRY(mg_round_moments(ctx, draft));
    MG_TRY(mg_split_ratios(ctx, draft));
    MG_TRY(read_sources(ctx, draft, input, MARGENT_ALLOWED));
    MG_TRY(mg_match_variables(ctx, draft));
    MG_TRY(read_sources(ctx, draft, input, MARGENT_PERSONS));
    if (draft->settings->key && !draft->members)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "`key=` names a column of the `persons=` file");
    MG_TRY(read_sources(ctx, draft, input, MARGENT_PRIOR));
    if (mg_has_households(draft) && !draft->problem->records.count)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "%s needs records of households as the `prior=`",
                       draft->members ? "`persons=`" : "`controls=`");
    if (draft->settings->replicates && !draft->problem->has_prior)
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "`replicates=` names columns of the `prior=` file");
    if (draft->settings->weight && !draft->problem->has_prior && !draft->counted.count)
        return mg_fail(ctx, MARGENT_ERROR_USAGE, "`weight=` names a column of the `prior=` file");
    MG_TRY(mg_match_variables(ctx, draft));
    MG_TRY(mg_add_term_variables(ctx, draft));
    MG_TRY(read_sources(ctx, draft, input, MARGENT_FORBIDDEN));
    MG_TRY(look_for_names(ctx, draft, NULL));
    MG_TRY(finish(ctx, draft));
    return draft->counted.count ? mg_keep_observed(ctx, draft) : MARGENT_OK;
}

margent_error margent_input_read(margent_context *ctx, const margent_input *input,
                                 margent_problem **problem)
{
    MG_CHARGE_TO(ctx);
    mg_draft draft;
    margent_error err = mg_draft_open(ctx, &input->settings, &draft);
    if (!err) err = read_all(ctx, &draft, input);
    return mg_draft_close(ctx, &draft, err, problem);
}

static margent_error tabulate(margent_context *ctx, mg_draft *draft, const mg_source *records)
{
    const mg_origin *origin;
    mg_sheet sheet;
    draft->tabulated = true;
    MG_TRY(mg_source_load(ctx, draft, records, &origin, &sheet, NULL));
    MG_TRY(mg_read_data(ctx, draft, origin, &sheet));
    return finish(ctx, draft);
}

margent_error margent_tabulate(margent_context *ctx, const margent_input *input,
                               const char *const *over, int over_count, int all,
                               margent_problem **problem)
{
    MG_CHARGE_TO(ctx);
    *problem = NULL;
    const mg_source *records = first_records(input);
    if (!records || (over_count <= 0 && all <= 0 && !input->settings.wanted))
        return mg_fail(ctx, MARGENT_ERROR_USAGE,
                       "tabulate needs records, and `over=`, `all=`, `mean=` or `sum=`");
    mg_settings settings = input->settings;
    settings.over = NULL;
    settings.all = all;
    mg_draft draft;
    margent_error err = mg_draft_open(ctx, &settings, &draft);
    for (int i = 0; !err && i < over_count; i++)
        err = mg_settings_set(ctx, &settings, &draft.scratch, "over", over[i]);
    if (!err) err = tabulate(ctx, &draft, records);
    return mg_draft_close(ctx, &draft, err, problem);
}
