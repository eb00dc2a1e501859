package io.oriel.runtime.bootstrap;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** The bootstrap of a job whose application supplies the all-gather. Each rank's part begins with its rank and size, which are checked. */
public final class AllGatherBootstrap extends Bootstrap {
    private static final int HEADER_BYTES = 2 * Integer.BYTES;

    /** One all-gather of the application. */
    public interface Exchange {
        byte[][] run(byte[] mine) throws Exception;
    }

    private final Exchange exchange;

    public AllGatherBootstrap(int rank, int size, Exchange exchange) {
        this.rank = rank;
        this.size = size;
        this.exchange = exchange;
    }

    @Override
    byte[][] exchange(byte[] mine) throws IOException {
        byte[][] all = run(ByteBuffer.allocate(HEADER_BYTES + mine.length)
                .putInt(rank)
                .putInt(size)
                .put(mine)
                .array());
        byte[][] parts = new byte[size][];
        for (int other = 0; other < size; other++) {
            byte[] part = all[other];
            if (part == null || part.length < HEADER_BYTES) {
                throw new IOException("element " + other + " of its result is not what any rank has passed");
            }
            ByteBuffer header = ByteBuffer.wrap(part);
            int itsRank = header.getInt();
            int itsSize = header.getInt();
            if (itsRank != other || itsSize != size) {
                throw new IOException("element %d of its result comes from rank %d of %d, and not from rank %1$d of %d"
                        .formatted(other, itsRank, itsSize, size));
            }
            parts[other] = Arrays.copyOfRange(part, HEADER_BYTES, part.length);
        }
        return parts;
    }

    private byte[][] run(byte[] mine) throws IOException {
        byte[][] all;
        try {
            all = exchange.run(mine);
        } catch (Exception e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            throw new IOException(e.toString(), e);
        }
        if (all == null || all.length != size) {
            throw new IOException("it returned " + (all == null ? "null" : all.length + " elements") + " in a job of "
                    + size + " ranks");
        }
        return all;
    }

    @Override
    void sendFinalize() {}

    @Override
    void sendAbort(int exitStatus) {}

    @Override
    String counterpart() {
        return "the application's all-gather on rank " + rank;
    }
}
