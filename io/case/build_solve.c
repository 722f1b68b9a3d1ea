/* `solve` and `output`. */
#include "io/case/build.h"
#include "io/case/case_file.h"
#include "io/picture/picture.h"

static HeatMethod choose_method(const HeatYamlNode *section)
{
    const HeatYamlNode *method = heat_yaml_find(section, "method");
    if (method) {
        return (HeatMethod)(method->word - 1);
    }
    if (heat_yaml_find(section, "time_step")) {
        return HEAT_IMPLICIT;
    }
    const bool ends = heat_yaml_find(section, "steps") || heat_yaml_find(section, "end_time");
    return ends ? HEAT_EXPLICIT : HEAT_MULTIGRID;
}

static HeatStatus refuse_if_steady(const HeatBuilder *builder, const HeatYamlNode *node)
{
    if (!node || !heat_case_is_steady(builder->problem)) {
        return HEAT_OK;
    }
    return heat_build_refuse(builder, node,
                             "%s finds a steady state, which has no time; remove this key "
                             "(--set %s.%s=null), or choose explicit or implicit",
                             heat_case_method_name(builder->problem->solve.method),
                             node->parent->name, node->name);
}

/* Jacobi and explicit take very many cheap steps; the other two take few, each a whole solve. */
static bool takes_cheap_steps(HeatMethod method)
{
    return method == HEAT_JACOBI || method == HEAT_EXPLICIT;
}

HeatStatus heat_build_solve(const HeatBuilder *builder)
{
    const HeatYamlNode *section = heat_yaml_find(builder->root, "solve");
    const HeatMethod method = choose_method(section);
    const bool cheap = takes_cheap_steps(method);
    const HeatYamlNode *time_step = heat_yaml_find(section, "time_step");
    HeatSolve *solve = &builder->problem->solve;
    *solve = (HeatSolve){
        .method = method,
        .order = (int)heat_build_number(section, "order", 2),
        .tolerance = heat_build_number(section, "tolerance", cheap ? 1e-5 : 1e-10),
        .max_steps = (int64_t)heat_build_number(section, "max_steps", cheap ? 1e7 : 1000),
        .steps = (int64_t)heat_build_number(section, "steps", -1),
        .end_time = heat_build_number(section, "end_time", -1),
        .time_step = heat_build_number(section, "time_step", 0),
        .is_adaptive = method == HEAT_IMPLICIT && time_step && time_step->word,
        .accuracy = heat_build_number(section, "accuracy", 0),
        .check_every = (int64_t)heat_build_number(section, "check_every", 0),
    };
    HEAT_TRY(refuse_if_steady(builder, heat_yaml_find(section, "end_time")));
    HEAT_TRY(refuse_if_steady(builder, time_step));
    if (!heat_case_is_steady(builder->problem) && solve->steps < 0 && solve->end_time < 0) {
        return heat_build_refuse(builder, section, "the %s method needs end_time or steps",
                                 heat_case_method_name(method));
    }
    if (method == HEAT_IMPLICIT && !time_step) {
        return heat_build_refuse(builder, section,
                                 "the implicit method needs a time_step, in seconds or `auto`");
    }
    if (solve->accuracy > 0 && !solve->is_adaptive) {
        return heat_build_refuse(builder, heat_yaml_find(section, "accuracy"),
                                 "is for the implicit method with `time_step: auto`; remove it "
                                 "(--set solve.accuracy=null), or choose those");
    }
    if (solve->is_adaptive && solve->order != 2) {
        return heat_build_refuse(
            builder, heat_yaml_find(section, "order"),
            "`time_step: auto` needs order 2, whose stages estimate the error");
    }
    return HEAT_OK;
}

static HeatStatus check_events(const HeatBuilder *builder, const HeatYamlNode *section)
{
    const HeatCase *problem = builder->problem;
    const HeatYamlNode *peak = problem->output.peak ? heat_yaml_find(section, "peak") : NULL;
    const HeatYamlNode *solidification =
        problem->output.solidification ? heat_yaml_find(section, "solidification") : NULL;
    HEAT_TRY(refuse_if_steady(builder, peak ? peak : solidification));
    if (solidification && !heat_case_melts(problem)) {
        return heat_build_refuse(builder, solidification, "no material has `melting`");
    }
    for (int wall = 0; wall < HEAT_WALL_COUNT && problem->grid.type == HEAT_GRID_NODES; wall++) {
        if ((peak || solidification) && problem->walls[wall].temperature.uses & HEAT_USES_T) {
            return heat_build_refuse(builder, peak ? peak : solidification,
                                     "cannot follow wall nodes that change with t; use grid.cells");
        }
    }
    return HEAT_OK;
}

HeatStatus heat_build_output(const HeatBuilder *builder)
{
    HeatCase *problem = builder->problem;
    const HeatYamlNode *section = heat_yaml_find(builder->root, "output");
    const bool fields = heat_build_number(section, "fields", true) != 0;
    const bool can_draw = heat_picture_is_available();
    const bool image = heat_build_number(section, "image", can_draw) != 0;
    problem->output = (HeatOutput){
        .due[HEAT_FRAMES] = {.every = (int64_t)heat_build_number(section, "every", 0),
                             .interval = heat_build_number(section, "interval", 0)},
        .history_image = image && can_draw && problem->monitor_count > 0,
        .peak = heat_build_number(section, "peak", false) != 0,
        .solidification = heat_build_number(section, "solidification", false) != 0,
        .fields = fields,
        .energy = heat_build_number(section, "energy", false) != 0,
        .image = fields && image,
        .csv = heat_build_number(section, "csv", false) != 0,
        .heat_flux = heat_build_number(section, "heat_flux", false) != 0,
    };
    if (problem->output.image && !can_draw) {
        return heat_build_refuse(builder, heat_yaml_find(section, "image"),
                                 "this heat_mpi was built without libpng");
    }
    if (problem->output.csv && problem->grid.dims == 3) {
        return heat_build_refuse(builder, heat_yaml_find(section, "csv"),
                                 "result.csv is for 1D and 2D cases");
    }
    static const char *const timed[] = {"interval", "history_interval", "history_times"};
    for (int n = 0; n < HEAT_LENGTH(timed); n++) {
        const HeatYamlNode *node = heat_yaml_find(section, timed[n]);
        HEAT_TRY(refuse_if_steady(builder, node));
        if (node && node->is_number && problem->solve.is_adaptive &&
            problem->solve.end_time / node->number.value > (double)HEAT_MAX_STEPS) {
            return heat_build_refuse(builder, node,
                                     "`time_step: auto` lands on each, and a run may take %g steps",
                                     (double)HEAT_MAX_STEPS);
        }
    }
    HEAT_TRY(check_events(builder, section));
    HEAT_TRY(heat_build_history(builder, section));
    return heat_build_frames(builder, section);
}
