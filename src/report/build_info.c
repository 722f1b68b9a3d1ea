/* What this program was made from. The libraries are asked, since a shared one may have changed. */
#include "report/sections.h"

#include <hdf5.h>
#include <hwloc.h>
#include <stdio.h>

#if defined(__clang__) || defined(__NVCOMPILER) || defined(_CRAYC)
#define COMPILER __VERSION__
#else
#define COMPILER "GCC " __VERSION__
#endif

typedef struct {
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    char hdf5[48];
} Libraries;

static void ask_libraries(Libraries *libraries)
{
    int length = 0;
    MPI_Get_library_version(libraries->mpi, &length);
    /* Its first words name it. Pages may follow, and MPICH pads with blanks. */
    char *to = libraries->mpi;
    for (const char *at = to; *at && *at != ',' && *at != '\n'; at++) {
        if (*at != ' ' && *at != '\t') {
            *to++ = *at;
        } else if (to > libraries->mpi && to[-1] != ' ') {
            *to++ = ' ';
        }
    }
    *to = '\0';
    unsigned version[3] = {0};
    H5get_libversion(&version[0], &version[1], &version[2]);
    snprintf(libraries->hdf5, sizeof libraries->hdf5, "%u.%u.%u", version[0], version[1],
             version[2]);
}

HeatJson heat_report_open_json(HeatText *text)
{
    HeatJson json = {.text = text};
    heat_json_open_object(&json, NULL, HEAT_JSON_BLOCK);
    heat_json_integer(&json, "format", 1);
    heat_json_string(&json, "version", HEAT_VERSION);
    return json;
}

void heat_report_close_json(HeatJson *json)
{
    Libraries libraries;
    ask_libraries(&libraries);
    heat_json_open_object(json, "build", HEAT_JSON_BLOCK);
    heat_json_string(json, "compiler", COMPILER);
    heat_json_string(json, "mpi", libraries.mpi);
    heat_json_string(json, "hdf5", libraries.hdf5);
    heat_json_string(json, "hwloc", HWLOC_VERSION);
    heat_json_open_array(json, "backends", HEAT_JSON_LINE);
    for (int n = 0; heat_backend_at(n); n++) {
        heat_json_string(json, NULL, heat_backend_name(heat_backend_at(n)));
    }
    heat_json_close_array(json);
    heat_json_close_object(json);
    heat_json_close_object(json);
}

void heat_report_version(HeatText *text)
{
    Libraries libraries;
    ask_libraries(&libraries);
    heat_text_add(text, "heat_mpi %s\n  back ends ", HEAT_VERSION);
    for (int n = 0; heat_backend_at(n); n++) {
        heat_text_add(text, " %s", heat_backend_name(heat_backend_at(n)));
    }
    heat_text_add(text, "\n  compiler   %s\n  MPI        %s\n  HDF5       %s\n  hwloc      %s\n",
                  COMPILER, libraries.mpi, libraries.hdf5, HWLOC_VERSION);
}
