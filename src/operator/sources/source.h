/* One source with a shape: where it heats on this rank, and how much at a scale of 1. */
#ifndef HEAT_SOURCE_H
#define HEAT_SOURCE_H

#include "operator/body/share.h"
#include "operator/loads/field_load.h"
#include "operator/sources/heated.h"

/* A floorplan or a beam has one too, which stays empty. */
typedef struct {
    HeatBox box;                  /* holds its cells */
    HEAT_ARRAY(double) densities; /* the weights of a wide source, dense over `box` */
    double factor;                /* from a weight to watts */
    double weight;                /* of all its cells on this rank */
    unsigned signs;               /* of its weights */
    HeatLoad scaling;             /* has no places if the scale is constant */
    double scale;
    HeatFieldLoad moving; /* of a density that depends on t, which it writes into `densities` */
} HeatPowerTerm;

/* Of source number `index`. Unless that is wide, its cells go to `list`. Collective. Destroy it
 * even after a failure. */
HeatStatus heat_term_create(HeatDomain *domain, HEAT_ARRAY(uint8_t) kinds, int index,
                            HeatPowerTerm *term, HeatHeatedList *list, HeatError *error);
void heat_term_destroy(HeatDomain *domain, HeatPowerTerm *term);

/* Takes the densities of such a one to a moment. */
void heat_term_move(HeatPowerTerm *term, HeatMoment moment);

/* The sum of its weights on this rank. If they move, it waits for the device. */
double heat_term_weight(const HeatPowerTerm *term);

/* Visits coarse tiles that hold all of a source's cells in `box`, or counts their cells. Quick for
 * a box of any size. A beam has none. */
void heat_source_tile(const HeatCase *problem, int index, HeatBox box, HeatTileVisitor *visit,
                      void *context);
int64_t heat_source_count_cells(const HeatCase *problem, int index, HeatBox box);

/* Whether it fills so much of the whole grid that a dense array is smaller than a list; or its
 * density depends on t. */
bool heat_source_is_wide(const HeatCase *problem, int index);

/* "case.yaml:7: sources[0]", as a message about a source begins. */
typedef struct {
    char chars[320];
} HeatSourceName;

HeatSourceName heat_source_name(const HeatCase *problem, int index);

/* The first source whose shape reaches into a cell, or -1. */
int heat_source_reaching(const HeatCase *problem, HeatBox cell);

#endif
