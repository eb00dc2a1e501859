package io.oriel.runtime.collective;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.TypedBuffer;
import java.nio.ByteBuffer;

/**
 * Gathers arrays whose lengths the other ranks do not know. Each rank first sends its length, followed by its bytes if they are few. A second
 * all-gather takes place only if some array is longer.
 */
final class ByteArrayAllGather {
    /** Each rank has a slot in the first all-gather. The slots shrink in a large job, so that together they take about this much. */
    private static final int BYTES_OF_ALL_SLOTS = 64 << 10;

    private static final int MIN_SLOT_BYTES = 8;
    private static final int MAX_SLOT_BYTES = 256;

    private final Schedule schedule;
    private final byte[] mine;
    private final byte[][] all;
    private final int slotBytes;
    private final ByteBuffer slots;

    /** @param all gets each rank's array */
    ByteArrayAllGather(Schedule schedule, byte[] mine, byte[][] all) {
        this.schedule = schedule;
        this.mine = mine;
        this.all = all;
        slotBytes = Math.clamp(BYTES_OF_ALL_SLOTS / all.length, MIN_SLOT_BYTES, MAX_SLOT_BYTES);
        slots = ByteBuffer.allocate(Math.multiplyExact(all.length, slotBytes));
    }

    void start() {
        TypedBuffer[] blocks =
                PerRankBuffer.regular(slots.array(), slotBytes, Datatype.BYTE).check(all.length, true);
        int sent = fitsSlot(mine.length) ? mine.length : 0;
        slots.position(schedule.rank() * slotBytes).putInt(mine.length).put(mine, 0, sent);
        blocks[schedule.rank()] = blocks[schedule.rank()].prefix(Integer.BYTES + sent);
        DataMovement.allGather(schedule, blocks, slotBytes);
        schedule.then(this::finish);
    }

    private void finish() {
        TypedBuffer[] blocks = new TypedBuffer[all.length];
        int longest = 0;
        for (int rank = 0; rank < all.length; rank++) {
            int length = slots.getInt(rank * slotBytes);
            all[rank] = rank == schedule.rank() ? mine.clone() : new byte[length];
            blocks[rank] = TypedBuffer.destination(all[rank], fitsSlot(length) ? 0 : length, Datatype.BYTE);
            if (fitsSlot(length)) {
                slots.get(rank * slotBytes + Integer.BYTES, all[rank]);
            }
            longest = Math.max(longest, length);
        }
        if (!fitsSlot(longest)) {
            DataMovement.allGather(schedule, blocks, longest);
        }
    }

    private boolean fitsSlot(int length) {
        return length <= slotBytes - Integer.BYTES;
    }
}
