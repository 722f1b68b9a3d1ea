#include "parallel.h"

#include <errno.h>

bool heat_parallel_open(HeatComm *comm, const char *path, HeatBox grid, HeatBox mine,
                        HeatParallelFile *file)
{
    file->voice = heat_hdf5_silence();
    const hid_t access = heat_hdf5_access();
    H5Pset_fapl_mpio(access, comm->mpi, MPI_INFO_NULL);
    H5Pset_all_coll_metadata_ops(access, true); /* one rank reads the structure for all */
    file->file = H5Fopen(path, H5F_ACC_RDWR, access);
    heat_hdf5_close(access);

    /* Whole rows are long pieces already, and gathering them would only copy them once more. */
    const bool cuts_rows = heat_comm_any(
        comm, !heat_box_is_empty(mine) && heat_box_extent(mine, 0) < heat_box_extent(grid, 0));
    file->transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(file->transfer, cuts_rows ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT);

    if (heat_comm_any(comm, file->file < 0)) {
        heat_parallel_close(file);
        return false;
    }
    return true;
}

int heat_parallel_write(HeatParallelFile *file, HeatFileArray array, HeatBox part,
                        const void *values)
{
    const hsize_t start[4] = {(hsize_t)part.lo[2], (hsize_t)part.lo[1], (hsize_t)part.lo[0], 0};
    hsize_t shape[4];
    const int rank = heat_format_shape(array, part, shape);
    const hid_t dataset = H5Dopen2(file->file, heat_state_array_name(array), H5P_DEFAULT);
    const hid_t in_file = H5Dget_space(dataset);
    const hid_t in_memory = H5Screate_simple(rank, shape, NULL);
    if (heat_box_is_empty(part)) {
        H5Sselect_none(in_file);
        H5Sselect_none(in_memory);
    } else {
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, shape, NULL);
    }
    const herr_t status = H5Dwrite(dataset, heat_format_number_type(array), in_memory, in_file,
                                   file->transfer, values);
    heat_hdf5_close(in_memory);
    heat_hdf5_close(in_file);
    heat_hdf5_close(dataset);
    return status < 0 ? EIO : 0;
}

int heat_parallel_close(HeatParallelFile *file)
{
    const bool failed = file->file >= 0 && H5Fclose(file->file) < 0;
    heat_hdf5_close(file->transfer);
    heat_hdf5_restore(file->voice);
    return failed ? EIO : 0;
}
