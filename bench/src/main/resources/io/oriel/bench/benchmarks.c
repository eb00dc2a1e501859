/*
 * The cases of MicroBenchmarks.java and examples/HashTable.java, for a C MPI. "oriel bench --against-c" compiles and
 * runs this file.
 *
 *   benchmarks name
 *   benchmarks hashtable KEYS-A-RANK
 *   benchmarks allocated|own BATCH-MICROSECONDS BENCHMARK
 */
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST = 4 << 20, BURST = 64, STRIDED_DOUBLES = 1024, SPREAD = 4, MOST_THREADS = 4 };
enum { BATCHES = 5, WARM_UP_BATCHES = 5 };

static MPI_Win window;
static int rank, ranks, target;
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

typedef void steps_function(long steps);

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

/* As Stopwatch.java: the median time of a step on the slowest rank. */
static double micros(int active, steps_function *steps) {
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

static void report(const char *row, const char *column, double value) {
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

int main(int argc, char **argv) {
    if (argc == 2) {
#if defined(OPEN_MPI)
        printf("Open MPI %d.%d.%d\n", OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION, OMPI_RELEASE_VERSION);
#elif defined(MPICH_VERSION)
        puts("MPICH " MPICH_VERSION);
#else
        puts("C MPI");
#endif
        return 0;
    }
    benchmark = argv[argc == 4 ? 3 : 1];
    /* Locks for threads would slow the other benchmarks down. */
    int wanted = is("threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, provided;
    MPI_Init_thread(&argc, &argv, wanted, &provided);
    if (provided < wanted) MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    target = ranks - 1;
    if (is("hashtable")) {
        hash_table(atoll(argv[2]));
    } else {
        batch_seconds = atof(argv[2]) / 1e6;
        micro(strcmp(argv[1], "own") == 0);
    }
    return MPI_Finalize();
}
