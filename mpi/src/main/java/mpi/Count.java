package mpi;

import org.jspecify.annotations.Nullable;

/** A number of elements that may exceed an {@code int}. */
@SuppressWarnings({"rawtypes", "ComparableType"}) // Programs link against compareTo(Object).
public final class Count implements Comparable {
    private long count;

    /** Creates a count. */
    public Count(long count) {
        this.count = count;
    }

    /** Returns the number. */
    public long getCount() {
        return count;
    }

    /** Replaces the number. */
    public void setCount(long count) {
        this.count = count;
    }

    @Override
    public int compareTo(Object other) {
        return other instanceof Count that ? Long.compare(count, that.count) : -1;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Count that && count == that.count;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(count);
    }
}
