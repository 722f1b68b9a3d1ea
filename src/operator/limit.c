#include "operator/limit.h"

#include "operator/formats/stored.h"

#include <stdio.h>

/* Those of heat_tally_rates, on this rank. */
static void tally_rates(const HeatOperator *op, HEAT_ARRAY(double) field, double level,
                        double tallies[3])
{
    double on_surface[3];
    const HeatRatesArgs args = {heat_operator_args(op), level};
    HEAT_REDUCE(op->domain->device, tallies, material_rates, &args, op->domain->solved,
                HEAT_CONDUCTION_OF(op, field));
    HEAT_REDUCE(op->domain->device, on_surface, surface_rates, &args,
                heat_surface_box(&op->surface), HEAT_CONDUCTION_OF(op, field),
                HEAT_SURFACE_OF(&op->surface));
    for (int n = 0; n < 3; n++) {
        tallies[n] = heat_max_or_nan(tallies[n], on_surface[n]);
    }
}

void heat_stored_rates(const HeatOperator *op, HEAT_ARRAY(double) field, double rates[2])
{
    double tallies[3];
    tally_rates(op, field, INFINITY, tallies);
    for (int n = 0; n < 2; n++) {
        rates[n] = heat_max_or_nan(tallies[n], 0);
    }
    heat_comm_max(op->domain->comm, rates, 2);
}

HeatCellName heat_operator_limiting_cell(const HeatOperator *op, HEAT_ARRAY(double) field,
                                         double rate)
{
    const HeatDomain *domain = op->domain;
    const HeatGrid *grid = &domain->as_given->problem->grid;
    HeatCellName name = {0};
    if (rate == 0 || (heat_grid_is_plain(grid) && !heat_case_has_kinds(domain->problem))) {
        return name;
    }
    /* Axes of one cell do not change the order of the cells, so both views number them alike. */
    double tallies[3];
    tally_rates(op, field, rate, tallies);
    const double at = -tallies[2];
    double key = -INFINITY; /* minus the cell's number, with its kind as the last byte */
    if (isfinite(at)) {
        int64_t cell[3];
        uint8_t kind = 0;
        heat_block_locate(&domain->block, (int64_t)at, cell);
        heat_block_read(domain->device, &domain->block, op->kinds.span, 1,
                        heat_box_of_cell(cell[0], cell[1], cell[2]), &kind);
        const HeatBox whole = heat_grid_box(&domain->problem->grid);
        key = -(double)(256 * heat_box_offset(whole, cell[0], cell[1], cell[2]) + kind);
    }
    heat_comm_max(domain->comm, &key, 1);
    if (!isfinite(key)) {
        return name;
    }
    snprintf(name.chars, sizeof name.chars, "the cell of %.80s at %s",
             domain->problem->materials[(int64_t)-key % 256].name,
             heat_grid_name_cell(grid, (int64_t)-key / 256).chars);
    return name;
}
