/* What benchmarks.c and sweep.c share. */
extern int rank, ranks;

typedef void steps_function(long steps);

/* As Stopwatch.java: the median time of a step on the slowest rank. */
double micros(int active, steps_function *steps);

void report(const char *row, const char *column, double value);

/* Runs the case of the sweep that has a label. */
void sweep(const char *label);
