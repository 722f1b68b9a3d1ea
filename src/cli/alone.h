/* A process that no launcher started has nobody to talk to. */
#ifndef HEAT_ALONE_H
#define HEAT_ALONE_H

/* Call it before MPI_Init. In such a process it spares Open MPI its daemon and its search for
 * networks, which take a third of a second. A variable that the user has set stays as it is. */
void heat_alone_hasten_mpi(void);

#endif
