/* From a conformed tree to a HeatCase: the defaults, and the rules that tie one key to another.
 * Private to io/case. The case's strings are the tree's. */
#ifndef HEAT_CASE_BUILD_H
#define HEAT_CASE_BUILD_H

#include "io/case/tree.h"
#include "io/lines.h"

typedef struct {
    HeatCase *problem;
    const HeatYamlNode *root;
    const char *case_path;      /* what other paths are relative to; NULL: the working directory */
    const int64_t *known_count; /* of the grid. If it is given, no file is opened */
    struct HeatAttacher *attacher;
    HeatPool *pool;
    HeatError *error;
} HeatBuilder;

/* Each may use what those before it have built. */
HeatStatus heat_build_tables(const HeatBuilder *builder);
HeatStatus heat_build_grid(const HeatBuilder *builder);
HeatStatus heat_build_solve(const HeatBuilder *builder);
HeatStatus heat_build_materials(const HeatBuilder *builder);
HeatStatus heat_build_boundaries(const HeatBuilder *builder);
HeatStatus heat_build_regions(const HeatBuilder *builder);
HeatStatus heat_build_contacts(const HeatBuilder *builder);
HeatStatus heat_build_sources(const HeatBuilder *builder);
HeatStatus heat_build_fit(const HeatBuilder *builder); /* till then a fitted grid has one cell */
HeatStatus heat_build_homogenize(const HeatBuilder *builder);
HeatStatus heat_build_initial(const HeatBuilder *builder);
HeatStatus heat_build_typical_temperatures(const HeatBuilder *builder);
HeatStatus heat_build_probes(const HeatBuilder *builder);
HeatStatus heat_build_monitors(const HeatBuilder *builder);
HeatStatus heat_build_output(const HeatBuilder *builder);
HeatStatus heat_build_check_kinds(const HeatBuilder *builder);
HeatStatus heat_build_check_header(const HeatBuilder *builder);
HeatStatus heat_build_check_steady(const HeatBuilder *builder);

#define HEAT_MAX_CELLS 1e15
#define HEAT_MAX_GRADED_CELLS 1e7 /* along an axis: every rank holds all its faces */
#define HEAT_LEAST_WIDTH 1e-30
#define HEAT_MOST_WIDTH 1e30

/* Parts of heat_build_grid, given its section. */
bool heat_build_has_axes(const HeatYamlNode *section);
HeatStatus heat_build_axes(const HeatBuilder *builder, const HeatYamlNode *section);
HeatStatus heat_build_coordinates(const HeatBuilder *builder, const HeatYamlNode *section);
HeatStatus heat_build_refinement(const HeatBuilder *builder, const HeatYamlNode *section);

/* Grades an axis. Returns its faces to be filled in, or NULL with `node` refused. */
double *heat_build_faces(const HeatBuilder *builder, const HeatYamlNode *node, int axis,
                         double cells);

/* Refines the grid, and checks its size. */
HeatStatus heat_build_finish_grid(const HeatBuilder *builder);

/* Parts of heat_build_output, given its section. */
HeatStatus heat_build_history(const HeatBuilder *builder, const HeatYamlNode *output);
HeatStatus heat_build_frames(const HeatBuilder *builder, const HeatYamlNode *output);

/* Parts of heat_build_sources. The first calls the next two, if the source has their key. */
HeatStatus heat_build_imported(const HeatBuilder *builder, const HeatYamlNode *node,
                               HeatPowerSource *source);
HeatStatus heat_build_beam(const HeatBuilder *builder, const HeatYamlNode *node,
                           HeatPowerSource *source);
HeatStatus heat_build_floorplan(const HeatBuilder *builder, const HeatYamlNode *node,
                                HeatPowerSource *source);
HeatStatus heat_build_block_names(const HeatBuilder *builder, const HeatYamlNode *sources);
HeatStatus heat_build_block_times(const HeatBuilder *builder); /* after heat_build_output */

/* A part of heat_build_sources, given the node of a source's power. */
HeatStatus heat_build_density(const HeatBuilder *builder, const HeatYamlNode *node,
                              HeatPowerSource *source);

/* All of the above. */
HeatStatus heat_build_case(const HeatBuilder *builder);

/* heat_case_warn_of_slips, with the tree that the case was built from. */
void heat_case_review(const HeatCase *problem, const HeatYamlNode *root, double end_time,
                      const HeatListener *listener);

/* ---- For the builders. A `map` may be NULL, which is one with no keys. ---- */

#define heat_build_refuse(builder, node, ...) heat_yaml_refuse(node, (builder)->error, __VA_ARGS__)

double heat_build_number(const HeatYamlNode *map, const char *name, double otherwise);
HeatExpression heat_build_expression(const HeatYamlNode *map, const char *name, double otherwise);

/* One number for each axis of the grid; if `one_serves_all`, a scalar will do. With no node,
 * `values` stay as they are. */
HeatStatus heat_build_per_axis(const HeatBuilder *builder, const HeatYamlNode *node,
                               bool one_serves_all, double values[3]);

/* Room for the children of `section`, or NULL with the failure recorded. */
void *heat_build_array(const HeatBuilder *builder, const HeatYamlNode *section, size_t item_bytes);

/* The path that `node` holds, as it can be opened. */
HeatStatus heat_build_path(const HeatBuilder *builder, const HeatYamlNode *node, char **path);

/* Refuses the first key of `node` that is among `names`, which end in NULL. */
HeatStatus heat_build_refuse_any(const HeatBuilder *builder, const HeatYamlNode *node,
                                 const char *const *names, const char *why);

/* The lines of the text file that `node` names, valid until the next call. The file becomes a part
 * of the case: other ranks and restarts get the same lines without it. */
HeatStatus heat_build_attach(const HeatBuilder *builder, const HeatYamlNode *node,
                             HeatLines *lines);

/* The material, or else the surrounding, that `node` names. Letter case decides only if it has to.
 */
HeatStatus heat_build_find_kind(const HeatBuilder *builder, const HeatYamlNode *node,
                                bool is_material, int *kind);

/* Whether a region or a label puts this kind anywhere, or it is what fills the rest. */
bool heat_build_is_placed(const HeatCase *problem, int kind);

/* Refuses a formula in t if the case is steady. `node` may be NULL. */
HeatStatus heat_build_check_timeless(const HeatBuilder *builder, const HeatYamlNode *node);

#endif
