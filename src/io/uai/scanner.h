/* The words of a UAI file: numbers between white space, with comments from # to the line's end. */
#ifndef MG_IO_UAI_SCANNER_H
#define MG_IO_UAI_SCANNER_H

#include "base/context.h"

typedef struct mg_scanner {
    margent_context *ctx;
    const char *name;
    const char *text, *end; /* *end is NUL */
    const char *word;       /* the word taken last, or `end` if there was none */
    const char *next;
} mg_scanner;

mg_scanner mg_scanner_new(margent_context *ctx, const char *name, const char *text, size_t length);

/* Each takes one word, and is false if there is none or it is not of that kind. */
bool mg_scan_word(mg_scanner *scanner);
bool mg_scan_integer(mg_scanner *scanner, long low, long high, long *value);
/* The natural logarithm of a number that is not negative. Its exponent may be past a double's. */
bool mg_scan_logarithm(mg_scanner *scanner, double *value);

/* Whether the last word is this one, in any case. */
bool mg_scanned(const mg_scanner *scanner, const char *word);

/* The most words that the rest of the text could hold. */
static inline size_t mg_scanner_room(const mg_scanner *scanner)
{
    return (size_t)(scanner->end - scanner->next) / 2;
}

/* Sets the message: the file and the last word's line, then this text. */
void mg_scanner_complain(const mg_scanner *scanner, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define mg_scan_fail(...) (mg_scanner_complain(__VA_ARGS__), MARGENT_ERROR_INPUT)

/* The same, for "expected THIS, but found WORD". */
void mg_scanner_expected(const mg_scanner *scanner, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define mg_scan_expected(...) (mg_scanner_expected(__VA_ARGS__), MARGENT_ERROR_INPUT)

#endif
