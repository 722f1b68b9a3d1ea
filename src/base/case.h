/* A case as plain data: checked, with every default filled in. io/case reads it and owns its
 * memory; everything else only looks. Units are SI. */
#ifndef HEAT_CASE_H
#define HEAT_CASE_H

#include "base/files.h"
#include "base/geometry.h"
#include "base/stream.h"
#include "base/table.h"
#include "base/timetable.h"

enum {
    HEAT_WALL_COUNT = 6, /* x_min, x_max, y_min, …: wall 2 * axis + side */
    HEAT_MAX_KINDS = 255 /* materials and surroundings together: a cell names its kind in a byte */
};

#define HEAT_VARIABLES "xyztT" /* in the order of their bits */
enum {
    HEAT_USES_X = 1,
    HEAT_USES_Y = 2,
    HEAT_USES_Z = 4,
    HEAT_USES_T = 8, /* the time */
    HEAT_USES_TEMPERATURE = 16,
    HEAT_USES_SPACE = HEAT_USES_X | HEAT_USES_Y | HEAT_USES_Z
};

/* A number that may vary. If it uses no variable it is `value`, and `text` may be NULL. */
typedef struct {
    char *text; /* a formula, with numbers in place of its parameters */
    unsigned uses;
    double value;
    const HeatTable *table; /* in place of a formula, of the one variable that it uses */
} HeatExpression;

/* How a file stores one voxel. */
typedef struct {
    int bits; /* 1, 2, 4, 8, 16, 32 or 64 */
    bool is_signed, is_real;
} HeatSampleType;

/* An array in a file. */
typedef struct {
    char *path;                /* NULL: none. Already resolved against the case file's folder */
    char *dataset;             /* in an HDF5 file */
    HeatSampleType raw_sample; /* of a raw file; else it has 0 bits */
    bool raw_big_endian;
    int64_t raw_header_bytes; /* -1: not given */
    HeatHostArray held;       /* if this has values, they are the array, and `path` only names it */
} HeatArrayFile;

enum {
    HEAT_SPECIFIC_HEAT = 3, /* a material's properties, after its conductivity along each axis */
    HEAT_PROPERTY_COUNT
};

typedef struct {
    char *name;
    double conductivity[3]; /* this and the specific heat are at the typical temperature */
    double density, specific_heat;
    int label; /* in the image, or -1 */
    bool melts;
    double solidus, liquidus, latent_heat;
    HeatExpression properties[HEAT_PROPERTY_COUNT]; /* those that use T count, and no others */
    double typical_temperature;                     /* at which they are positive */
} HeatMaterial;

typedef enum {
    HEAT_WALL_INSULATED, /* also both walls of a missing axis */
    HEAT_WALL_PERIODIC,
    HEAT_WALL_TEMPERATURE,
    HEAT_WALL_EXCHANGE /* any of flux, convection and radiation; those not given are 0 */
} HeatWallType;

/* A wall of the grid, or a surrounding inside it. */
typedef struct {
    char *name;
    HeatWallType type;
    HeatExpression temperature, flux, ambient;
    HeatExpression convection, emissivity; /* these may use the surface's T too */
    int label;                             /* of a surrounding in the image, or -1 */
} HeatWall;

/* A box with its edge, or the places at which `where` is not 0. With neither, everywhere. */
typedef struct {
    bool has_box, has_where;
    double lo[3], hi[3]; /* infinite along a missing axis */
    HeatExpression where;
} HeatShape;

/* Kinds number the materials from 0, and then the surroundings. */
typedef struct {
    char *name; /* or NULL */
    int kind;
    HeatShape shape;
    bool has_initial;
    HeatExpression initial;
} HeatRegion;

typedef struct {
    char *name; /* or NULL */
    HeatShape shape;
    bool is_total;        /* `power` is watts in all, not watts per cubic metre */
    HeatExpression power; /* constant if is_total. If it uses t it uses space, and `scale` not t */
    HeatExpression scale; /* in t; 1 if not given */
    const struct HeatBeam *beam;           /* in place of the power; or NULL */
    const struct HeatFloorplan *floorplan; /* likewise. The shape is its outline */
    const char *file; /* and the line, where it was written; NULL if that was in --set */
    int line;
} HeatPowerSource;

