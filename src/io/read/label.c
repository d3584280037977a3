#include "io/read/label.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "io/read/caps.h"
#include "margent/problem.h"

/* Room for the longest label after compatibility decomposition, which can expand it sixfold. */
enum { KEY_CHARACTERS = 6 * MG_MOST_LABEL_BYTES + 1 };

/* A label as it is compared, but for the case of ASCII letters. */
typedef struct key {
    const char *text;
    size_t length;
} key;

struct mg_slot {
    const char *label;
    uint64_t hash;
    int group, number;
};

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static unsigned char lower(char c)
{
    return (unsigned char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static key fold(const char *label, utf8proc_int32_t buffer[static KEY_CHARACTERS])
{
    key k = {label, 0};
    unsigned char bits = 0;
    for (; label[k.length]; k.length++) bits |= (unsigned char)label[k.length];
    if (bits & 0x80) {
        const utf8proc_option_t options =
            UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
        utf8proc_ssize_t count =
            utf8proc_decompose((const utf8proc_uint8_t *)label, (utf8proc_ssize_t)k.length, buffer,
                               KEY_CHARACTERS, options);
        if (count >= 0 && count < KEY_CHARACTERS)
            k = (key){(const char *)buffer, (size_t)utf8proc_reencode(buffer, count, 0)};
    }
    while (k.length && is_space(k.text[k.length - 1])) k.length--;
    for (; k.length && is_space(*k.text); k.length--) k.text++;
    return k;
}

bool mg_same_label(const char *a, const char *b)
{
    if (strcmp(a, b) == 0) return true;
    utf8proc_int32_t buffers[2][KEY_CHARACTERS];
    key x = fold(a, buffers[0]), y = fold(b, buffers[1]);
    if (x.length != y.length) return false;
    for (size_t i = 0; i < x.length; i++)
        if (lower(x.text[i]) != lower(y.text[i])) return false;
    return true;
}

char *mg_trim(char *text)
{
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ') text[--length] = '\0';
    return text + strspn(text, " ");
}

size_t mg_whole_length(const char *label)
{
    size_t sign = *label == '-', digits = strspn(label + sign, "0123456789");
    return digits && strcmp(label + sign + digits, ".0") == 0 ? sign + digits : 0;
}

static bool is_float_of(const char *label, const char *whole)
{
    size_t length = mg_whole_length(label);
    return length && strncmp(label, whole, length) == 0 && !whole[length];
}

int margent_label_find(const char *const *labels, int count, const char *label)
{
    int twin = -1;
    for (int i = 0; i < count; i++) {
        if (mg_same_label(labels[i], label)) return i;
        if (is_float_of(labels[i], label) || is_float_of(label, labels[i])) twin = i;
    }
    return twin;
}

const char *mg_label_fault(const char *label)
{
    _Static_assert(MG_MOST_LABEL_BYTES == 1000, "the message below states the limit");
    if (strlen(label) > MG_MOST_LABEL_BYTES) return "is longer than the limit of 1000 bytes";
    while (is_space(*label)) label++;
    return *label ? NULL : "is empty";
}

static uint64_t mix(uint64_t hash)
{
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

uint64_t mg_label_hash(const char *label)
{
    utf8proc_int32_t buffer[KEY_CHARACTERS];
    key k = fold(label, buffer);
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < k.length; i++) hash = (hash ^ lower(k.text[i])) * 0x100000001b3U;
    return mix(hash);
}

bool mg_is_one_of(const char *text, const char *words)
{
    while (*words) {
        size_t i = 0;
        while (words[i] != '|' && lower(text[i]) == (unsigned char)words[i]) i++;
        if (words[i] == '|' && !text[i]) return true;
        while (words[i] != '|') i++;
        words += i + 1;
    }
    return false;
}

margent_error mg_find_variable(margent_context *ctx, const mg_variable *variables, int count,
                               const char *label, int *variable)
{
    for (*variable = 0; *variable < count; ++*variable)
        if (mg_same_label(variables[*variable].name, label)) return MARGENT_OK;
    mg_phrase known = {0};
    for (int v = 0; v < count; v++) mg_phrase_list(&known, variables[v].name);
    return mg_fail(ctx, MARGENT_ERROR_USAGE, "there is no variable \"%s\"; the variables are %s",
                   label, known.text);
}

margent_error mg_find_state(margent_context *ctx, const mg_variable *variable, int state_count,
                            const char *label, int *state)
{
    *state = margent_label_find(variable->states, state_count, label);
    if (*state >= 0) return MARGENT_OK;
    mg_phrase known = {0};
    for (int s = 0; s < state_count; s++) mg_phrase_list(&known, variable->states[s]);
    return mg_fail(ctx, MARGENT_ERROR_USAGE, "%s has no state \"%s\"; its states are %s",
                   variable->name, label, known.text);
}

static uint64_t hash_in_group(int group, const char *label)
{
    return mix(mg_label_hash(label) + (uint64_t)group);
}

/* The slot that has the label, or the free one where it belongs. */
static struct mg_slot *slot_for(const mg_index *index, int group, const char *label, uint64_t hash)
{
    for (size_t at = hash;; at++) {
        struct mg_slot *slot = &index->slots[at & (index->size - 1)];
        if (!slot->label) return slot;
        if (slot->hash == hash && slot->group == group && mg_same_label(slot->label, label))
            return slot;
    }
}

int mg_index_find(const mg_index *index, int group, const char *label)
{
    if (!index->size) return -1;
    const struct mg_slot *slot = slot_for(index, group, label, hash_in_group(group, label));
    return slot->label ? slot->number : -1;
}

static margent_error grow(margent_context *ctx, mg_index *index)
{
    mg_index grown = {.size = index->size ? 2 * index->size : 64, .count = index->count};
    MG_TRY(mg_require_memory(ctx, (double)grown.size * sizeof *grown.slots, "the labels"));
    grown.slots = calloc(grown.size, sizeof *grown.slots);
    if (!grown.slots) return mg_out_of_memory(ctx);
    for (size_t i = 0; i < index->size; i++) {
        const struct mg_slot *old = &index->slots[i];
        if (old->label) *slot_for(&grown, old->group, old->label, old->hash) = *old;
    }
    free(index->slots);
    *index = grown;
    return MARGENT_OK;
}

margent_error mg_index_put(margent_context *ctx, mg_index *index, int group, const char *label,
                           int fresh, int *number)
{
    if (3 * index->count >= 2 * index->size) MG_TRY(grow(ctx, index));
    uint64_t hash = hash_in_group(group, label);
    struct mg_slot *slot = slot_for(index, group, label, hash);
    if (!slot->label) {
        *slot = (struct mg_slot){label, hash, group, fresh};
        index->count++;
    }
    *number = slot->number;
    return MARGENT_OK;
}

void mg_index_free(mg_index *index)
{
    free(index->slots);
    *index = (mg_index){0};
}
