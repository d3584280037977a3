/* The page's plots: convergence, and the histogram of weights. */
#include <string.h>

#include "io/write/page.h"

enum { WIDTH = 420, HEIGHT = 230, LEFT = 62, RIGHT = 395, TOP = 12, BOTTOM = 186 };
enum { MOST_PLOTS = 4, BINS = 30 };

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

/* Widens the range by a series, and says whether that has enough points to draw. */
static bool measure(course c, series which, double range[static 2])
{
    int points = 0;
    for (int i = 0; i < c.count; i++) {
        double value = value_of(&c.steps[i], which);
        if (!isfinite(value)) continue;
        range[0] = fmin(range[0], value);
        range[1] = fmax(range[1], value);
        points++;
    }
    return points > 1;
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
    double bounds[] = {INFINITY, -INFINITY}, errors[] = {INFINITY, -INFINITY};
    bool lower = measure(c, LOWER, bounds), upper = measure(c, UPPER, bounds);
    if (!lower && !upper && !measure(c, ERROR, errors)) return false;
    axis x = axis_over(1000 * c.steps[0].seconds, 1000 * c.steps[c.count - 1].seconds, 0);
    axis y =
        lower || upper ? axis_over(bounds[0], bounds[1], 0) : axis_over(errors[0], errors[1], 1);
    y.logarithmic = !lower && !upper;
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

void mg_put_histogram(mg_writer *writer, const margent_result *result)
{
    axis x = {0};
    double bins[BINS] = {0}, fullest = 0;
    scan_weights(result, &x, NULL);
    if (!(x.high > 0 && isfinite(x.high))) return;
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
    mg_put(writer,
           "</svg><figcaption>How many records have each weight</figcaption></figure></div>\n");
}