typedef struct {
    char *name;
    double at[3]; /* inside the grid or on its surface */
} HeatProbe;

typedef enum {
    HEAT_MONITOR_MAX,
    HEAT_MONITOR_MIN,
    HEAT_MONITOR_MEAN,
    HEAT_MONITOR_FLOW,
    HEAT_MONITOR_EXTENT
} HeatMonitorType;

/* One column of the history. `extent_above` makes one for each axis. */
typedef struct {
    const char *name;
    HeatMonitorType type;
    const char *of;                /* the name of what it watches, or "" */
    int namesakes;                 /* how many things bear that name */
    int material;                  /* of the cells that count, or -1 */
    const HeatShape *shape;        /* that holds them, or NULL */
    const HeatPowerSource *source; /* whose shape that is, or NULL */
    int boundary;                  /* of a flow */
    int axis;                      /* of an extent, and its isotherm */
    double level;
} HeatMonitor;

typedef enum {
    HEAT_SURFACES_DEFAULT, /* those of a `where` are smooth, and those of an image in steps */
    HEAT_SURFACES_SMOOTH,
    HEAT_SURFACES_STEPS
} HeatSurfaces;

typedef enum {
    HEAT_JACOBI,
    HEAT_MULTIGRID,
    HEAT_EXPLICIT,
    HEAT_IMPLICIT
} HeatMethod;

typedef enum {
    HEAT_HOMOGENIZE_NOT,
    HEAT_HOMOGENIZE_PERIODIC,
    HEAT_HOMOGENIZE_INSULATED
} HeatHomogenize;

typedef struct {
    HeatMethod method;
    HeatHomogenize homogenize; /* the case's walls are then those of its last axis */
    int order;                 /* of `implicit` */
    double tolerance;
    int64_t max_steps;
    int64_t steps;       /* -1: not given */
    double end_time;     /* negative: not given */
    double time_step;    /* 0: not given */
    bool is_adaptive;    /* time_step: auto */
    double accuracy;     /* of that, K; 0: not given */
    int64_t check_every; /* 0: auto */
} HeatSolve;

/* Light frames show every stride-th of `cells` along each axis, from the first. */
typedef struct {
    bool is_light; /* else frames are whole, and the rest is 0 */
    bool is_single;
    HeatBox cells;
    int64_t stride[3];
} HeatFrames;

/* What a run records on its way. */
typedef enum {
    HEAT_FRAMES,
    HEAT_HISTORY,
    HEAT_BLOCK_HISTORY,
    HEAT_SERIES_COUNT
} HeatSeriesOfRecords;

typedef struct {
    HeatTimetable due[HEAT_SERIES_COUNT];
    bool history_image, peak, solidification;
    bool fields, energy, image, csv, heat_flux;
    HeatFrames frames;
} HeatOutput;

typedef struct {
    char *text;      /* the case with its overrides, as YAML that reads back to this very case */
    char *file_text; /* the same, as a file of `format` says it */
    int format;      /* of its files: 1 if release 0.1.0 reads it as we mean it, else 2 */
    char *name;      /* of its file, for messages */
    char *title;     /* never NULL */
    HeatFiles files;
    double absolute_zero; /* in the case's unit of temperature */
    HeatGrid grid;
    int64_t refine[3]; /* grid.refine, which `grid` has undergone */
    bool lists_faces;  /* its grid was graded or fitted, even if the cells came out equal */
    bool is_fitted;
    char grid_advice[256]; /* which key makes so many cells, if `fit` or `refine` does */
    HeatArrayFile image;
    int material_count, surrounding_count, region_count, source_count, probe_count;
    int monitor_count;
    HeatMaterial *materials; /* at least one */
    HeatWall *surroundings;
    HeatRegion *regions;
    HeatPowerSource *sources;
    HeatProbe *probes;
    HeatMonitor *monitors;
    HeatWall walls[HEAT_WALL_COUNT];
    double rise[3]; /* of the temperature, from one period to the next along a periodic axis */
    HeatExpression initial;
    bool initial_is_wall_mean;
    HeatArrayFile initial_file;
    double *contacts; /* m² K/W by pair of materials; NULL if the case has none */
    HeatSurfaces surfaces;
    bool arithmetic_mean; /* of two cells' conductivities; else harmonic */
    HeatSolve solve;
    HeatOutput output;
} HeatCase;

