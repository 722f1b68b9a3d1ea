#include "arguments.h"

#include <stdlib.h>
#include <string.h>

/* An option and its value, from one word or two. */
typedef struct {
    char name[64];
    const char *value;
    int words;
} Argument;

static Argument argument_at(const HeatArguments *arguments, int index)
{
    const char *word = arguments->words[index];
    if (strcmp(word, "-h") == 0) {
        return (Argument){"help", NULL, 1};
    }
    if (word[0] != '-') {
        return (Argument){"case", word, 1};
    }
    Argument argument = {.words = 1};
    if (word[1] != '-') {
        return argument;
    }
    const size_t length = strcspn(word + 2, "=");
    snprintf(argument.name, sizeof argument.name, "%.*s", (int)length, word + 2);
    const char *next = index + 1 < arguments->count ? arguments->words[index + 1] : NULL;
    if (word[2 + length] == '=') {
        argument.value = word + 3 + length;
    } else if (heat_options_takes_value(argument.name) && next && strncmp(next, "--", 2) != 0) {
        argument.value = next;
        argument.words = 2;
    }
    return argument;
}

static bool is(const Argument *argument, const char *name)
{
    return strcmp(argument->name, name) == 0;
}

static HeatStatus refuse(HeatError *error, const char *fault, const char *word)
{
    snprintf(error->message, sizeof error->message, "%s %s; --help lists the options", fault, word);
    return error->status = HEAT_BAD_INPUT;
}

HeatStatus heat_arguments_parse(HeatArguments *arguments, HeatOptions *options, HeatError *error)
{
    bool has_case = false;
    for (int index = 1; index < arguments->count;) {
        const Argument argument = argument_at(arguments, index);
        if (!argument.name[0]) {
            return refuse(error, "unknown option", arguments->words[index]);
        }
        if (is(&argument, "case") && has_case) {
            return refuse(
                error, "a run takes one case file, and here is a second:", arguments->words[index]);
        }
        if (heat_options_set(options, argument.name, argument.value, error) != HEAT_OK) {
            return error->status;
        }
        has_case = has_case || is(&argument, "case");
        arguments->is_silent =
            arguments->is_silent || is(&argument, "quiet") || is(&argument, "json");
        arguments->measures_mpi |= is(&argument, "check") || is(&argument, "halo-self");
        index += argument.words;
    }
    return HEAT_OK;
}

/* After a space. Control characters go as $'\ooo', so that a terminal does not act on them. */
static void print_word(const char *word, FILE *stream)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=.,:/@%";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    fprintf(stream, " %s", quote);
    for (const unsigned char *letter = (const unsigned char *)word; *letter; letter++) {
        if (*letter == '\'') {
            fputs("'\\''", stream);
        } else if (*letter < ' ' || *letter == 127) {
            fprintf(stream, "'$'\\%03o''", *letter);
        } else {
            fputc(*letter, stream);
        }
    }
    fputs(quote, stream);
}

void heat_arguments_print_resume(const HeatArguments *arguments, int ranks, const char *directory,
                                 FILE *stream)
{
    fputs("To go on:\n ", stream);
    if (ranks > 1) {
        /* An mpiexec that starts its daemons through srun leaves a step of one task a node. */
        const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
        const bool is_srun = tasks && strtol(tasks, NULL, 10) == ranks;
        fprintf(stream, " %s -n %d", is_srun ? "srun" : "mpiexec", ranks);
    }
    print_word(arguments->words[0], stream);
    for (int index = 1; index < arguments->count;) {
        const Argument argument = argument_at(arguments, index);
        const bool is_spent = is(&argument, "output") || is(&argument, "overwrite") ||
                              is(&argument, "restart") || is(&argument, "resume");
        for (int n = 0; n < argument.words && !is_spent; n++) {
            print_word(arguments->words[index + n], stream);
        }
        index += argument.words;
    }
    fputs(" --output", stream);
    print_word(directory, stream);
    fputs(" --resume\n", stream);
}
