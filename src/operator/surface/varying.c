#include "operator/operator.h"

#include <stdlib.h>

static void list_faces(HeatSurface *surface, HeatVaryingFace *list)
{
    const HeatCase *problem = surface->domain->problem;
    int64_t count = 0;
    for (int64_t n = 0; n < surface->cell_count; n++) {
        for (int64_t f = surface->cells[n].first_face; f < surface->cells[n + 1].first_face; f++) {
            HeatFace *face = &surface->faces[f];
            if (heat_boundary_law_varies(heat_case_boundary(problem, face->boundary))) {
                double at[3];
                heat_surface_place(surface, n, f, at);
                list[count] = heat_boundary_varying_face(&surface->boundaries, face->boundary, at);
                list[count].at = surface->cells[n].at;
                list[count].face = f;
                face->law = (int32_t)(heat_case_boundary_count(problem) + count++);
            }
        }
    }
}

HeatStatus heat_varying_create(HeatSurface *surface, HeatError *error)
{
    HeatVaryingFaces *varying = &surface->varying;
    const HeatCase *problem = surface->domain->problem;
    const HeatCode *code = &surface->boundaries.code;
    varying->exists = code->length > 0;
    for (int64_t f = 0; f < surface->face_count && varying->exists; f++) {
        varying->count +=
            heat_boundary_law_varies(heat_case_boundary(problem, surface->faces[f].boundary));
    }
    if (varying->count == 0) {
        return HEAT_OK;
    }
    HeatVaryingFace *list = heat_allocate((size_t)varying->count, sizeof *list, error);
    if (list) {
        HeatDevice *device = surface->domain->device;
        list_faces(surface, list);
        varying->faces = HEAT_DUPLICATE(device, HeatVaryingFace, list, varying->count);
        varying->code = HEAT_DUPLICATE(device, HeatInstruction, code->instructions, code->length);
        varying->has_fault = HEAT_ALLOCATE(device, double, 1);
    }
    free(list);
    return error->status;
}

void heat_varying_destroy(HeatSurface *surface)
{
    HEAT_FREE_ALL(surface->domain->device, &surface->varying.faces.span,
                  &surface->varying.code.span, &surface->varying.has_fault.span);
}

void heat_varying_renew(const HeatOperator *op, HEAT_ARRAY(double) field, HeatVaryingArgs args)
{
    const HeatSurface *surface = &op->surface;
    const HeatVaryingFaces *varying = &surface->varying;
    if (varying->count > 0) {
        args.time = surface->time;
        args.follows = op->substances.halves.handle != NULL;
        HEAT_LAUNCH(surface->domain->device, linearise_faces, &args,
                    heat_box_of_size(varying->count, 1, 1), .field = field, .code = varying->code,
                    .faces = surface->device_faces, .laws = surface->device_laws,
                    .varying = varying->faces, .has_fault = varying->has_fault,
                    HEAT_SUBSTANCES_OF(op), .halves = op->substances.halves);
    }
}

static void explain(const HeatSurface *surface, const HeatVaryingFace *face, HeatError *error)
{
    const int boundary = surface->faces[face->face].boundary;
    heat_error_record(
        error, HEAT_FAILED,
        "%s.%s.%s is %.6g at T = %.6g, x = %g, y = %g, z = %g, by t = %.6g s: it must be %s",
        heat_boundary_section(boundary),
        heat_case_boundary(surface->domain->problem, boundary)->name,
        face->fault == HEAT_BAD_CONVECTION ? "convection" : "radiation",
        isnan(face->bad_value) ? NAN : face->bad_value, face->bad_at, face->place[0],
        face->place[1], face->place[2], surface->time,
        face->fault == HEAT_BAD_CONVECTION ? "finite and not negative" : "from 0 to 1");
}

static void find_fault(const HeatSurface *surface, HeatError *error)
{
    const HeatVaryingFaces *varying = &surface->varying;
    HeatDevice *device = surface->domain->device;
    double has_fault = 0;
    heat_device_read(device, &has_fault, varying->has_fault.span, sizeof has_fault);
    HeatVaryingFace *list =
        has_fault != 0 ? heat_allocate((size_t)varying->count, sizeof *list, error) : NULL;
    if (list) {
        heat_device_read(device, list, varying->faces.span, varying->count * (int64_t)sizeof *list);
    }
    for (int64_t n = 0; list && n < varying->count && error->status == HEAT_OK; n++) {
        if (list[n].fault) {
            explain(surface, &list[n], error);
        }
    }
    free(list);
}

HeatStatus heat_varying_check(const HeatSurface *surface, HeatError *error)
{
    if (surface->varying.count > 0) {
        find_fault(surface, error);
    }
    return surface->varying.exists ? heat_domain_agree(surface->domain, error) : HEAT_OK;
}
