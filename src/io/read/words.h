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
    return *unit != MG_UNIT_COUNT || mg_is_one_of(name, "count|counts|n|freq|frequency|");
}

static inline bool mg_is_value_name(const char *name)
{
    mg_unit unit;
    return mg_unit_of(name, &unit);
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

/* What programs call a column that had no name. */
static inline bool mg_is_no_name(const char *name)
{
    return mg_is_one_of(name, "|unnamed: 0|unnamed: 0.1|...1|row labels|column labels|");
}

#endif
