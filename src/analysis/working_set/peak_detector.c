/* A sample is in a peak if it is further from a moving mean than a tolerance. That goes with the
 * variance when the series is restless, and with the mean when it is calm. Samples in a peak are
 * damped before they move the mean, so a short peak leaves the level nearly as it was. */
#include "analysis/working_set/peak_detector.h"

#include <math.h>

/* A variance that decays further changes no decision, but would become subnormal, and slow. */
static const double NEGLIGIBLE = 1e-290;

static double tolerance(const struct peak_detector *detector, double threshold)
{
    double mean = detector->mean, variance = detector->variance;
    double unrest = mean <= 0 ? 1 : 1 - exp(-variance / (2 * mean));
    return unrest * threshold * variance + (1 - unrest) * (threshold / 10) * mean;
}

static void move_level(struct peak_detector *detector, uint64_t window)
{
    if (detector->sample_count++ == 0) {
        detector->mean = detector->filtered;
        return;
    }
    double weight = 2 / ((double)window + 1), deviation = detector->filtered - detector->mean;
    detector->variance = (1 - weight) * (detector->variance + weight * deviation * deviation);
    detector->mean = weight * detector->filtered + (1 - weight) * detector->mean;
    if (detector->variance < NEGLIGIBLE && detector->mean >= 1)
        detector->variance = 0;
}

bool peak_detector_take(struct peak_detector *detector, const struct peak_settings *settings,
                        double sample)
{
    int old_sign = detector->sign;
    bool is_peak = detector->sample_count >= settings->window &&
                   fabs(sample - detector->mean) > tolerance(detector, settings->threshold);
    detector->sign = !is_peak ? 0 : sample > detector->mean ? 1 : -1;
    detector->filtered =
        is_peak ? settings->rate * sample + (1 - settings->rate) * detector->filtered : sample;
    move_level(detector, settings->window);
    return detector->sign != old_sign;
}
