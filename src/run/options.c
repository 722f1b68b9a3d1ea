/* One table of options drives heat_options_set, the command line and --help. */
#include "run/options.h"

#include "base/clock.h"
#include "report/report.h"
#include "run/values.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    FLAG,
    TEXT,
    OVERRIDE,
    COUNT,
    SPLIT,
    HALO,
    PERIOD,
    DURATION
} Type;

typedef struct {
    const char *name, *argument;
    Type type;
    size_t member;
    const char *help; /* NULL: not for the command line */
} Option;

#define AT(member) offsetof(HeatOptions, member)

static const Option table[] = {
    {"case", "FILE", TEXT, AT(case_path), NULL},
    {"case-text", "YAML", TEXT, AT(case_text), NULL},
    {"keep-history", "", FLAG, AT(keep_history), NULL},
    {"set", "KEY=VALUE", OVERRIDE, AT(overrides),
     "override a key of the case: --set 'grid.cells=[512,512]'; repeatable"},
    {"output", "DIR", TEXT, AT(output),
     "default: the first unused of heat-out, heat-out-2, ...; with --resume, the last used"},
    {"overwrite", "", FLAG, AT(overwrite), "replace an earlier run's files in DIR"},
    {"backend", "NAME", TEXT, AT(backend), "auto, or one of those that --version lists"},
    {"halo", "MODE", HALO, AT(tuning.halo),
     "auto, direct (device pointers go to MPI) or staged (through the host)"},
    {"halo-self", "", FLAG, AT(tuning.halo_self),
     "for benchmarks: a rank that is its own neighbour still goes through MPI"},
    {"split", "2x2x1", SPLIT, AT(split), "ranks along x, y and z; default: the least halo traffic"},
    {"depth", "N", COUNT, AT(tuning.depth), "steps per pass through memory; 1: the plain kernels"},
    {"tile", "N", COUNT, AT(tuning.tile), "cells per tile along the streamed axis of such a pass"},
    {"checkpoint-every", "N", PERIOD, AT(checkpoint_every),
     "N steps, a duration (90s, 30m, 2h) or never; default 30m"},
    {"keep-checkpoints", "N", COUNT, AT(keep_checkpoints), "keep the newest N; default 2"},
    {"resume", "", FLAG, AT(resume),
     "go on from the newest sound state in DIR; start afresh if it has none"},
    {"restart", "FILE", TEXT, AT(restart), "go on from FILE, which carries its own case"},
    {"wall-time", "LIMIT", DURATION, AT(wall_time),
     "checkpoint and stop before LIMIT: 23:30:00, 1-00:00:00, 90m"},
    {"verify", "FILE", TEXT, AT(verify), "check a result, checkpoint or frame, and describe it"},
    {"plan", "RANKS", COUNT, AT(plan_ranks),
     "run nothing: print the split, memory, disk and placement"},
    {"topology", "FILE.xml", TEXT, AT(topology), "with --plan: a node saved by lstopo"},
    {"ranks-per-node", "N", COUNT, AT(ranks_per_node), "with --plan; default: one per device"},
    {"check", "", FLAG, AT(check), "measure this machine's devices and links, and judge them"},
    {"json", "", FLAG, AT(json),
     "print the summary, or any other report, as JSON and nothing else"},
    {"quiet", "", FLAG, AT(quiet), "print only warnings and errors"},
    {"help", "", FLAG, AT(help), "print this"},
    {"version", "", FLAG, AT(version), "print the version, the libraries and the back ends"},
};

static const Option *find(const char *name)
{
    for (int n = 0; n < HEAT_LENGTH(table); n++) {
        if (strcmp(name, table[n].name) == 0) {
            return &table[n];
        }
    }
    return NULL;
}

static void *member_of(HeatOptions *options, const Option *option)
{
    return (char *)options + option->member;
}

HeatOptions *heat_options_create(void)
{
    HeatOptions *options = calloc(1, sizeof *options);
    if (options) {
        options->checkpoint_every.seconds = 30 * 60;
        options->keep_checkpoints = 2;
        options->started = heat_clock_now();
    }
    return options;
}

void heat_options_destroy(HeatOptions *options)
{
    if (!options) {
        return;
    }
    for (int n = 0; n < HEAT_LENGTH(table); n++) {
        if (table[n].type == TEXT) {
            free(*(char **)member_of(options, &table[n]));
        }
    }
    for (int n = 0; n < options->override_count; n++) {
        free(options->overrides[n]);
    }
    free((void *)options->overrides);
    free(options);
}

