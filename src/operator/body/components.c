#include "operator/body/components.h"

#include "comm/mail.h"

#include <stdlib.h>
#include <string.h>

/* The sets are this rank's parts, and then those that each child has sent. */
typedef struct {
    HeatContacts *contacts;
    HeatMail children, parent;
    int64_t end;                          /* the subtree is the ranks from this one up to that */
    int64_t first_of[HEAT_MAX_PEERS + 1]; /* each child's sets, and the end of all */
    int64_t *links;                       /* towards the root of a set, which is its lowest */
    int64_t *sent_as;                     /* a root's number in the letter to the parent, or 0 */
    int64_t sent_count;
} Tree;

static void append(HeatContacts *contacts, HeatContact contact, HeatError *error)
{
    if (HEAT_RESERVE(contacts->items, contacts->capacity, contacts->count + 1, error)) {
        contacts->items[contacts->count++] = contact;
    }
}

void heat_contacts_add(HeatContacts *contacts, int rank, uint32_t part, int other_rank,
                       uint32_t other_part, HeatError *error)
{
    const uint64_t own = (uint64_t)rank << 32 | part;
    const uint64_t other = (uint64_t)other_rank << 32 | other_part;
    HeatContact contact = {.part = part};
    if (other_part) {
        contact.ends[own > other] = own;
        contact.ends[own < other] = other;
    }
    const bool repeats = contacts->count > 0 &&
                         !memcmp(&contacts->items[contacts->count - 1], &contact, sizeof contact);
    if (part && own != other && !repeats) {
        append(contacts, contact, error);
    }
}

static int64_t find(const Tree *tree, int64_t set)
{
    while (tree->links[set] != set) {
        set = tree->links[set] = tree->links[tree->links[set]];
    }
    return set;
}

static void unite(const Tree *tree, int64_t a, int64_t b)
{
    a = find(tree, a);
    b = find(tree, b);
    tree->links[heat_most(a, b)] = heat_least(a, b);
}

static void read_children(Tree *tree, int64_t parts)
{
    HeatMail *mail = &tree->children;
    tree->first_of[0] = parts;
    for (int n = 0; n < mail->from.count; n++) {
        int64_t count = 0;
        heat_mail_read(mail, mail->from.ranks[n], &count, sizeof count);
        tree->first_of[n + 1] = tree->first_of[n] + count;
        HeatContact contact;
        while (heat_mail_read(mail, mail->from.ranks[n], &contact, sizeof contact)) {
            contact.part += contact.part ? tree->first_of[n] - 1 : 0;
            append(tree->contacts, contact, mail->error);
        }
    }
    const int64_t sets = tree->first_of[mail->from.count];
    tree->links = heat_allocate((size_t)sets, sizeof *tree->links, mail->error);
    tree->sent_as = heat_allocate((size_t)sets, sizeof *tree->sent_as, mail->error);
    for (int64_t set = 0; set < sets && tree->links; set++) {
        tree->links[set] = set;
    }
}

/* In any order that brings the two sides of a contact together. */
static int compare_contacts(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(HeatContact));
}

static bool leaves_subtree(const Tree *tree, HeatContact contact)
{
    return (int64_t)(contact.ends[0] >> 32) < tree->parent.comm->rank ||
           (int64_t)(contact.ends[1] >> 32) >= tree->end;
}

/* Unites the two sides of each contact within the subtree, and keeps the others, once each. */
static void match(const Tree *tree)
{
    HeatContacts *contacts = tree->contacts;
    HeatContact *items = contacts->items;
    if (contacts->count > 0) {
        qsort(items, (size_t)contacts->count, sizeof *items, compare_contacts);
    }
    int64_t open = 0;
    for (int64_t first = 0, last = 0; first < contacts->count; first = ++last) {
        if (!items[first].ends[1]) {
            unite(tree, items[first].part, 0);
            continue;
        }
        while (last + 1 < contacts->count &&
               !memcmp(items[last + 1].ends, items[first].ends, sizeof items->ends)) {
            last++;
        }
        unite(tree, items[first].part, items[last].part);
        if (leaves_subtree(tree, items[first])) {
            items[open++] = items[first];
        }
    }
    contacts->count = open;
}

static void write_parent(Tree *tree, int parent)
{
    const HeatContacts *contacts = tree->contacts;
    for (int64_t n = 0; n < contacts->count; n++) {
        const int64_t root = find(tree, contacts->items[n].part);
        if (root && !tree->sent_as[root]) {
            tree->sent_as[root] = ++tree->sent_count;
        }
        contacts->items[n].part = tree->sent_as[root];
    }
    heat_mail_write(&tree->parent, parent, &tree->sent_count, sizeof tree->sent_count);
    heat_mail_write(&tree->parent, parent, contacts->items,
                    (size_t)contacts->count * sizeof(HeatContact));
}

/* The parent answers with a bool for each set that it was sent. */
static void read_parent(const Tree *tree, int parent, HeatMail *mail)
{
    bool *joined = heat_allocate((size_t)tree->sent_count + 1, sizeof *joined, mail->error);
    if (joined &&
        heat_mail_read(mail, parent, joined + 1, (size_t)tree->sent_count * sizeof *joined)) {
        for (int64_t set = 0; set < tree->first_of[tree->children.from.count]; set++) {
            tree->links[set] = joined[tree->sent_as[set]] ? 0 : tree->links[set];
        }
    }
    free(joined);
}

static void consult_parent(Tree *tree, int parent, HeatError *error)
{
    HeatMail *mail = &tree->parent;
    heat_peers_add(&mail->to, parent);
    heat_peers_add(&mail->from, parent);
    if (error->status == HEAT_OK) {
        write_parent(tree, parent);
    }
    if (heat_mail_deliver(mail) == HEAT_OK) {
        read_parent(tree, parent, mail);
    }
}

static void answer_children(const Tree *tree, HeatError *error)
{
    HeatMail mail = {tree->children.comm, error, .to = tree->children.from};
    for (int n = 0; n < mail.to.count && error->status == HEAT_OK; n++) {
        for (int64_t set = tree->first_of[n]; set < tree->first_of[n + 1]; set++) {
            heat_mail_write(&mail, mail.to.ranks[n], &(bool){find(tree, set) == 0}, sizeof(bool));
        }
    }
    heat_mail_deliver(&mail);
    heat_mail_destroy(&mail);
}

void heat_components_join(HeatComm *comm, HeatContacts *contacts, int64_t parts, bool *joined,
                          HeatError *error)
{
    const int rank = comm->rank;
    Tree tree = {.contacts = contacts,
                 .children = {.comm = comm, .error = error},
                 .parent = {.comm = comm, .error = error},
                 .end = rank + 1};
    for (int64_t bit = 1; !(rank & bit) && rank + bit < comm->size; bit *= 2) {
        heat_peers_add(&tree.children.from, (int)(rank + bit));
        tree.end = rank + 2 * bit;
    }
    if (heat_mail_deliver(&tree.children) == HEAT_OK) {
        read_children(&tree, parts);
    }
    if (error->status == HEAT_OK) {
        match(&tree);
    }
    if (rank > 0) {
        consult_parent(&tree, rank & (rank - 1), error);
    }
    answer_children(&tree, error);
    for (int64_t part = 0; part < parts && error->status == HEAT_OK; part++) {
        joined[part] = find(&tree, part) == 0;
    }
    heat_mail_destroy(&tree.children);
    heat_mail_destroy(&tree.parent);
    free(tree.links);
    free(tree.sent_as);
}
