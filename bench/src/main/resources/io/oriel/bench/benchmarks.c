/*
 * The cases of MicroBenchmarks.java and IndexedBenchmarks.java, and the examples HashTable.java and
 * BreadthFirstSearch.java, for a C MPI. "oriel bench --against-c" compiles and runs this file, together with sweep.c.
 *
 *   benchmarks name
 *   benchmarks hashtable KEYS-A-RANK
 *   benchmarks bfs VERTICES-A-RANK SEARCHES
 *   benchmarks sweep BATCH-MICROSECONDS CASE...
 *   benchmarks allocated|own BATCH-MICROSECONDS BENCHMARK
 */
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks.h"

enum { LARGEST = 4 << 20, BURST = 64, STRIDED_DOUBLES = 1024, SPREAD = 4, MOST_THREADS = 4 };
enum { BATCHES = 5, WARM_UP_BATCHES = 5 };

static MPI_Win window;
int rank, ranks;
static int target;
static double batch_seconds;
static const char *benchmark;
static double *data;

/* What the next steps move. */
static struct shape {
    int burst, count, target_count;
    MPI_Datatype type, target_type;
} shape;

static int lock_type, threads;
static MPI_Group ahead, behind;

static int by_value(const void *left, const void *right) {
    return (*(const double *) left > *(const double *) right) - (*(const double *) left < *(const double *) right);
}

