#include "io/picture/scale.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

HeatUnit heat_unit_for(double largest)
{
    static const HeatUnit units[] = {{"k", 1e3}, {"", 1}, {"m", 1e-3}, {"µ", 1e-6}, {"n", 1e-9}};
    int n = largest < 1e4;
    while (n + 1 < HEAT_LENGTH(units) && largest < 0.9 * units[n].size) {
        n++;
    }
    return units[n];
}

HeatValueRange heat_range_between(double lo, double hi)
{
    if (!isfinite(lo) || !isfinite(hi)) {
        return (HeatValueRange){0, 1};
    }
    const double size = fmax(fabs(lo), fabs(hi));
    if (hi - lo > fmax(1e-12 * size, 1e-290)) {
        return (HeatValueRange){lo, hi};
    }
    const double margin = fmax(1, size / 100);
    return (HeatValueRange){fmax(lo - margin, -DBL_MAX), fmin(lo + margin, DBL_MAX)};
}

static void write_label(char *label, size_t size, double value, double step, HeatValueRange range)
{
    const int first = (int)floor(log10(fmax(fabs(range.lo), fabs(range.hi))));
    const int last = (int)floor(log10(step) + 0.01);
    if (value == 0) {
        snprintf(label, size, "0");
    } else if (first > 5 || first < -3) {
        snprintf(label, size, "%.*g", first - last + 1, value);
    } else {
        snprintf(label, size, "%.*f", last < 0 ? -last : 0, value);
    }
}

HeatTicks heat_ticks_choose(HeatValueRange range, int parts)
{
    const double slack = 1e-6; /* keeps a mark that round-off puts just beyond an end */
    const double most = fmin(fmax(parts, 2), HEAT_MAX_TICKS - 1);
    const double least_step = (range.hi / most - range.lo / most) * (1 - slack);
    const double power = pow(10, floor(log10(least_step)));
    const double factors[] = {1, 2, 5, 10};
    double step = power;
    for (int n = 0; n < HEAT_LENGTH(factors) && step < least_step; n++) {
        step = fmin(power * factors[n], DBL_MAX);
    }
    HeatTicks ticks = {.share_step = step / 2 / (range.hi / 2 - range.lo / 2)};
    const double first = ceil(range.lo / step - slack);
    while (ticks.count < HEAT_MAX_TICKS && first + ticks.count <= range.hi / step + slack) {
        const double value = (first + ticks.count) * step;
        ticks.share[ticks.count] = heat_range_share(range, value);
        write_label(ticks.label[ticks.count], sizeof ticks.label[0], value, step, range);
        ticks.count++;
    }
    return ticks;
}

/* From Björn Ottosson's Oklab, in which equal distances look about equal, to sRGB. */
static HeatColour from_oklab(double lightness, double a, double b)
{
    const double l = pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    const double m = pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    const double s = pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    const double light[3] = {+4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s,
                             -1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s,
                             -0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s};
    HeatColour colour;
    for (int n = 0; n < 3; n++) {
        const double x = fmin(fmax(light[n], 0), 1);
        const double coded = x < 0.0031308 ? 12.92 * x : 1.055 * pow(x, 1 / 2.4) - 0.055;
        colour.rgb[n] = (uint8_t)lround(255 * coded);
    }
    return colour;
}

/* Half a turn of a helix: lightness and hue rise steadily, and the chroma bulges as far as a screen
 * allows. Lightness alone carries the order, so it reads in grey and to the colour-blind. */
void heat_palette_fill(HeatColour palette[HEAT_PALETTE_SIZE])
{
    for (int n = 0; n < HEAT_PALETTE_SIZE; n++) {
        const double t = n / (HEAT_PALETTE_SIZE - 1.0);
        const double hue = (275 + 192 * t) * M_PI / 180;
        const double chroma = 0.085 + 0.045 * t + 0.085 * sin(M_PI * t);
        palette[n] = from_oklab(0.21 + 0.74 * t, chroma * cos(hue), chroma * sin(hue));
    }
}
