package io.oriel.transport;

import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** A table by {@link WorkerId}. It takes memory only for the worker indices that occur. Any thread may call it. */
public final class WorkerTable<T> {
    private final int worldSize;
    private final AtomicReferenceArray<@Nullable AtomicReferenceArray<@Nullable T>> byIndex =
            new AtomicReferenceArray<>(WorkerId.MAX_INDEX + 1);

    public WorkerTable(int worldSize) {
        this.worldSize = worldSize;
    }

    public @Nullable T get(int id) {
        AtomicReferenceArray<@Nullable T> byRank = byIndex.get(WorkerId.index(id));
        return byRank == null ? null : byRank.get(WorkerId.worldRank(id));
    }

    public synchronized void put(int id, T value) {
        AtomicReferenceArray<@Nullable T> byRank = byIndex.get(WorkerId.index(id));
        if (byRank == null) {
            byRank = new AtomicReferenceArray<>(worldSize);
            byIndex.set(WorkerId.index(id), byRank);
        }
        byRank.set(WorkerId.worldRank(id), value);
    }
}
