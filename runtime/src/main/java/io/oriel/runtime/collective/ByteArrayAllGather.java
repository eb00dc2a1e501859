package io.oriel.runtime.collective;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.TypedBuffer;
import java.nio.ByteBuffer;

/**
 * Gathers arrays whose lengths the other ranks do not know. Each rank first sends its length, followed by its bytes if they are few. A second
 * all-gather takes place only if some array is longer.
 */
final class ByteArrayAllGather {
    private static final int SLOT_BYTES = 256;
    private static final int SHORT_BYTES = SLOT_BYTES - Integer.BYTES;

    private ByteArrayAllGather() {}

    /** @param all gets each rank's array */
    static void start(Schedule schedule, byte[] mine, byte[][] all) {
        byte[] slots = new byte[Math.multiplyExact(all.length, SLOT_BYTES)];
        TypedBuffer[] blocks =
                PerRankBuffer.regular(slots, SLOT_BYTES, Datatype.BYTE).check(all.length, true);
        int sent = mine.length <= SHORT_BYTES ? mine.length : 0;
        ByteBuffer.wrap(slots)
                .position(schedule.rank() * SLOT_BYTES)
                .putInt(mine.length)
                .put(mine, 0, sent);
        blocks[schedule.rank()] = blocks[schedule.rank()].prefix(Integer.BYTES + sent);
        DataMovement.allGather(schedule, blocks);
        schedule.then(() -> finish(schedule, mine, ByteBuffer.wrap(slots), all));
    }

    private static void finish(Schedule schedule, byte[] mine, ByteBuffer slots, byte[][] all) {
        TypedBuffer[] blocks = new TypedBuffer[all.length];
        boolean anyIsLong = false;
        for (int rank = 0; rank < all.length; rank++) {
            int length = slots.getInt(rank * SLOT_BYTES);
            all[rank] = rank == schedule.rank() ? mine.clone() : new byte[length];
            blocks[rank] = TypedBuffer.destination(all[rank], length <= SHORT_BYTES ? 0 : length, Datatype.BYTE);
            if (length <= SHORT_BYTES) {
                slots.get(rank * SLOT_BYTES + Integer.BYTES, all[rank]);
            } else {
                anyIsLong = true;
            }
        }
        if (anyIsLong) {
            DataMovement.allGather(schedule, blocks);
        }
    }
}
