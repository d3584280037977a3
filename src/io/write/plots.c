/* The page's plots: convergence, the histogram of weights, and their balance. */
#include <string.h>

#include "io/write/frame.h"
#include "io/write/page.h"
#include "io/write/ranking.h"
#include "margent/result.h"

enum { WIDTH = 420, HEIGHT = 230, LEFT = 62, RIGHT = 395, TOP = 12, BOTTOM = 186 };
enum { MOST_PLOTS = 4, BINS = 30, MOST_BALANCED = 12, LABEL_WIDTH = 150, LABEL_BYTES = 20 };
static const double ROUNDING = 1e-12;

/* From `low` to `high` in steps of 1, 2 or 5 times a power of ten. */
typedef struct axis {
    double low, high, step;
    bool logarithmic; /* its values are powers of ten */
} axis;

static axis axis_over(double low, double high, double least_step)
{
    double span = fmax(high - low, fmax(1e-4 * fabs(high), 1e-100));
    double step = fmax(least_step, pow(10, floor(log10(span / 4))));
    step *= span / step > 25 ? 10 : span / step > 10 ? 5 : span / step > 5 ? 2 : 1;
    low = floor(low / step) * step;
    return (axis){low, fmax(ceil(high / step) * step, low + step), step, false};
}

static long pixel(const axis *a, double value, int from, int to)
{
    double share = fmin(1, fmax(0, (value - a->low) / (a->high - a->low)));
    return lround(from + share * (to - from));
}

static void put_ticks(mg_writer *writer, const axis *a, bool vertical)
{
    for (long i = 0; i <= lround((a->high - a->low) / a->step); i++) {
        double value = (round(a->low / a->step) + (double)i) * a->step;
        long at = vertical ? pixel(a, value, BOTTOM, TOP) : pixel(a, value, LEFT, RIGHT);
        if (vertical)
            mg_putf(writer, "<path d=\"M%d %ldH%d\"/><text text-anchor=\"end\" x=\"%d\" y=\"%ld\">",
                    LEFT, at, RIGHT, LEFT - 6, at + 4);
        else
            mg_putf(writer, "<text text-anchor=\"middle\" x=\"%ld\" y=\"%d\">", at, BOTTOM + 18);
        mg_putf(writer, "%s</text>\n", mg_figure(a->logarithmic ? pow(10, value) : value).text);
    }
}

static void open_plot(mg_writer *writer, const char *name, const axis *x, const axis *y,
                      const char *x_title)
{
    mg_putf(writer,
            "<figure class=\"%s\"><svg viewBox=\"0 0 %d %d\" role=\"img\" "
            "aria-label=\"A plot of the %s\">\n",
            name, WIDTH, HEIGHT, name);
    put_ticks(writer, x, false);
    put_ticks(writer, y, true);
    mg_putf(writer, "<text text-anchor=\"middle\" x=\"%d\" y=\"%d\">%s</text>\n",
            (LEFT + RIGHT) / 2, HEIGHT - 6, x_title);
}

/* The steps of one stage. */
typedef struct course {
    const margent_progress *steps;
    int count;
} course;

typedef enum series { LOWER, UPPER, ERROR } series;

static double value_of(const margent_progress *step, series which)
{
    return which == LOWER ? step->lower : which == UPPER ? step->upper : log10(step->error);
}

/* The ends of a series, which are crossed if it has no points. */
static mg_range extent(course c, series which)
{
    mg_range range = {INFINITY, -INFINITY};
    for (int i = 0; i < c.count; i++) {
        double value = value_of(&c.steps[i], which);
        if (isfinite(value)) range = (mg_range){fmin(range.low, value), fmax(range.high, value)};
    }
    return range;
}

/* By more than rounding, and by enough to show on an axis. */
static bool moves(mg_range range)
{
    return range.high - range.low > fmax(ROUNDING, 1e-5 * fabs(range.high));
}

static void put_line(mg_writer *writer, course c, series which, const axis *x, const axis *y)
{
    mg_putf(writer, "<path class=\"%s\" d=\"", which == UPPER ? "upper" : "lower");
    for (int i = 0, points = 0; i < c.count; i++) {
        double value = value_of(&c.steps[i], which);
        if (isfinite(value))
            mg_putf(writer, "%c%ld %ld", points++ ? 'L' : 'M',
                    pixel(x, 1000 * c.steps[i].seconds, LEFT, RIGHT), pixel(y, value, BOTTOM, TOP));
    }
    mg_put(writer, "\"/>\n");
}

