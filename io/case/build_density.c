/* A source's power_density may depend on t, as its scale does. A step integrates their product, so
 * all that depends on t goes into one of the two. */
#include "io/case/build.h"
#include "io/formula.h"

static HeatStatus multiply(const HeatBuilder *builder, const HeatYamlNode *node,
                           HeatPowerSource *source)
{
    if (source->power.table || source->scale.table) {
        return heat_build_refuse(builder, node,
                                 "and the scale cannot both depend on t if either is a table");
    }
    HeatText text = {0};
    HeatError cause = {0};
    heat_text_add(&text, "(%s)*(%s)", source->power.text, source->scale.text);
    source->power.text =
        heat_pool_copy(builder->pool, heat_text_get(&text), text.length, builder->error);
    source->scale = (HeatExpression){.value = 1};
    heat_text_free(&text);
    HEAT_TRY(builder->error->status);
    return heat_formula_check(source->power.text, &source->power, &cause) == HEAT_OK
               ? HEAT_OK
               : heat_build_refuse(builder, node, "times the scale: %s", cause.message);
}

HeatStatus heat_build_density(const HeatBuilder *builder, const HeatYamlNode *node,
                              HeatPowerSource *source)
{
    if (!(source->power.uses & HEAT_USES_T)) {
        return HEAT_OK;
    }
    HEAT_TRY(heat_build_check_timeless(builder, node));
    HEAT_TRY(source->scale.uses ? multiply(builder, node, source) : HEAT_OK);
    if (source->power.uses == HEAT_USES_T) {
        const HeatExpression constant = source->scale;
        source->scale = source->power;
        source->power = constant;
    }
    return HEAT_OK;
}
