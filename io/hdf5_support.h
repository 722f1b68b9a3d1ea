/* What every user of HDF5 needs. Nothing here is collective. */
#ifndef HEAT_HDF5_SUPPORT_H
#define HEAT_HDF5_SUPPORT_H

#include <hdf5.h>

/* File access properties, to be closed by the caller. */
hid_t heat_hdf5_access(void);

/* HDF5 prints its errors unless told not to. The setting is the whole process's, so it is put back
 * for the program that embeds us. */
typedef struct {
    H5E_auto2_t print;
    void *context;
} HeatHdf5Voice;

HeatHdf5Voice heat_hdf5_silence(void);
void heat_hdf5_restore(HeatHdf5Voice voice);

/* Closes an identifier of any kind, unless it is the negative one of a failed call. */
void heat_hdf5_close(hid_t identifier);

#endif