static double time_batch(int active, steps_function *steps, long count) {
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    if (active) steps(count);
    seconds += MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

double micros(int active, steps_function *steps) {
    long count = 1;
    time_batch(active, steps, count);
    for (double spent = 0, last = 0; spent < WARM_UP_BATCHES * batch_seconds || last < batch_seconds; spent += last) {
        last = time_batch(active, steps, count);
        if (last < batch_seconds) count *= 2;
    }
    double times[BATCHES];
    for (int i = 0; i < BATCHES; i++) times[i] = time_batch(active, steps, count);
    qsort(times, BATCHES, sizeof *times, by_value);
    return 1e6 * times[BATCHES / 2] / count;
}

void report(const char *row, const char *column, double value) {
    if (rank == 0) {
        printf("result\t%s\t%s\t%s\t%.6g\n", benchmark, row, column, value);
        fflush(stdout);
    }
}

static void report_at(int row, const char *column, double value) {
    char text[16];
    snprintf(text, sizeof text, "%d", row);
    report(text, column, value);
}

static void contiguous(int burst, int count, MPI_Datatype type) {
    shape = (struct shape) {burst, count, count, type, type};
}

static void puts_from(long steps, MPI_Aint start) {
    while (steps--) {
        for (MPI_Aint i = 0; i < shape.burst; i++) {
            MPI_Put(data, shape.count, shape.type, target, start + i * shape.count, shape.target_count,
                    shape.target_type, window);
        }
        MPI_Win_flush(target, window);
    }
}

static void put_steps(long steps) {
    puts_from(steps, 0);
}

static void get_steps(long steps) {
    while (steps--) {
        for (MPI_Aint i = 0; i < shape.burst; i++) {
            MPI_Get(data, shape.count, shape.type, target, i * shape.count, shape.target_count, shape.target_type,
                    window);
        }
        MPI_Win_flush(target, window);
    }
}

static void sum_steps(long steps) {
    while (steps--) {
        MPI_Accumulate(data, shape.count, shape.type, target, 0, shape.target_count, shape.target_type, MPI_SUM,
                       window);
        MPI_Win_flush(target, window);
    }
}

static void fetch_steps(long steps) {
    for (int64_t fetched; steps--;) {
        MPI_Fetch_and_op(data, &fetched, MPI_INT64_T, target, 0, MPI_SUM, window);
        MPI_Win_flush(target, window);
    }
}

static void swap_steps(long steps) {
    for (int64_t fetched; steps--;) {
        MPI_Compare_and_swap(data, data, &fetched, MPI_INT64_T, target, 0, window);
        MPI_Win_flush(target, window);
    }
}

static void put_word(int to) {
    MPI_Put(data, 8, MPI_BYTE, to, 0, 8, MPI_BYTE, window);
}

static void lock_steps(long steps) {
    while (steps--) {
        MPI_Win_lock(lock_type, target, 0, window);
        put_word(target);
        MPI_Win_unlock(target, window);
    }
}

static void lock_all_steps(long steps) {
    while (steps--) {
        MPI_Win_lock_all(0, window);
        put_word(target);
        MPI_Win_unlock_all(window);
    }
}

static void pscw_steps(long steps) {
    for (int next = (rank + 1) % ranks; steps--;) {
        MPI_Win_post(behind, 0, window);
        MPI_Win_start(ahead, 0, window);
        put_word(next);
        MPI_Win_complete(window);
        MPI_Win_wait(window);
    }
}

static void fence_steps(long steps) {
    for (int next = (rank + 1) % ranks; steps--;) {
        put_word(next);
        MPI_Win_fence(0, window);
    }
}

struct share {
    pthread_t thread;
    long steps;
    MPI_Aint start;
};

static void *take_share(void *argument) {
    struct share *share = argument;
    puts_from(share->steps, share->start);
    return NULL;
}

static void thread_steps(long steps) {
    struct share shares[MOST_THREADS];
    for (int i = 0; i < threads; i++) {
        shares[i] = (struct share) {.steps = steps, .start = 4096 * i};
        if (pthread_create(&shares[i].thread, NULL, take_share, &shares[i])) MPI_Abort(MPI_COMM_WORLD, 1);
    }
    for (int i = 0; i < threads; i++) pthread_join(shares[i].thread, NULL);
}

/* Indexed access, by single calls or by one call with an indexed type. Each step has other indices, and so a new type. */
enum { INDEX_SETS = 16, MOST_BLOCKS = 1024 };
static MPI_Aint places[INDEX_SETS][MOST_BLOCKS];
static int adds, uses_type;

static void move(void *buffer, int count, MPI_Aint place, int target_count, MPI_Datatype target_type) {
    if (adds) {
        MPI_Accumulate(buffer, count, shape.type, target, place, target_count, target_type, MPI_SUM, window);
    } else {
        MPI_Get(buffer, count, shape.type, target, place, target_count, target_type, window);
    }
}

static void indexed_steps(long steps) {
    int width;
    MPI_Type_size(shape.type, &width);
    while (steps--) {
        MPI_Aint *set = places[steps % INDEX_SETS];
        if (uses_type) {
            MPI_Datatype type;
            MPI_Type_create_hindexed_block(shape.burst, shape.count, set, shape.type, &type);
            MPI_Type_commit(&type);
            move(data, shape.burst * shape.count, 0, 1, type);
            MPI_Type_free(&type);
        }
        for (int i = 0; !uses_type && i < shape.burst; i++) {
            move((char *) data + i * shape.count * width, shape.count, set[i], shape.count, shape.type);
        }
        MPI_Win_flush(target, window);
    }
}

static void indexed(const char *row, int blocks, int length, MPI_Datatype type, int block_bytes) {
    contiguous(blocks, length, type);
    for (int set = 0; set < INDEX_SETS; set++) {
        char *taken = calloc(LARGEST / block_bytes, 1);
        for (int i = 0; i < blocks;) {
            MPI_Aint block = random() % (LARGEST / block_bytes);
            if (!taken[block]) places[set][i++] = block * block_bytes;
            taken[block] = 1;
        }
        free(taken);
    }
    for (adds = 0; adds < 2; adds++) {
        double times[2];
        for (uses_type = 0; uses_type < 2; uses_type++) times[uses_type] = micros(rank == 0, indexed_steps);
        report(row, adds ? "scatter-add" : "gather", times[0] < times[1] ? times[0] : times[1]);
    }
}

/* What MPI has in place of a notification: a put, a flush, and a flag that the target polls. */
static volatile int64_t *flag;
static int64_t flags_sent;

static void put_with_flag(int to) {
    MPI_Put(data, shape.count, MPI_BYTE, to, 0, shape.count, MPI_BYTE, window);
    MPI_Win_flush(to, window);
    MPI_Put(&flags_sent, 1, MPI_INT64_T, to, LARGEST - 8, 1, MPI_INT64_T, window);
    MPI_Win_flush_local(to, window);
}

static void notified_steps(long steps) {
    while (steps--) {
        flags_sent++;
        if (rank == 0) put_with_flag(target);
        /* The probe drives progress, which a network needs. */
        for (int any; *flag < flags_sent; MPI_Win_sync(window)) {
            MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &any, MPI_STATUS_IGNORE);
        }
        if (rank != 0) put_with_flag(0);
    }
}

