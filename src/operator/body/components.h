/* Connected components that run through many ranks. Each rank labels its own parts, and says which
 * touch which parts of other ranks. These contacts are then matched up a binomial tree, by
 * union-find (Tarjan, J. ACM 22, 1975), and the answer comes back down it.
 *
 * So a rank sends twice, however the components wind. It holds only the contacts that lead out of
 * its children's subtrees, which grow as a cross-section of the body and not as its volume. */
#ifndef HEAT_COMPONENTS_H
#define HEAT_COMPONENTS_H

#include "comm/comm.h"

/* Part 0 of all ranks is one and the same. A contact with it needs no `ends`. */
typedef struct {
    uint64_t ends[2]; /* the two parts, each as rank << 32 | part, the lower first */
    int64_t part;     /* the one on this side */
} HeatContact;

typedef struct {
    int64_t count, capacity;
    HeatContact *items; /* for free() */
} HeatContacts;

/* Notes that a part of this rank touches one of `other_rank`, which must note the reverse. */
void heat_contacts_add(HeatContacts *contacts, int rank, uint32_t part, int other_rank,
                       uint32_t other_part, HeatError *error);

/* Sets joined[p] for each of the `parts` that is connected with part 0. Uses up the contacts.
 * Collective: call it even after a failure, and agree on the error afterwards. */
void heat_components_join(HeatComm *comm, HeatContacts *contacts, int64_t parts, bool *joined,
                          HeatError *error);

#endif
