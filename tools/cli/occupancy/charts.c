/* The three curves, drawn in characters. */
#include "report.h"

#include "../command.h"
#include "base/settings.h"

#include <string.h>

enum {
    COLUMNS = 64,
    ROWS = 4,
};

static bool terminal_takes_utf8(void)
{
    const char *locale = cudli_setting("LC_ALL");
    locale = locale ? locale : cudli_setting("LC_CTYPE");
    locale = locale ? locale : cudli_setting("LANG");
    return locale && (strstr(locale, "UTF") || strstr(locale, "utf"));
}

const char *chart_cell(int eighths)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const letters[] = {" ", "_", "_", ".", ".", ":", ":", "#", "#"};
    return (terminal_takes_utf8() ? blocks : letters)[eighths < 0 ? 0 : eighths > 8 ? 8 : eighths];
}

/* A column stands for the values above its left neighbour's, up to its own. */
static int column_of(const struct curve *curve, int value)
{
    return value > 0 ? (value * COLUMNS - 1) / curve->last : 0;
}

static int value_of(const struct curve *curve, int column)
{
    int value = (column + 1) * curve->last / COLUMNS;
    int step = curve->unit == 1 ? curve->step : 1;
    return value ? (value + step - 1) / step * step : step;
}

static void print_labels(const struct curve *curve, int marked)
{
    printf("       +");
    for (int column = 0; column < COLUMNS; column++)
        printf(column == marked ? "%s^%s" : "-", cli_style(CLI_WARN), cli_style(CLI_PLAIN));
    printf("\n        ");
    for (int value = curve->tick, used = 0; value <= curve->last; value += curve->tick)
        used += printf("%*d", column_of(curve, value) + 1 - used, value / curve->unit);
    putchar('\n');
}

static void print_chart(const struct report *report, enum axis axis)
{
    struct curve curve = curve_along(report, axis);
    int marked = column_of(&curve, curve.present);
    int heights[COLUMNS];
    int tallest = 0;
    for (int column = 0; column < COLUMNS; column++) {
        double percent = column == marked ? report->occupancy.percent
                                          : curve_percent(report, axis, value_of(&curve, column));
        int height = (int)(percent * ROWS * 8 / 100 + 0.5);
        heights[column] = height == 0 && percent > 0 ? 1 : height;
        tallest = heights[column] > tallest ? heights[column] : tallest;
    }
    if (tallest == 0)
        return;
    printf("\n%s%s%s\n", cli_style(CLI_BOLD), curve.title, cli_style(CLI_PLAIN));
    for (int row = ROWS - 1; row >= 0; row--) {
        int end = COLUMNS;
        while (end > 0 && heights[end - 1] <= row * 8)
            end--;
        printf("  %3d%% |", 100 * (row + 1) / ROWS);
        for (int column = 0; column < end; column++)
            printf("%s%s%s", column == marked ? cli_style(CLI_WARN) : "",
                   chart_cell(heights[column] - row * 8),
                   column == marked ? cli_style(CLI_PLAIN) : "");
        putchar('\n');
    }
    print_labels(&curve, marked);
}

void print_charts(const struct report *report)
{
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
        print_chart(report, axis);
}
