/* The twin of CollectiveProgram.java. It prints a hash of each rank's receive buffer after each call. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { KINDS = 20, MOST_RANKS = 7 };

static int rank, size, holes;
static MPI_Op compose;

/* An int is the map x -> a * x + b on 16 bits. Composing such maps does not commute. */
static void apply(void *in, void *in_out, int *count, MPI_Datatype *type) {
    (void) type;
    unsigned *left = in, *right = in_out;
    for (int i = 0; i < *count * (holes ? 3 : 1); i++) {
        if (holes && i % 3 == 1) continue;
        unsigned a = left[i] >> 16 | 1, c = right[i] >> 16 | 1;
        right[i] = (a * c) << 16 | ((c * (left[i] & 0xffff) + right[i]) & 0xffff);
    }
}

static void call(int kind, int in_place, int *s, int *r, int n, MPI_Datatype t, MPI_Comm c, MPI_Comm grid, MPI_Comm graph) {
    int root = (kind + n) % size, counts[MOST_RANKS], pairs[MOST_RANKS], starts[MOST_RANKS], bytes[MOST_RANKS], ints[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS], plain[MOST_RANKS];
    for (int i = 0; i < MOST_RANKS; i++) {
        counts[i] = n * (i % 3) / 2;
        pairs[i] = n * ((i + rank) % 3) / 2;
        starts[i] = (MOST_RANKS - 1 - i) * n;
        bytes[i] = 12 * starts[i];
        ints[i] = pairs[i] * (holes ? 2 : 1);
        types[i] = t;
        plain[i] = MPI_INT;
    }
    int same[] = {n, n, n, n};
    void *any = in_place ? MPI_IN_PLACE : s, *at_root = rank == root ? any : in_place ? r : s;
    void *source = in_place ? r : s, *target = in_place && rank == root ? MPI_IN_PLACE : r;
    switch (kind) {
    case 0: MPI_Bcast(r, n, t, root, c); break;
    case 1: MPI_Gather(at_root, n, t, r, n, t, root, c); break;
    case 2: MPI_Gatherv(at_root, counts[rank], t, r, counts, starts, t, root, c); break;
    case 3: MPI_Scatter(source, n, t, target, n, t, root, c); break;
    case 4: MPI_Scatterv(source, counts, starts, t, target, counts[rank], t, root, c); break;
    case 5: MPI_Allgather(any, n, t, r, n, t, c); break;
    case 6: MPI_Allgatherv(any, counts[rank], t, r, counts, starts, t, c); break;
    case 7: MPI_Reduce(at_root, r, n, t, compose, root, c); break;
    case 8: MPI_Allreduce(any, r, n, t, compose, c); break;
    case 9: MPI_Reduce_scatter(any, r, counts, t, compose, c); break;
    case 10: MPI_Reduce_scatter_block(any, r, n, t, compose, c); break;
    case 11: MPI_Scan(any, r, n, t, compose, c); break;
    case 12: MPI_Exscan(any, r, n, t, compose, c); break;
    case 13: MPI_Alltoall(s, n, t, r, n, t, c); break;
    case 14: MPI_Alltoallv(s, pairs, starts, t, r, pairs, starts, t, c); break;
    case 15: MPI_Alltoallw(s, pairs, bytes, types, r, ints, bytes, plain, c); break;
    case 16: MPI_Neighbor_allgather(s, n, t, r, n, t, grid); break;
    case 17: MPI_Neighbor_allgatherv(s, n, t, r, same, starts, t, graph); break;
    case 18: MPI_Neighbor_alltoall(s, n, t, r, n, t, grid); break;
    default: MPI_Neighbor_alltoallv(s, same, starts, t, r, same, starts, t, graph);
    }
}

static void run(int kind, int in_place, int n, MPI_Datatype type, MPI_Comm grid, MPI_Comm graph) {
    int length = 3 * MOST_RANKS * n, *s = malloc(4 * length), *r = malloc(4 * length);
    for (int i = 0; i < length; i++) {
        s[i] = (int) (2654435761u * (unsigned) (i + 100003 * rank));
        r[i] = ~s[i];
    }
    call(kind, in_place, s, r, n, type, MPI_COMM_WORLD, grid, graph);
    /* MPI leaves the rest of the buffer undefined in these cases. */
    if (kind == 9 || kind == 10) length = (kind == 10 ? n : n * (rank % 3) / 2) * (holes ? 3 : 1);
    if (kind == 12 && rank == 0) length = 0;
    unsigned hash = 1;
    for (int i = 0; i < length; i++) hash = 31 * hash + (unsigned) r[i];
    printf("%d ranks, kind %d, count %d, holes %d, in place %d, rank %d: %d\n", size, kind, n, holes, in_place, rank, (int) hash);
    fflush(stdout);
    free(s);
    free(r);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Op_create(apply, 0, &compose);
    MPI_Datatype vector;
    MPI_Type_vector(2, 1, 2, MPI_INT, &vector);
    MPI_Type_commit(&vector);
    MPI_Comm grid, graph;
    int dims[] = {size % 2 ? 1 : 2, size % 2 ? size : size / 2}, periods[] = {0, dims[1] > 2}, weights[] = {1, 1};
    int sources[] = {(rank + size - 1) % size, (rank + 3 * size - 3) % size}, targets[] = {(rank + 1) % size, (rank + 3) % size};
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, periods, 0, &grid);
    int degree = size > 2 ? 2 : 1;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, degree, sources, weights, degree, targets, weights, MPI_INFO_NULL, 0, &graph);
    for (int i = 1; i < argc; i++)
        for (holes = 0; holes < 2; holes++)
            for (int kind = 0; kind < KINDS; kind++)
                for (int in_place = 0; in_place < (kind >= 1 && kind <= 12 ? 2 : 1); in_place++)
                    run(kind, in_place, atoi(argv[i]), holes ? vector : MPI_INT, grid, graph);
    MPI_Finalize();
}