/* NULL for NULL, and after a failure. */
static char *copy_text(const char *text, HeatError *error)
{
    char *copy = text ? heat_allocate(strlen(text) + 1, 1, error) : NULL;
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

static void add_override(HeatOptions *options, const char *value, HeatError *error)
{
    const size_t count = (size_t)options->override_count + 1;
    char **grown = (char **)realloc((void *)options->overrides, count * sizeof *grown);
    if (!grown) {
        heat_error_record(error, HEAT_FAILED, "out of host memory");
        return;
    }
    options->overrides = grown;
    grown[options->override_count] = copy_text(value, error);
    options->override_count += grown[options->override_count] != NULL;
}

HeatOptions *heat_options_copy(const HeatOptions *options, HeatError *error)
{
    HeatOptions *copy = heat_allocate(1, sizeof *copy, error);
    if (!copy) {
        return NULL;
    }
    *copy = *options;
    for (int n = 0; n < HEAT_LENGTH(table); n++) {
        if (table[n].type == TEXT) {
            char **text = (char **)member_of(copy, &table[n]);
            *text = copy_text(*text, error);
        }
    }
    copy->overrides = NULL;
    copy->override_count = 0;
    for (int n = 0; n < options->override_count; n++) {
        add_override(copy, options->overrides[n], error);
    }
    return copy;
}

/* Returns NULL, or what the value should have been. */
static const char *store(HeatOptions *options, const Option *option, const char *value,
                         HeatError *error)
{
    void *member = member_of(options, option);
    switch (option->type) {
    case FLAG:
        *(bool *)member = true;
        return NULL;
    case TEXT:
        free(*(char **)member);
        *(char **)member = copy_text(value, error);
        return NULL;
    case OVERRIDE:
        add_override(options, value, error);
        return NULL;
    case COUNT:
        return heat_parse_count(value, member) ? NULL : "a whole number from 1 to 2147483647";
    case SPLIT:
        return heat_parse_split(value, member) ? NULL : "ranks along x, y and z, such as 2x2x1";
    case HALO:
        return heat_parse_halo(value, member) ? NULL : "auto, direct or staged";
    case PERIOD:
        return heat_parse_period(value, member) ? NULL
                                                : "a number of steps, a duration (30m) or never";
    default:
        return heat_parse_duration(value, member) ? NULL
                                                  : "a duration: 23:30:00, 1-00:00:00, 90m or 45s";
    }
}

HeatStatus heat_options_set(HeatOptions *options, const char *name, const char *value,
                            HeatError *error)
{
    *error = (HeatError){0};
    const Option *option = find(name);
    if (!option) {
        return heat_fail(error, HEAT_BAD_INPUT, "unknown option --%s; --help lists them", name);
    }
    if (option->type == FLAG && value) {
        return heat_fail(error, HEAT_BAD_INPUT, "--%s takes no value", name);
    }
    if (option->type != FLAG && !(value && *value)) {
        return heat_fail(error, HEAT_BAD_INPUT, "--%s needs a value: --%s %s", name, name,
                         option->argument);
    }
    const char *wanted = store(options, option, value, error);
    if (wanted) {
        return heat_fail(error, HEAT_BAD_INPUT, "--%s %s: expected %s", name, value, wanted);
    }
    return error->status;
}

void heat_options_set_labels(HeatOptions *options, const uint16_t *labels, const int64_t count[3])
{
    options->labels =
        (HeatHostArray){heat_box_of_size(count[0], count[1], count[2]), labels, sizeof *labels};
}

bool heat_options_takes_value(const char *name)
{
    const Option *option = find(name);
    return option && option->type != FLAG;
}

void heat_options_on_progress(HeatOptions *options, HeatProgressCallback *callback, void *context)
{
    options->on_progress = callback;
    options->progress_context = context;
}

void heat_options_on_message(HeatOptions *options, HeatMessageCallback *callback, void *context)
{
    options->on_message = callback;
    options->message_context = context;
}

bool heat_options_has_case(const HeatOptions *options)
{
    return options->case_path || options->case_text;
}

HeatStatus heat_options_check(const HeatOptions *options, HeatError *error)
{
    const bool has_case = heat_options_has_case(options);
    const int tasks = (options->verify != NULL) + (options->plan_ranks > 0) + options->check +
                      (options->resume || options->restart);
    const char *fault = NULL;
    if (options->case_path && options->case_text) {
        fault = "give the case as a file or as text, not both";
    } else if (tasks > 1) {
        fault = "give only one of --verify, --plan, --check and --resume or --restart";
    } else if ((options->topology || options->ranks_per_node) && !options->plan_ranks) {
        fault = "--topology and --ranks-per-node only go with --plan RANKS";
    } else if ((options->verify || options->check) && (has_case || options->override_count)) {
        fault = "--verify and --check take no case and no --set";
    }
    return fault ? heat_fail(error, HEAT_BAD_INPUT, "%s", fault) : HEAT_OK;
}

HeatCaseInput heat_options_case(const HeatOptions *options)
{
    return (HeatCaseInput){options->case_path, options->case_text,
                           (const char *const *)options->overrides, options->override_count,
                           options->labels};
}

void heat_options_deliver(const HeatOptions *options, HeatMessageKind kind, HeatText *text)
{
    if (options->on_message && text->length > 0) {
        if (text->chars[text->length - 1] == '\n') {
            text->chars[text->length - 1] = '\0';
        }
        options->on_message(options->message_context, kind, text->chars);
    }
    heat_text_free(text);
}

static void add_help(HeatText *text)
{
    heat_text_add(text, "Usage: heat_mpi [CASE.yaml] [OPTION...]\n"
                        "Solves heat conduction. With no case, it solves the heated plate.\n\n");
    for (int n = 0; n < HEAT_LENGTH(table); n++) {
        const Option *option = &table[n];
        if (option->help) {
            heat_text_add(text, "  --%s %-*s %s\n", option->name, 18 - (int)strlen(option->name),
                          option->argument, option->help);
        }
    }
    heat_text_add(text, "\nExit status: 0 done, 1 failed, 2 bad input, 3 not converged,\n"
                        "75 stopped with a checkpoint (run it again with --resume).\n\n"
                        "Keys of the case file:\n");
    heat_case_describe_keys(text);
}

bool heat_options_inform(const HeatOptions *options)
{
    HeatText text = {0};
    if (options->help) {
        add_help(&text);
    } else if (options->version) {
        heat_report_version(&text);
    }
    heat_options_deliver(options, HEAT_MESSAGE_REPORT, &text);
    return options->help || options->version;
}