static inline bool heat_case_is_steady(const HeatCase *problem)
{
    return problem->solve.method == HEAT_JACOBI || problem->solve.method == HEAT_MULTIGRID;
}

static inline bool heat_material_melts_at_point(const HeatMaterial *material)
{
    return material->melts && material->solidus == material->liquidus;
}

static inline bool heat_material_conductivity_varies(const HeatMaterial *material)
{
    const HeatExpression *of = material->properties;
    return of[0].uses || of[1].uses || of[2].uses;
}

/* Whether its conductivity or its specific heat depends on T. */
static inline bool heat_material_varies(const HeatMaterial *material)
{
    return heat_material_conductivity_varies(material) ||
           material->properties[HEAT_SPECIFIC_HEAT].uses;
}

static inline bool heat_material_melts(const HeatMaterial *material)
{
    return material->melts;
}

static inline bool heat_case_any_material(const HeatCase *problem, bool is(const HeatMaterial *))
{
    for (int n = 0; n < problem->material_count; n++) {
        if (is(&problem->materials[n])) {
            return true;
        }
    }
    return false;
}

static inline bool heat_case_melts(const HeatCase *problem)
{
    return heat_case_any_material(problem, heat_material_melts);
}

static inline bool heat_case_melts_at_point(const HeatCase *problem)
{
    return heat_case_any_material(problem, heat_material_melts_at_point);
}

static inline bool heat_case_properties_vary(const HeatCase *problem)
{
    return heat_case_any_material(problem, heat_material_varies);
}

/* Gives a case that homogenizes the walls of one axis's solve. */
static inline void heat_case_drive_along(HeatCase *problem, int axis)
{
    for (int n = 0; n < 2 * problem->grid.dims; n++) {
        const bool is_periodic = problem->grid.periodic[n / 2];
        const bool is_driven = n / 2 == axis;
        problem->walls[n].type = is_periodic ? HEAT_WALL_PERIODIC
                                 : is_driven ? HEAT_WALL_TEMPERATURE
                                             : HEAT_WALL_INSULATED;
        problem->walls[n].temperature.value = !is_periodic && is_driven && n % 2 == 0;
        problem->rise[n / 2] =
            is_periodic && is_driven ? heat_grid_length(&problem->grid, axis) : 0;
    }
}

/* Doubles that a cell may have beside its temperature. Results and checkpoints hold them. */
typedef enum {
    HEAT_EXTRA_PEAK,
    HEAT_EXTRA_MELT_TIME,
    HEAT_EXTRA_LIQUID_FRACTION,
    HEAT_EXTRA_COUNT
} HeatExtraField;

static inline bool heat_case_has_extra(const HeatCase *problem, HeatExtraField field)
{
    return (field == HEAT_EXTRA_PEAK && problem->output.peak) ||
           (field == HEAT_EXTRA_MELT_TIME && problem->output.solidification) ||
           (field == HEAT_EXTRA_LIQUID_FRACTION && heat_case_melts(problem));
}

/* Boundaries number the six walls from 0, and then the surroundings. */
static inline int heat_case_boundary_count(const HeatCase *problem)
{
    return HEAT_WALL_COUNT + problem->surrounding_count;
}

static inline const HeatWall *heat_case_boundary(const HeatCase *problem, int boundary)
{
    return boundary < HEAT_WALL_COUNT ? &problem->walls[boundary]
                                      : &problem->surroundings[boundary - HEAT_WALL_COUNT];
}

static inline bool heat_expression_is_zero(const HeatExpression *expression)
{
    return !expression->uses && expression->value == 0;
}

/* Whether it ties the body to a temperature. */
static inline bool heat_boundary_is_anchor(const HeatWall *wall)
{
    return wall->type == HEAT_WALL_TEMPERATURE ||
           (wall->type == HEAT_WALL_EXCHANGE && !(heat_expression_is_zero(&wall->convection) &&
                                                  heat_expression_is_zero(&wall->emissivity)));
}

#endif
