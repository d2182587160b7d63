/* The three curves as SVG, in one row for each report. */
#include "report.h"

#include "../json.h"
#include "base/files.h"

#include <errno.h>
#include <string.h>

enum {
    PANEL_WIDTH = 310,
    PANEL_HEIGHT = 200,
    PANEL_PITCH = 380,
    LEFT = 64,
    TOP = 104,
    ROW_HEIGHT = 368,
    PAGE_WIDTH = LEFT + 2 * PANEL_PITCH + PANEL_WIDTH + 32,
    LONGEST_NAME = 60,
};

/* XML has no way to write control characters or U+FFFE and U+FFFF, so they become U+FFFD. */
static void write_text(FILE *out, const char *text, size_t most_characters)
{
    for (; *text && most_characters; most_characters--) {
        size_t length = utf8_length(text);
        bool banned = (unsigned char)*text < ' ' || strncmp(text, "\xef\xbf\xbe", 3) == 0 ||
                      strncmp(text, "\xef\xbf\xbf", 3) == 0;
        if (length == 0 || banned)
            fputs("&#xfffd;", out);
        else if (strchr("<>&", *text))
            fprintf(out, "&#%d;", *text);
        else
            fwrite(text, 1, length, out);
        text += length ? length : 1;
    }
    if (*text)
        fputs("&#x2026;", out);
}

static double x_of(const struct curve *curve, int value)
{
    return (double)value * PANEL_WIDTH / curve->last;
}

static double y_of(double percent)
{
    return PANEL_HEIGHT * (1 - percent / 100);
}

static void write_axes(FILE *out, const struct curve *curve)
{
    for (int percent = 0; percent <= 100; percent += 25)
        fprintf(out,
                "<path d=\"M0 %.1fH%d\" stroke=\"%s\"/><text x=\"-8\" y=\"%.1f\" "
                "text-anchor=\"end\">%d%%</text>\n",
                y_of(percent), PANEL_WIDTH, percent ? "#e3e6ea" : "#8a929c", y_of(percent) + 4,
                percent);
    for (int value = 0; value <= curve->last; value += curve->tick)
        fprintf(out,
                "<path d=\"M%.1f %dv4\" stroke=\"#8a929c\"/><text x=\"%.1f\" y=\"%d\" "
                "text-anchor=\"middle\">%d</text>\n",
                x_of(curve, value), PANEL_HEIGHT, x_of(curve, value), PANEL_HEIGHT + 18,
                value / curve->unit);
    fprintf(out,
            "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\" font-size=\"13\" "
            "fill=\"#1b1f24\">%s</text>\n",
            PANEL_WIDTH / 2, PANEL_HEIGHT + 40, curve->title);
}

/* Resources come in units, so a value's occupancy holds from the value before it. */
static void write_steps(FILE *out, const struct report *report, enum axis axis,
                        const struct curve *curve)
{
    double level = curve_percent(report, axis, curve->step);
    fprintf(out, "V%.1f", y_of(level));
    for (int value = curve->step; value < curve->last; value += curve->step) {
        double next = curve_percent(report, axis, value + curve->step);
        if (next != level)
            fprintf(out, "H%.1fV%.1f", x_of(curve, value), y_of(next));
        level = next;
    }
    fprintf(out, "H%d", PANEL_WIDTH);
}

static void write_marker(FILE *out, const struct report *report, const struct curve *curve)
{
    double x = x_of(curve, curve->present);
    double y = y_of(report->occupancy.percent);
    fprintf(out,
            "<path d=\"M%.1f %dV%.1f\" stroke=\"#d9480f\" stroke-dasharray=\"3 3\"/>\n"
            "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"5\" fill=\"#d9480f\" stroke=\"#fff\" "
            "stroke-width=\"1.5\"/>\n",
            x, PANEL_HEIGHT, -6.0, x, y);
    fprintf(out,
            "<text x=\"%.1f\" y=\"-11\" text-anchor=\"middle\" font-weight=\"bold\" "
            "fill=\"#d9480f\">%s</text>\n",
            x, phrase_percent(report->occupancy.percent).text);
}

static void write_panel(FILE *out, const struct report *report, enum axis axis)
{
    struct curve curve = curve_along(report, axis);
    fprintf(out, "<g transform=\"translate(%d %d)\">\n", LEFT + (int)axis * PANEL_PITCH, TOP);
    write_axes(out, &curve);
    fprintf(out, "<path fill=\"#1971c2\" fill-opacity=\"0.12\" d=\"M0 %d", PANEL_HEIGHT);
    write_steps(out, report, axis, &curve);
    fprintf(out,
            "V%dZ\"/>\n<path fill=\"none\" stroke=\"#1971c2\" stroke-width=\"2\" "
            "stroke-linejoin=\"round\" d=\"M0 %.1f",
            PANEL_HEIGHT, y_of(curve_percent(report, axis, curve.step)));
    write_steps(out, report, axis, &curve);
    fputs("\"/>\n", out);
    write_marker(out, report, &curve);
    fputs("</g>\n", out);
}

static void write_row(FILE *out, const struct report *report, size_t row)
{
    fprintf(out,
            "<g transform=\"translate(0 %zu)\">\n<text x=\"24\" y=\"30\" font-size=\"16\" "
            "font-weight=\"bold\" fill=\"#1b1f24\">",
            row * ROW_HEIGHT);
    write_text(out, report->kernel ? kernel_name(report) : "Occupancy", LONGEST_NAME);
    fputs(" on ", out);
    write_text(out, phrase_device(report).text, SIZE_MAX);
    fprintf(out,
            "</text>\n<text x=\"24\" y=\"51\" font-size=\"13\">%s</text>\n<text x=\"24\" y=\"69\" "
            "font-size=\"13\">",
            phrase_launch(report).text);
    if (*report->reason)
        fprintf(out, "Cannot run: %s</text>\n", report->reason);
    else
        fprintf(out, "%s occupancy with %s on each SM, limited by %s</text>\n",
                phrase_percent(report->occupancy.percent).text,
                phrase_count(report->occupancy.blocks, "block").text, phrase_limiters(report).text);
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
        write_panel(out, report, axis);
    fputs("</g>\n", out);
}

int write_plot(const char *path, const struct report *reports, size_t count)
{
    FILE *out = cudli_file_open(path, "w");
    if (!out)
        return errno;
    size_t height = count * ROW_HEIGHT;
    fprintf(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d "
        "%zu\" "
        "font-family=\"sans-serif\" font-size=\"11\" fill=\"#4b535d\">\n<title>Occupancy</title>\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
        PAGE_WIDTH, height, PAGE_WIDTH, height);
    for (size_t i = 0; i < count; i++)
        write_row(out, &reports[i], i);
    fputs("</svg>\n", out);
    bool failed = ferror(out);
    return fclose(out) != 0 ? errno : failed ? EIO : 0;
}