static void epochs(void) {
    MPI_Group all;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, 1, (int[]) {(rank + 1) % ranks}, &ahead);
    MPI_Group_incl(all, 1, (int[]) {(rank + target) % ranks}, &behind);
    lock_type = MPI_LOCK_SHARED;
    report("shared lock", "put", micros(rank == 0, lock_steps));
    lock_type = MPI_LOCK_EXCLUSIVE;
    report("exclusive lock", "put", micros(rank == 0, lock_steps));
    report("lock-all", "put", micros(rank == 0, lock_all_steps));
    report("post-start", "put", micros(1, pscw_steps));
    MPI_Win_fence(0, window);
    report("fence", "put", micros(1, fence_steps));
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

static int is(const char *name) {
    return strcmp(benchmark, name) == 0;
}

static void operations(void) {
    int origin = rank == 0;
    for (int size = 8; is("latency") && size <= LARGEST; size *= 2) {
        contiguous(1, size, MPI_BYTE);
        report_at(size, "put", micros(origin, put_steps));
        report_at(size, "get", micros(origin, get_steps));
        contiguous(1, size / 8, MPI_DOUBLE);
        report_at(size, "accumulate", micros(origin, sum_steps));
    }
    for (int size = 8; is("bandwidth") && size <= LARGEST; size *= 2) {
        contiguous(LARGEST / size < BURST ? LARGEST / size : BURST, size, MPI_BYTE);
        report_at(size, "put", shape.burst * size / micros(origin, put_steps));
        report_at(size, "get", shape.burst * size / micros(origin, get_steps));
    }
    for (int size = 8; is("rate") && size <= 512; size *= 8) {
        contiguous(BURST, size, MPI_BYTE);
        report_at(size, "put", BURST / micros(origin, put_steps));
        report_at(size, "get", BURST / micros(origin, get_steps));
    }
    for (int origins = 1; is("atomics") && origins <= ranks; origins += ranks - 1) {
        contiguous(1, 1, MPI_INT64_T);
        report_at(origins, "accumulate", micros(rank < origins, sum_steps));
        report_at(origins, "fetch-and-add", micros(rank < origins, fetch_steps));
        report_at(origins, "compare-and-swap", micros(rank < origins, swap_steps));
    }
    for (int block = 1; is("strided") && block <= 64; block *= 8) {
        shape = (struct shape) {1, STRIDED_DOUBLES, 1, MPI_DOUBLE, MPI_DATATYPE_NULL};
        MPI_Type_vector(STRIDED_DOUBLES / block, block, SPREAD * block, MPI_DOUBLE, &shape.target_type);
        MPI_Type_commit(&shape.target_type);
        report_at(8 * block, "put", micros(origin, put_steps));
        report_at(8 * block, "get", micros(origin, get_steps));
        report_at(8 * block, "accumulate", micros(origin, sum_steps));
        MPI_Type_free(&shape.target_type);
    }
    if (is("indexed")) {
        indexed("1024 words", 1024, 1, MPI_INT64_T, 8);
        indexed("256 rows", 256, 64, MPI_FLOAT, 256);
    }
    for (int size = 1024; is("notified") && size <= 64 << 10; size *= 64) {
        contiguous(1, size, MPI_BYTE);
        report_at(size, "ping-pong", micros(origin || rank == target, notified_steps));
    }
    for (threads = 1; is("threads") && threads <= MOST_THREADS; threads *= 2) {
        contiguous(BURST, 8, MPI_BYTE);
        report_at(threads, "put", threads * BURST / micros(origin, thread_steps));
    }
}

