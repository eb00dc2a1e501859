package io.oriel.group;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * A table by rank that takes memory only for the pages in which it has an entry. A look-up allocates nothing and takes no lock. Any thread
 * may call it.
 */
public final class RankTable<T> {
    private static final int PAGE_BITS = 6;
    private static final int PAGE_SIZE = 1 << PAGE_BITS;

    private final int size;
    private final AtomicReferenceArray<@Nullable AtomicReferenceArray<@Nullable T>> pages;
    private volatile @Nullable List<T> entries;

    public RankTable(int size) {
        this.size = size;
        pages = new AtomicReferenceArray<@Nullable AtomicReferenceArray<@Nullable T>>(Math.ceilDiv(size, PAGE_SIZE));
    }

    /** Returns null if the rank has no entry, or is out of range. */
    public @Nullable T get(int rank) {
        AtomicReferenceArray<@Nullable T> page = rank >= 0 && rank < size ? pages.get(rank >> PAGE_BITS) : null;
        return page == null ? null : page.get(rank & (PAGE_SIZE - 1));
    }

    /** Adds an entry unless the rank has one, and returns the rank's entry. */
    public synchronized T putIfAbsent(int rank, T entry) {
        AtomicReferenceArray<@Nullable T> page = pages.get(rank >> PAGE_BITS);
        if (page == null) {
            page = new AtomicReferenceArray<>(Math.min(size, PAGE_SIZE));
            pages.set(rank >> PAGE_BITS, page);
        }
        entries = null;
        return Objects.requireNonNullElse(page.compareAndExchange(rank & (PAGE_SIZE - 1), null, entry), entry);
    }

    /** Returns the entries in rank order. The list does not change, and is built only once for each set of entries. */
    public List<T> entries() {
        List<T> known = entries;
        return known != null ? known : listEntries();
    }

    private synchronized List<T> listEntries() {
        List<T> found = new ArrayList<>();
        for (int index = 0; index < pages.length(); index++) {
            AtomicReferenceArray<@Nullable T> page = pages.get(index);
            for (int i = 0; page != null && i < page.length(); i++) {
                T entry = page.get(i);
                if (entry != null) {
                    found.add(entry);
                }
            }
        }
        List<T> listed = Collections.unmodifiableList(found);
        entries = listed;
        return listed;
    }
}
