/* The words in a header that say what a column holds. */
#ifndef MG_IO_READ_WORDS_H
#define MG_IO_READ_WORDS_H

#include "io/read/label.h"

/* Whether the name gives a unit. If not, *unit is a count. */
static inline bool mg_unit_of(const char *name, mg_unit *unit)
{
    *unit = MG_UNIT_COUNT;
    if (mg_is_one_of(name, "p|prob|probability|prop|proportion|share|"))
        *unit = MG_UNIT_PROBABILITY;
    else if (mg_is_one_of(name, "percent|per cent|percentage|pct|%|"))
        *unit = MG_UNIT_PERCENT;
    return *unit != MG_UNIT_COUNT ||
           mg_is_one_of(name, "count|counts|n|freq|frequency|count(*)|count_star()|count_all|");
}

static inline bool mg_is_value_name(const char *name)
{
    mg_unit unit;
    return mg_unit_of(name, &unit);
}

/* Whether a column that is known to hold the values shows that a program wrote the table. Polars
 * heads its counts len, which elsewhere is as likely to be a variable. */
static inline bool mg_is_tidy_name(const char *name)
{
    return mg_is_value_name(name) || mg_is_one_of(name, "len|");
}

/* Whether a last column with this name is far likelier to hold values than to be a state. */
static inline bool mg_suggests_values(const char *name)
{
    return mg_is_value_name(name) ||
           mg_is_one_of(name, "value|values|obs_value|observation|number|estimate|target|weight|"
                              "size|len|people|persons|population|pop|households|");
}

/* Beside a column of variables' names, it heads their states. */
static inline bool mg_is_level_name(const char *name)
{
    return mg_is_one_of(name, "level|levels|category|state|value|label|code|response|");
}

/* Whether one of the `words`, as in mg_is_one_of(), stands in the text between other than letters.
 */
bool mg_has_word(const char *text, const char *words);

static inline bool mg_is_code_name(const char *name)
{
    return mg_has_word(name, "code|id|geoid|mnemonic|");
}

/* How much a label sounds like a total. Only the figures, or the user, settle it. */
typedef enum mg_sound {
    MG_IS_STATE = -1,
    MG_SILENT,
    MG_HINTS_TOTAL,
    MG_SAYS_TOTAL,
    MG_IS_TOTAL
} mg_sound;

mg_sound mg_sound_of(const char *label);

/* Rounding and noise do not move a true total further than this from the sum of its parts. */
#define MG_MOST_DRIFT 0.1
/* A label that only hints at a total must come this near. */
#define MG_LIKELY_DRIFT 0.02
/* How many last digits an office moves a figure by. */
enum { MG_PERTURBATION = 5 };

/* What programs call a column that had no name. */
static inline bool mg_is_no_name(const char *name)
{
    return mg_is_one_of(name, "|unnamed: 0|unnamed: 0.1|...1|row labels|column labels|");
}

/* One space before a label may be a slip. */
enum { MG_LEAST_INDENT = 2 };

/* Whether a label says that it is a part of the one before it. */
bool mg_says_part(const char *label);

#endif