static void micro(int own) {
    void *memory = own ? aligned_alloc(4096, LARGEST) : NULL;
    if (own) {
        MPI_Win_create(memory, LARGEST, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    } else {
        MPI_Win_allocate(LARGEST, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    }
    memset(memory, 0, LARGEST);
    flag = (int64_t *) memory + LARGEST / 8 - 1;
    data = aligned_alloc(4096, LARGEST);
    for (int i = 0; i < LARGEST / 8; i++) data[i] = 1;
    if (is("epochs")) {
        epochs();
    } else {
        MPI_Win_lock_all(0, window);
        operations();
        MPI_Win_unlock_all(window);
    }
    MPI_Win_free(&window);
}

/* The hash table. Each rank holds this many slots: a key, then its value. */
static uint64_t slots;

static uint64_t home(uint64_t key) {
    uint64_t hash = key * 0x9e3779b97f4a7c15u;
    return (unsigned __int128) ((hash ^ hash >> 32) * 0xd6e8feb86659fd93u) * (slots * ranks) >> 64;
}

static uint64_t next_slot(uint64_t slot) {
    return slot + 1 == slots * ranks ? 0 : slot + 1;
}

static void table_put(int64_t key, int64_t value) {
    for (uint64_t slot = home(key);; slot = next_slot(slot)) {
        int owner = slot / slots;
        int64_t empty = 0, found;
        MPI_Compare_and_swap(&key, &empty, &found, MPI_INT64_T, owner, 2 * (slot % slots), window);
        MPI_Win_flush_local(owner, window);
        if (found == 0 || found == key) {
            MPI_Put(&value, 1, MPI_INT64_T, owner, 2 * (slot % slots) + 1, 1, MPI_INT64_T, window);
            MPI_Win_flush_local(owner, window);
            return;
        }
    }
}

static int64_t word_of(uint64_t slot, int which) {
    int64_t word;
    MPI_Get(&word, 1, MPI_INT64_T, slot / slots, 2 * (slot % slots) + which, 1, MPI_INT64_T, window);
    MPI_Win_flush_local(slot / slots, window);
    return word;
}

static int64_t table_get(int64_t key) {
    for (uint64_t slot = home(key);; slot = next_slot(slot)) {
        int64_t found = word_of(slot, 0);
        if (found == key) return word_of(slot, 1);
        if (found == 0) return -1;
    }
}

static void hash_table(int64_t keys) {
    int64_t *memory, total = keys * ranks, wrong = 0;
    slots = 2 * keys;
    MPI_Win_allocate(16 * slots, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    memset(memory, 0, 16 * slots);
    MPI_Win_lock_all(0, window);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int64_t key = 1 + rank * keys; key <= (rank + 1) * keys; key++) table_put(key, 3 * key + 1);
    MPI_Win_flush_all(window);
    MPI_Barrier(MPI_COMM_WORLD);
    double filled = MPI_Wtime();
    for (int64_t first = 1 + (rank + 1) % ranks * keys, key = first; key < first + keys; key++) {
        wrong += (table_get(key) != 3 * key + 1) + (table_get(key + total) != -1);
    }
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    double queried = MPI_Wtime();
    if (wrong > 0) {
        fprintf(stderr, "%lld look-ups gave the wrong answer\n", (long long) wrong);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (rank == 0) {
        printf("%.3f million inserts/s, %.3f million look-ups/s\n", total / (filled - start) / 1e6,
               2 * total / (queried - filled) / 1e6);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

/* The breadth-first search. An indexed type may not name a vertex twice, so that way first drops the duplicates. */
enum { DEGREE = 8, BATCH = 4096, LONGEST_SECONDS = 3 };
static int vertices, *distances, *frontier;

static int neighbour(int vertex, int edge, int range, int salt) {
    uint64_t hash = ((uint64_t) vertex * DEGREE + edge + 1) * 0x9e3779b97f4a7c15u + salt;
    return (unsigned __int128) ((hash ^ hash >> 32) * 0xd6e8feb86659fd93u) * range >> 64;
}

static void offer(int *offers, int owner, int *lists, int *counts) {
    MPI_Datatype type;
    MPI_Type_create_indexed_block(counts[owner], 1, lists + owner * BATCH, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Accumulate(offers, counts[owner], MPI_INT, owner, 0, 1, type, MPI_MIN, window);
    MPI_Type_free(&type);
    counts[owner] = 0;
}

static void expand(int size, int distance) {
    int offers[BATCH], *lists = malloc(sizeof(int) * ranks * BATCH), *counts = calloc(ranks, sizeof(int));
    char *offered = calloc((size_t) ranks * vertices, 1);
    for (int i = 0; i < BATCH; i++) offers[i] = distance;
    MPI_Win_fence(0, window);
    for (long i = 0; i < (long) size * DEGREE; i++) {
        int vertex = rank * vertices + frontier[i / DEGREE];
        int owner = neighbour(vertex, i % DEGREE, ranks, 1), place = neighbour(vertex, i % DEGREE, vertices, 0);
        if (!uses_type) {
            MPI_Accumulate(offers, 1, MPI_INT, owner, place, 1, MPI_INT, MPI_MIN, window);
        } else if (!offered[owner * vertices + place]) {
            offered[owner * vertices + place] = 1;
            lists[owner * BATCH + counts[owner]++] = place;
            if (counts[owner] == BATCH) offer(offers, owner, lists, counts);
        }
    }
    for (int owner = 0; owner < ranks; owner++) {
        if (counts[owner] > 0) offer(offers, owner, lists, counts);
    }
    MPI_Win_fence(0, window);
    free(lists);
    free(counts);
    free(offered);
}

static int64_t search(int root) {
    memset(distances, 0x7f, sizeof(int) * vertices);
    if (rank == 0) distances[root] = 0;
    for (int64_t level = 0, edges = 0;; level++) {
        int64_t size = 0, total;
        for (int vertex = 0; vertex < vertices; vertex++) {
            frontier[size] = vertex;
            size += distances[vertex] == level;
        }
        MPI_Allreduce(&size, &total, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
        if (total == 0) return edges;
        edges += total * DEGREE;
        expand(size, level + 1);
    }
}

/* Returns the edges a second of some searches. A slow MPI makes fewer of them. */
static double search_rate(int searches) {
    double start = MPI_Wtime(), seconds = 0, edges = 0;
    for (int root = 0; root < searches && seconds < LONGEST_SECONDS; root++) {
        edges += search(root);
        seconds = MPI_Wtime() - start;
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    return edges / seconds;
}

/* Tries both ways on a small graph, and takes the faster. If even that would take minutes, the small graph's rate stands. */
static void breadth_first_search(int wanted_vertices, int searches) {
    MPI_Win_allocate(sizeof(int) * wanted_vertices, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &distances, &window);
    frontier = malloc(sizeof(int) * wanted_vertices);
    vertices = wanted_vertices < BATCH ? wanted_vertices : BATCH;
    double rates[2];
    for (uses_type = 0; uses_type < 2; uses_type++) rates[uses_type] = search_rate(2);
    uses_type = rates[1] > rates[0];
    double rate = rates[uses_type];
    vertices = wanted_vertices;
    if ((double) ranks * vertices * DEGREE / rate < 10 * LONGEST_SECONDS) rate = search_rate(searches);
    if (rank == 0) printf("%.3f million edges/s\n", rate / 1e6);
    MPI_Win_free(&window);
}

int main(int argc, char **argv) {
    if (argc == 2) {
#if defined(OPEN_MPI)
        printf("Open MPI %d.%d.%d\n", OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION, OMPI_RELEASE_VERSION);
#elif defined(MPICH_VERSION)
        puts("MPICH " MPICH_VERSION);
#else
        puts("C MPI");
#endif
        char version[MPI_MAX_LIBRARY_VERSION_STRING];
        int length;
        MPI_Get_library_version(version, &length);
        puts(version);
        return 0;
    }
    benchmark = argv[strcmp(argv[1], "allocated") == 0 || strcmp(argv[1], "own") == 0 ? 3 : 1];
    /* Locks for threads would slow the other benchmarks down. */
    int wanted = is("threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, provided;
    MPI_Init_thread(&argc, &argv, wanted, &provided);
    if (provided < wanted) MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    target = ranks - 1;
    if (is("hashtable")) {
        hash_table(atoll(argv[2]));
    } else if (is("bfs")) {
        breadth_first_search(atoi(argv[2]), atoi(argv[3]));
    } else if (is("sweep")) {
        batch_seconds = atof(argv[2]) / 1e6;
        for (int i = 3; i < argc; i++) sweep(argv[i]);
    } else {
        batch_seconds = atof(argv[2]) / 1e6;
        micro(strcmp(argv[1], "own") == 0);
    }
    return MPI_Finalize();
}
