/* Every kernel, listed once. Each launcher expands this table, so a new kernel touches none.
 *
 *     X(name, its struct of scalars, rows, tallies, fold)
 *
 * `rows` is how many points along y one GPU thread takes. A light kernel wants several, so that
 * enough loads are in flight; a heavy one has no registers to spare. */
#ifndef HEAT_KERNELS_TABLE_H
#define HEAT_KERNELS_TABLE_H

#include "offload/kernels/assembly.h"
#include "offload/kernels/basic.h"
#include "offload/kernels/bricks.h"
#include "offload/kernels/diagnostics.h"
#include "offload/kernels/enthalpy.h"
#include "offload/kernels/events.h"
#include "offload/kernels/flux.h"
#include "offload/kernels/formulas.h"
#include "offload/kernels/march.h"
#include "offload/kernels/materials.h"
#include "offload/kernels/monitors.h"
#include "offload/kernels/multigrid.h"
#include "offload/kernels/sources.h"
#include "offload/kernels/sweeps.h"

// clang-format off
#define HEAT_KERNELS(X)                                            \
    X(fill,                    HeatFillArgs,       4, 0, HEAT_SUM) \
    X(shift,                   HeatFillArgs,       1, 0, HEAT_SUM) \
    X(copy,                    HeatCopyArgs,       4, 0, HEAT_SUM) \
    X(copy_bytes,              HeatCopyArgs,       1, 0, HEAT_SUM) \
    X(fold,                    HeatFoldArgs,       1, 0, HEAT_SUM) \
    X(pack,                    HeatPackArgs,       1, 0, HEAT_SUM) \
    X(spin,                    HeatFillArgs,       1, 0, HEAT_SUM) \
    X(range,                   HeatDiagnosticArgs, 1, 2, HEAT_MAX) \
    X(total,                   HeatDiagnosticArgs, 1, 2, HEAT_SUM) \
    X(locate,                  HeatDiagnosticArgs, 1, 1, HEAT_MAX) \
    X(checksum,                HeatDiagnosticArgs, 1, 4, HEAT_SUM) \
    X(difference,              HeatDiagnosticArgs, 2, 3, HEAT_MAX) \
    X(publish,                 HeatDiagnosticArgs, 1, 0, HEAT_SUM) \
    X(sweep_2d,                HeatUniformArgs,    4, 0, HEAT_SUM) \
    X(sweep_3d,                HeatUniformArgs,    4, 0, HEAT_SUM) \
    X(sweep_rescaled,          HeatUniformArgs,    4, 0, HEAT_SUM) \
    X(sweep_2d_measured,       HeatUniformArgs,    4, 1, HEAT_MAX) \
    X(sweep_3d_measured,       HeatUniformArgs,    4, 1, HEAT_MAX) \
    X(sweep_rescaled_measured, HeatUniformArgs,    4, 1, HEAT_MAX) \
    X(peek,                    HeatPeekArgs,       2, 3, HEAT_MAX) \
    X(wall_flow,               HeatWallFlowArgs,   1, 1, HEAT_SUM) \
    X(wall_range,              HeatWallFlowArgs,   1, 2, HEAT_MAX) \
    X(material_step_2d,        HeatStepArgs,       4, 0, HEAT_SUM) \
    X(material_step_3d,        HeatStepArgs,       4, 0, HEAT_SUM) \
    X(material_sweep,          HeatStepArgs,       4, 0, HEAT_SUM) \
    X(assembled_step,          HeatStepArgs,       2, 0, HEAT_SUM) \
    X(assembled_sweep,         HeatStepArgs,       2, 0, HEAT_SUM) \
    X(ordinary_step,           HeatStepArgs,       4, 0, HEAT_SUM) \
    X(march_step_2d,           HeatMarchArgs,      1, 0, HEAT_SUM) \
    X(march_step_3d,           HeatMarchArgs,      1, 0, HEAT_SUM) \
    X(march_sweep_2d,          HeatMarchArgs,      1, 0, HEAT_SUM) \
    X(march_sweep_3d,          HeatMarchArgs,      1, 0, HEAT_SUM) \
    X(march_ordinary_2d,       HeatMarchArgs,      1, 0, HEAT_SUM) \
    X(march_ordinary_3d,       HeatMarchArgs,      1, 0, HEAT_SUM) \
    X(material_rates,          HeatRatesArgs,      1, 3, HEAT_MAX) \
    X(surface_step,            HeatStepArgs,       1, 0, HEAT_SUM) \
    X(surface_flow,            HeatMaterialArgs,   1, 1, HEAT_SUM) \
    X(surface_range,           HeatMaterialArgs,   1, 2, HEAT_MAX) \
    X(surface_book,            HeatMaterialArgs,   1, 0, HEAT_SUM) \
    X(boundary_total,          HeatMaterialArgs,   1, 1, HEAT_SUM) \
    X(surface_rates,           HeatRatesArgs,      1, 3, HEAT_MAX) \
    HEAT_SOURCE_KERNELS(X)                                         \
    HEAT_ASSEMBLY_KERNELS(X)                                       \
    HEAT_EVENT_KERNELS(X)                                          \
    HEAT_MONITOR_KERNELS(X)                                        \
    HEAT_BRICK_KERNELS(X)                                          \
    HEAT_ENTHALPY_KERNELS(X)                                       \
    HEAT_FLUX_KERNELS(X)                                           \
    HEAT_FORMULA_KERNELS(X)                                        \
    HEAT_MULTIGRID_KERNELS(X)
// clang-format on

typedef enum {
#define HEAT_NAME_KERNEL(name, Args, rows, tallies, fold) HEAT_KERNEL_##name,
    HEAT_KERNELS(HEAT_NAME_KERNEL)
#undef HEAT_NAME_KERNEL
    HEAT_KERNEL_COUNT
} HeatKernel;

/* Where each family begins. The table lists its forms in order. */
enum {
    HEAT_FAMILY_sweep = HEAT_KERNEL_sweep_2d,
    HEAT_FAMILY_material_steps = HEAT_KERNEL_material_step_2d,
    HEAT_FAMILY_march = HEAT_KERNEL_march_step_2d,
    HEAT_FAMILY_relax = HEAT_KERNEL_relax_2d,
    HEAT_FAMILY_cell_residuals = HEAT_KERNEL_cell_residual,
    HEAT_FAMILY_cg_move = HEAT_KERNEL_cg_move_2d,
    HEAT_FAMILY_cg_products = HEAT_KERNEL_cg_products_2d
};

#endif
