#include "io/state/xdmf.h"

#include "io/disk.h"
#include "io/state/structure.h"

#include <inttypes.h>

static void add_faces(HeatText *text, const char *name, const int64_t count[3])
{
    heat_text_add(text,
                  "<Topology TopologyType=\"3DRectMesh\" Dimensions=\"%" PRId64 " %" PRId64
                  " %" PRId64 "\"/><Geometry GeometryType=\"VXVYVZ\">",
                  count[2] + 1, count[1] + 1, count[0] + 1);
    for (int axis = 0; axis < 3; axis++) {
        heat_text_add(text,
                      "<DataItem Dimensions=\"%" PRId64 "\" NumberType=\"Float\" Precision=\"8\" "
                      "Format=\"HDF\">%s:/%c_faces</DataItem>",
                      count[axis] + 1, name, 'x' + axis);
    }
    heat_text_add(text, "</Geometry>");
}

static void add_array(HeatText *text, const char *name, const HeatFileHeader *header,
                      HeatFileArray array)
{
    const HeatArrayType *type = heat_array_type(array);
    const bool is_vector = type->components > 1;
    heat_text_add(
        text,
        "<Attribute Name=\"%s\" AttributeType=\"%s\" Center=\"Cell\"><DataItem "
        "Dimensions=\"%" PRId64 " %" PRId64 " %" PRId64 "%s\" NumberType=\"%s\" "
        "Precision=\"%" PRId64 "\" Format=\"HDF\">%s:/%s</DataItem></Attribute>",
        type->vtk_name, is_vector ? "Vector" : "Scalar", header->count[2], header->count[1],
        header->count[0], is_vector ? " 3" : "", type->is_real ? "Float" : "UChar",
        heat_array_cell_bytes(array, header->is_single) / type->components, name, type->name);
}

HeatStatus heat_xdmf_add_grid(HeatText *text, const char *folder, const char *name, double time,
                              HeatError *error)
{
    HeatPath path = heat_path_format("%s/%s", folder, name);
    HeatStateReader reader = {.path = path.chars};
    if (heat_format_read(&reader, error) == HEAT_OK) {
        heat_text_add(text, "<Grid Name=\"%s\"><Time Value=\"%.17g\"/>", name, time);
        add_faces(text, name, reader.header.count);
        for (HeatFileArray array = 0; array < HEAT_ARRAY_COUNT; array++) {
            if (reader.header.offset[array]) {
                add_array(text, name, &reader.header, array);
            }
        }
        heat_text_add(text, "</Grid>\n");
    }
    reader.path = NULL;
    heat_state_close(&reader);
    return error->status;
}
