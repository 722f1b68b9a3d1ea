/* A case's melting, as the kernels take it. */
#ifndef HEAT_OPERATOR_MELTING_H
#define HEAT_OPERATOR_MELTING_H

#include "base/case.h"
#include "offload/block.h"
#include "offload/kernels/melting.h"

#include <string.h>

/* Whether its materials make the equation that is solved depend on the temperature. */
static inline bool heat_case_follows_temperature(const HeatCase *problem)
{
    return heat_case_is_steady(problem)
               ? heat_case_any_material(problem, heat_material_conductivity_varies)
               : heat_case_properties_vary(problem) || heat_case_melts(problem);
}

/* Whether one formula or table gives its conductivity along all axes. */
static inline bool heat_material_is_isotropic(const HeatMaterial *material)
{
    const HeatExpression *of = material->properties;
    bool is_same = of[0].uses;
    for (int axis = 1; axis < 3; axis++) {
        is_same = is_same && of[axis].uses && of[axis].table == of[0].table &&
                  (of[0].table || !strcmp(of[axis].text, of[0].text));
    }
    return is_same;
}

#define HEAT_NO_MELT ((HeatMelt){INFINITY, INFINITY, 0})

static inline HeatMelt heat_material_melt(const HeatMaterial *material)
{
    return material->melts ? (HeatMelt){material->solidus, material->liquidus,
                                        material->latent_heat / material->specific_heat}
                           : HEAT_NO_MELT;
}

/* Of a cell of any kind, in the equation that is solved. */
static inline HeatMelt heat_kind_melt(const HeatCase *problem, int kind)
{
    const bool may_melt = kind < problem->material_count && !heat_case_is_steady(problem);
    return may_melt ? heat_material_melt(&problem->materials[kind]) : HEAT_NO_MELT;
}

/* How many items behind its temperatures a field has its liquid fractions; 0 if it has none. */
static inline int64_t heat_field_fractions(const HeatCase *problem, const HeatBlock *block)
{
    return heat_case_melts_at_point(problem) ? block->items : 0;
}

#endif