static bool put_course(mg_writer *writer, course c)
{
    mg_range below = extent(c, LOWER), above = extent(c, UPPER), errors = extent(c, ERROR);
    bool bounds = moves(below) || moves(above);
    if (!bounds && !(moves(errors) && errors.high > log10(ROUNDING))) return false;
    bool lower = bounds && isfinite(below.low), upper = bounds && isfinite(above.low);
    axis x = axis_over(1000 * c.steps[0].seconds, 1000 * c.steps[c.count - 1].seconds, 0);
    axis y = bounds ? axis_over(fmin(below.low, above.low), fmax(below.high, above.high), 0)
                    : axis_over(errors.low, errors.high, 1);
    y.logarithmic = !bounds;
    open_plot(writer, "convergence", &x, &y, "milliseconds");
    if (lower) put_line(writer, c, LOWER, &x, &y);
    if (upper) put_line(writer, c, UPPER, &x, &y);
    if (y.logarithmic) put_line(writer, c, ERROR, &x, &y);
    mg_putf(writer, "</svg><figcaption>%s: %s%s%s%s</figcaption></figure>\n", c.steps->stage,
            upper ? "<b class=\"upper\">the best found</b>" : "", lower && upper ? " and " : "",
            lower ? "<b class=\"lower\">the lower bound</b>" : "",
            y.logarithmic ? "<b class=\"lower\">the largest error in a cell</b>" : "");
    return true;
}

void mg_put_convergence(mg_writer *writer, const mg_trace *trace)
{
    mg_writer plots = {0};
    for (int first = 0, drawn = 0; first < trace->count && drawn < MOST_PLOTS;) {
        course c = {&trace->points[first], 0};
        for (; first < trace->count && !strcmp(trace->points[first].stage, c.steps->stage); first++)
            c.count++;
        /* From here on, the steps are those of other problems. */
        if (!strcmp(c.steps->stage, "conflict") || !strcmp(c.steps->stage, "bounds")) break;
        drawn += put_course(&plots, c);
    }
    if (plots.length)
        mg_putf(writer, "<h2>Convergence</h2>\n<div class=\"row\">\n%s</div>\n",
                mg_writer_text(&plots));
    mg_writer_drop(&plots, writer);
}

/* Counts the weights of all zones into the bins of `x`, or without bins finds their range. */
static void scan_weights(const margent_result *result, axis *x, double *bins)
{
    for (size_t z = 0; z < mg_zone_count(result); z++) {
        const margent_result *zone = mg_zone(result, z);
        if (!zone->record_weights || !mg_shows_distribution(zone)) continue;
        double per_unit = BINS / (x->high - x->low);
        for (size_t r = 0; r < zone->problem->records.count; r++) {
            double weight = zone->record_weights[r], place = (weight - x->low) * per_unit;
            if (bins)
                bins[place >= BINS ? BINS - 1 : place > 0 ? (int)place : 0]++;
            else if (weight > x->high)
                x->high = weight;
        }
    }
}

/* How far a row of the balance is off its target, in percent: column 1 is before, and 2 after. */
static double percent_off(const margent_frame *balance, size_t row, int column)
{
    const double *numbers = mg_frame_numbers(balance, row);
    return 100 * (numbers[column] - numbers[0]) / fabs(numbers[0]);
}

static void put_balance_label(mg_writer *writer, const margent_problem *problem,
                              const margent_frame *balance, size_t row)
{
    const int *codes = mg_frame_codes(balance, row);
    const char *cell = balance->columns[1].levels[codes[1]],
               *heading = problem->tables[codes[0]].heading;
    mg_writer label = {0};
    if (heading) mg_putf(&label, "%s ", heading);
    if (!heading || problem->layout.tables[codes[0]].arity) mg_put(&label, cell);
    if (label.length > LABEL_BYTES) {
        label.length = LABEL_BYTES;
        while (label.length && (label.data[label.length] & 0xC0) == 0x80) label.length--;
        mg_put(&label, "…");
    }
    mg_put_html(writer, mg_writer_text(&label));
    mg_writer_drop(&label, writer);
}

