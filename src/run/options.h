/* What the user asked for, parsed. Nothing here is collective. */
#ifndef HEAT_OPTIONS_H
#define HEAT_OPTIONS_H

#include "heat.h"
#include "io/case/case_file.h"
#include "sim/sim.h"

/* A number of steps or a duration; with both 0, never. */
typedef struct {
    int64_t steps;
    double seconds;
} HeatPeriod;

/* The strings are its own, and NULL where they were not given. */
struct HeatOptions {
    char *case_path, *case_text;
    char **overrides;
    int override_count;
    HeatHostArray labels;

    char *output, *restart;
    bool overwrite, resume, keep_history;
    HeatPeriod checkpoint_every;
    int keep_checkpoints;
    double wall_time; /* seconds after `started`, or 0 */
    double started;   /* by heat_clock_now */

    char *backend;
    void **kept_node; /* as in HeatMachineOptions */
    int split[3];
    HeatTuning tuning;

    char *verify, *topology;
    int plan_ranks, ranks_per_node;
    bool check, help, version, json, quiet;

    HeatProgressCallback *on_progress;
    HeatMessageCallback *on_message;
    void *progress_context, *message_context;
};

HeatOptions *heat_options_copy(const HeatOptions *options, HeatError *error);

/* Refuses options that make no sense together. */
HeatStatus heat_options_check(const HeatOptions *options, HeatError *error);

/* Whether a case was given, as a file or as text. */
bool heat_options_has_case(const HeatOptions *options);

HeatCaseInput heat_options_case(const HeatOptions *options);

/* Gives the lines of `text` to the message callback, and frees it. */
void heat_options_deliver(const HeatOptions *options, HeatMessageKind kind, HeatText *text);

#endif
