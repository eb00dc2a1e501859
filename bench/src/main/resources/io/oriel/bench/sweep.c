/* SweepBenchmark.java for a C MPI. A case's label has its size and the names of its variations, as SweepCase.java writes them. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks.h"

enum { SPREAD = 4, WORD = 8, PAGE = 4096 };
enum { PUT, GET, ACCUMULATE, FETCH };

static const char *shape;
static int operation, target, origin_count, target_count;
static MPI_Win window;
static MPI_Aint displacement;
static MPI_Datatype element, origin_type, target_type;
static MPI_Group ahead, behind;
static void *buffer, *result;

static int has(const char *variation) {
    return strstr(shape, variation) != NULL;
}

static void start(void) {
    switch (operation) {
        case PUT:
            MPI_Put(buffer, origin_count, origin_type, target, displacement, target_count, target_type, window);
            break;
        case GET:
            MPI_Get(buffer, origin_count, origin_type, target, displacement, target_count, target_type, window);
            break;
        case ACCUMULATE:
            MPI_Accumulate(buffer, origin_count, origin_type, target, displacement, target_count, target_type, MPI_SUM,
                           window);
            break;
        default:
            MPI_Fetch_and_op(buffer, result, element, target, displacement, MPI_SUM, window);
    }
}

static void flushed(long steps) {
    while (steps--) {
        start();
        MPI_Win_flush(target, window);
    }
}

static void locked(long steps) {
    while (steps--) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
        start();
        MPI_Win_unlock(target, window);
    }
}

static void fenced(long steps) {
    while (steps--) {
        start();
        MPI_Win_fence(0, window);
    }
}

static void posted(long steps) {
    while (steps--) {
        MPI_Win_post(behind, 0, window);
        MPI_Win_start(ahead, 0, window);
        start();
        MPI_Win_complete(window);
        MPI_Win_wait(window);
    }
}

static MPI_Datatype type_of(int elements, const char *vector, const char *indexed) {
    MPI_Datatype type;
    if (has("structs")) {
        MPI_Type_create_struct(2, (int[]) {1, 3}, (MPI_Aint[]) {0, 2 * WORD}, (MPI_Datatype[]) {element, element}, &type);
    } else if (has(indexed)) {
        int *places = malloc(sizeof *places * elements);
        for (int i = 0; i < elements; i++) places[i] = SPREAD * i + ((uint32_t) i * 0x9E3779B1u >> 30);
        MPI_Type_create_indexed_block(elements, 1, places, element, &type);
        free(places);
    } else if (has(vector)) {
        MPI_Type_vector(elements, 1, 2, element, &type);
    } else {
        return element;
    }
    MPI_Type_commit(&type);
    return type;
}

static MPI_Aint span(MPI_Datatype type, int bytes) {
    return type != element ? (MPI_Aint) SPREAD * bytes : bytes < WORD ? WORD : bytes;
}

/* Untouched pages would all map to one page of zeros. */
static void *touched(MPI_Aint bytes) {
    return memset(aligned_alloc(PAGE, (bytes + PAGE - 1) / PAGE * PAGE), 0, bytes);
}

/* Creates the window, and returns the memory that the caller has to free. */
static void *create_window(MPI_Aint bytes) {
    void *memory = NULL;
    displacement = 0;
    if (has("created") || has("dynamic")) {
        MPI_Alloc_mem(bytes, MPI_INFO_NULL, &memory);
    } else if (has("own-memory")) {
        memory = touched(bytes);
    } else {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
        memset(memory, 0, bytes);
        return NULL;
    }
    memset(memory, 0, bytes);
    if (has("dynamic")) {
        MPI_Aint own, addresses[ranks];
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
        MPI_Win_attach(window, memory, bytes);
        MPI_Get_address(memory, &own);
        MPI_Allgather(&own, 1, MPI_AINT, addresses, 1, MPI_AINT, MPI_COMM_WORLD);
        displacement = addresses[target];
    } else {
        MPI_Win_create(memory, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    }
    return memory;
}

static void measure(int bytes, int active) {
    static const char *names[] = {"put", "get", "accumulate", "fetch"};
    steps_function *steps = has("lock") ? locked : has("fence") ? fenced : has("pscw") ? posted : flushed;
    if (steps == flushed) MPI_Win_lock_all(0, window);
    if (steps == fenced) MPI_Win_fence(0, window);
    for (operation = PUT; operation <= (bytes <= WORD ? FETCH : ACCUMULATE); operation++) {
        report(shape, names[operation], micros(active, steps));
    }
    if (steps == flushed) MPI_Win_unlock_all(window);
    if (steps == fenced) MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

void sweep(const char *label) {
    shape = label;
    int bytes = atoi(label) << (has("MiB") ? 20 : has("KiB") ? 10 : 0), size;
    element = has("bytes") ? MPI_INT8_T : has("shorts") ? MPI_SHORT : has("ints") ? MPI_INT
            : has("floats") ? MPI_FLOAT : has("longs") ? MPI_INT64_T : MPI_DOUBLE;
    MPI_Type_size(element, &size);
    origin_type = type_of(bytes / size, "origin-vector", "origin-indexed");
    target_type = type_of(bytes / size, "target-vector", "target-indexed");
    MPI_Type_size(origin_type, &size);
    origin_count = bytes / size;
    MPI_Type_size(target_type, &size);
    target_count = bytes / size;
    buffer = touched(span(origin_type, bytes));
    result = touched(WORD);

    int all_ranks = has("all-ranks") || has("fence") || has("pscw"), previous = (rank + ranks - 1) % ranks;
    target = all_ranks ? (rank + 1) % ranks : ranks - 1;
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &target, &ahead);
    MPI_Group_incl(world, 1, &previous, &behind);

    void *memory = create_window(span(target_type, bytes));
    measure(bytes, all_ranks || rank == 0);
    if (has("dynamic")) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_detach(window, memory);
    }
    MPI_Win_free(&window);
    if (has("own-memory")) free(memory);
    else if (memory != NULL) MPI_Free_mem(memory);
    free(buffer);
    free(result);
}
