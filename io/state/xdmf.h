/* XDMF (Clarke and Mark, "Enhancements to the eXtensible Data Model and Format", 2007): a few lines
 * of XML that tell a viewer where a state file has its faces and its arrays. Any ParaView opens a
 * graded grid so, while VTKHDF has had such grids only since VTK 9.7. Not collective. */
#ifndef HEAT_STATE_XDMF_H
#define HEAT_STATE_XDMF_H

#include "base/text.h"

/* Around one grid, and around a series of them. A header is one line, and a trailer has no digit.
 */
#define HEAT_XDMF_START "<?xml version=\"1.0\"?><Xdmf Version=\"2.0\"><Domain>"
#define HEAT_XDMF_HEADER HEAT_XDMF_START "\n"
#define HEAT_XDMF_TRAILER "</Domain></Xdmf>\n"
#define HEAT_XDMF_SERIES_HEADER \
    HEAT_XDMF_START "<Grid Name=\"frames\" GridType=\"Collection\" CollectionType=\"Temporal\">\n"
#define HEAT_XDMF_SERIES_TRAILER "</Grid>" HEAT_XDMF_TRAILER

/* Adds one line that describes a graded grid's file as it is on the disk, whatever the settings are
 * now. Its name is one of ours, which need no escaping, and comes first in the line. */
HeatStatus heat_xdmf_add_grid(HeatText *text, const char *folder, const char *name, double time,
                              HeatError *error);

#endif