static void put_balance(mg_writer *writer, const margent_problem *problem,
                        const margent_frame *balance)
{
    mg_ranking worst = {.limit = MOST_BALANCED};
    double reach = 1;
    for (size_t row = 0; row < balance->row_count; row++) {
        double off = fabs(percent_off(balance, row, 1));
        if (!isfinite(off) || !isfinite(percent_off(balance, row, 2))) continue;
        mg_rank(&worst, row, off);
        reach = fmax(reach, fmax(off, fabs(percent_off(balance, row, 2))));
    }
    if (!worst.count) return;
    reach = axis_over(0, reach, 0).high;
    axis x = {-reach, reach, reach, false};
    mg_putf(writer,
            "<figure class=\"balance\"><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"A plot "
            "of the balance\">\n",
            WIDTH, HEIGHT);
    for (int side = -1; side <= 1; side++) {
        long at = pixel(&x, side * reach, LABEL_WIDTH, RIGHT);
        mg_putf(
            writer,
            "<path d=\"M%ld %dV%d\"/><text text-anchor=\"middle\" x=\"%ld\" y=\"%d\">%s%%</text>\n",
            at, TOP, BOTTOM, at, BOTTOM + 18, mg_figure(side * reach).text);
    }
    for (int i = 0; i < worst.count; i++) {
        int y = TOP + (2 * i + 1) * (BOTTOM - TOP) / (2 * worst.count);
        long from = pixel(&x, percent_off(balance, worst.items[i], 1), LABEL_WIDTH, RIGHT);
        long to = pixel(&x, percent_off(balance, worst.items[i], 2), LABEL_WIDTH, RIGHT);
        mg_putf(writer,
                "<path d=\"M%ld %dH%ld\"/><circle class=\"before\" cx=\"%ld\" cy=\"%d\" r=\"4\"/>"
                "<circle class=\"after\" cx=\"%ld\" cy=\"%d\" r=\"3\"/><text text-anchor=\"end\" "
                "x=\"%d\" y=\"%d\">",
                from, y, to, from, y, to, y, LABEL_WIDTH - 10, y + 4);
        put_balance_label(writer, problem, balance, worst.items[i]);
        mg_put(writer, "</text>\n");
    }
    mg_put(
        writer,
        "</svg><figcaption>The cells furthest off their targets, <b class=\"upper\">before</b> and "
        "<b class=\"lower\">after</b> weighting; balance.csv has them all</figcaption></figure>\n");
}

margent_error mg_put_weight_plots(margent_context *ctx, mg_writer *writer,
                                  const margent_result *result)
{
    axis x = {0};
    double bins[BINS] = {0}, fullest = 0;
    scan_weights(result, &x, NULL);
    if (!(x.high > 0 && isfinite(x.high))) return MARGENT_OK;
    x = axis_over(0, x.high, 0);
    scan_weights(result, &x, bins);
    for (int b = 0; b < BINS; b++) fullest = fmax(fullest, bins[b]);
    axis y = axis_over(0, fullest, 1);
    mg_put(writer, "<h2>Weights</h2>\n<div class=\"row\">");
    open_plot(writer, "histogram", &x, &y, "fitted weight");
    for (int b = 0; b < BINS; b++) {
        long top = (long)fmin((double)pixel(&y, bins[b], BOTTOM, TOP), BOTTOM - 1);
        if (bins[b] > 0)
            mg_putf(
                writer,
                "<rect x=\"%d\" y=\"%ld\" width=\"%d\" height=\"%ld\"><title>%s</title></rect>\n",
                LEFT + b * (RIGHT - LEFT) / BINS, top, (RIGHT - LEFT) / BINS - 1, BOTTOM - top,
                mg_figure(bins[b]).text);
    }
    mg_put(writer, "</svg><figcaption>How many records have each weight</figcaption></figure>\n");
    margent_frame *balance = NULL;
    if (!result->zones) MG_TRY(margent_result_frame(ctx, result, MARGENT_PART_BALANCE, &balance));
    if (balance) put_balance(writer, result->problem, balance);
    margent_frame_free(balance);
    mg_put(writer, "</div>\n");
    return MARGENT_OK;
}
