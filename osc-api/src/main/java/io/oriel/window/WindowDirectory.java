package io.oriel.window;

import io.oriel.group.RankGroup;
import io.oriel.group.RankTable;
import io.oriel.progress.MalformedMessageException;
import io.oriel.progress.MessagingCore;
import io.oriel.progress.WaitReason;
import java.util.Objects;
import java.util.function.BooleanSupplier;

/**
 * The {@link PeerRecord}s of one window that this rank knows. In a small window it has them all from the creation. In a large one, it asks
 * a rank for its record when it first accesses that rank. Any thread may call it.
 */
final class WindowDirectory {
    private final long id;
    private final RankGroup group;
    private final MessagingCore core;
    private final PeerRecordHandler handler;
    private final RankTable<byte[]> records;

    WindowDirectory(long id, RankGroup group, MessagingCore core, PeerRecordHandler handler) {
        this.id = id;
        this.group = group;
        this.core = core;
        this.handler = handler;
        records = new RankTable<>(group.size());
    }

    void add(int rank, byte[] record) {
        records.putIfAbsent(rank, record);
    }

    /** Adds the record with which a rank has answered. */
    void receive(int worldRank, byte[] record) {
        int rank = group.rankOf(worldRank);
        MalformedMessageException.require(rank >= 0, "its sender is not one of the window's ranks");
        add(rank, record);
    }

    byte[] ownRecord() {
        return Objects.requireNonNull(records.get(group.rank()));
    }

    PeerRecord get(int rank) {
        fetch(() -> true, rank);
        return PeerRecord.read(Objects.requireNonNull(records.get(rank)));
    }

    /** Returns once the records of some ranks are known, or are no longer wanted. */
    void fetch(BooleanSupplier isWanted, int... ranks) {
        for (int rank : ranks) {
            if (records.get(rank) == null) {
                handler.request(group.worldRank(rank), id);
            }
        }
        for (int rank : ranks) {
            for (long wait = 0; records.get(rank) == null && isWanted.getAsBoolean(); ) {
                wait = core.idleStrategy().idle(wait, WaitReason.REPLY, group.worldRank(rank));
            }
        }
    }
}
