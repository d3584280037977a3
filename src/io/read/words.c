#include "io/read/words.h"

#include <string.h>
#include <strings.h>

static bool is_letter(char c)
{
    return (unsigned char)c >= 0x80 || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

bool mg_has_word(const char *text, const char *words)
{
    while (*text) {
        size_t length = 0;
        while (is_letter(text[length])) length++;
        for (const char *word = words; length && *word; word = strchr(word, '|') + 1)
            if (!strncasecmp(word, text, length) && word[length] == '|') return true;
        text += length ? length : 1;
    }
    return false;
}

bool mg_says_part(const char *label)
{
    static const char *const starts[] = {"of which", "darunter", "davon ", "di cui", "waarvan"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (!strncasecmp(label, starts[i], strlen(starts[i]))) return true;
    return false;
}

mg_sound mg_sound_of(const char *label)
{
    if (mg_has_word(label, "total|totals|subtotal|totaal|totale|totalt|insgesamt|gesamt|zusammen|"))
        return MG_SAYS_TOTAL;
    bool hints = (*label && label[strlen(label) - 1] == ':') ||
                 mg_is_one_of(label, "t|_t|persons|people|") ||
                 mg_has_word(label, "all|alle|both|tot|tous|ensemble|summe|");
    bool answer = !strncasecmp(label, "all of ", 7) || !strncasecmp(label, "all-", 4) ||
                  mg_is_one_of(label, "both|") || mg_has_word(label, "other|others|not|");
    return hints && !answer ? MG_HINTS_TOTAL : MG_SILENT;
}
