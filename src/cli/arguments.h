/* The command line. */
#ifndef HEAT_ARGUMENTS_H
#define HEAT_ARGUMENTS_H

#include "heat.h"

#include <stdio.h>

typedef struct {
    int count;
    char **words;      /* the program's name first */
    bool is_silent;    /* --quiet or --json: standard output is not for people. Set by parsing */
    bool measures_mpi; /* --check or --halo-self. So is this */
} HeatArguments;

HeatStatus heat_arguments_parse(HeatArguments *arguments, HeatOptions *options, HeatError *error);

/* Prints, quoted for a shell, the command that continues a run that stopped in `directory`. */
void heat_arguments_print_resume(const HeatArguments *arguments, int ranks, const char *directory,
                                 FILE *stream);

#endif
