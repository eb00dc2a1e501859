package io.oriel.runtime.collective;

import io.oriel.Team;
import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.TypedBuffer;
import java.nio.ByteBuffer;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;

/**
 * Combines one array from each rank, in rank order, by recursive doubling. The receiver does not know an array's length, so the first message has
 * the length and the first bytes. A second one follows only if the array is longer than that.
 */
final class ByteArrayAllReduce {
    private static final int INLINE_BYTES = 1024;

    private final Schedule schedule;
    private final BinaryOperator<byte[]> combine;
    private final Butterfly butterfly;
    private final byte[] head = new byte[Integer.BYTES + INLINE_BYTES];
    private byte[] value;

    ByteArrayAllReduce(Schedule schedule, byte[] mine, BinaryOperator<byte[]> combine) {
        this.schedule = schedule;
        this.combine = combine;
        butterfly = new Butterfly(RankSet.all(schedule.size(), schedule.rank()));
        value = mine;
    }

    void start(Consumer<byte[]> onResult) {
        int mate = butterfly.mate();
        if (mate == Team.PROC_NULL) {
            round(1);
        } else if (butterfly.isActive()) {
            exchange(Team.PROC_NULL, mate, lower -> {
                value = combine.apply(lower, value);
                round(1);
            });
            schedule.then(() -> exchange(mate, Team.PROC_NULL, _ -> {}));
        } else {
            exchange(mate, Team.PROC_NULL, _ -> {});
            schedule.then(() -> exchange(Team.PROC_NULL, mate, result -> value = result));
        }
        schedule.then(() -> onResult.accept(value));
    }

    private void round(int distance) {
        if (butterfly.hasRound(distance)) {
            int partner = butterfly.partner(distance);
            exchange(partner, partner, theirs -> {
                value = butterfly.isLower(distance) ? combine.apply(value, theirs) : combine.apply(theirs, value);
                round(2 * distance);
            });
        }
    }

    /** Sends this rank's value and receives another. Either rank may be PROC_NULL. */
    private void exchange(int destination, int source, Consumer<byte[]> onReceived) {
        byte[] sent = value;
        int inline = Math.min(sent.length, INLINE_BYTES);
        byte[] first = ByteBuffer.allocate(Integer.BYTES + inline)
                .putInt(sent.length)
                .put(sent, 0, inline)
                .array();
        schedule.send(whole(first), destination);
        schedule.receiveUpTo(whole(head), source);
        schedule.then(() -> {
            int length = source == Team.PROC_NULL ? 0 : ByteBuffer.wrap(head).getInt();
            byte[] received = new byte[length];
            System.arraycopy(head, Integer.BYTES, received, 0, Math.min(length, INLINE_BYTES));
            if (sent.length > INLINE_BYTES) {
                schedule.send(rest(sent), destination);
            }
            if (length > INLINE_BYTES) {
                schedule.receive(rest(received), source);
            }
            schedule.then(() -> onReceived.accept(received));
        });
    }

    private static TypedBuffer whole(byte[] bytes) {
        return TypedBuffer.destination(bytes, bytes.length, Datatype.BYTE);
    }

    private static TypedBuffer rest(byte[] bytes) {
        return whole(bytes).slice(INLINE_BYTES, bytes.length - INLINE_BYTES);
    }
}
