#include "alone.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* By one of these variables, Open MPI itself learns of its peers. */
static bool was_launched(void)
{
    static const char *const starts[] = {
        "PMI_",       "PMIX_RANK", "PMIX_NAMESPACE", "OMPI_COMM_WORLD_",
        "SLURM_STEP", "FLUX_",     "ALPS_",          "PALS_",
        "JSM_",       NULL};
    for (char **variable = environ; *variable; variable++) {
        for (const char *const *start = starts; *start; start++) {
            if (strncmp(*variable, *start, strlen(*start)) == 0) {
                return true;
            }
        }
    }
    return false;
}

void heat_alone_hasten_mpi(void)
{
    if (!was_launched()) {
        setenv("OMPI_MCA_ess_singleton_isolated", "1", false);
        setenv("OMPI_MCA_pml", "ob1", false);
        setenv("OMPI_MCA_btl", "self", false);
        setenv("HWLOC_PLUGINS_BLACKLIST", "hwloc_gl,hwloc_opencl", false);
    }
}
