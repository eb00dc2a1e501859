package io.oriel.am;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.memory.Buffers;
import io.oriel.ops.Op;
import io.oriel.progress.MessageBuffer;
import io.oriel.transport.Transport;
import io.oriel.window.memory.AttachedRegions;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A region that a peer has attached to a dynamic window. In a reply it consists of the start (8 bytes), the end (8), the
 * number (8), the length of the key (4) and the key, padded to a fixed size. An end of 0 means that there is no region.
 *
 * @param number distinguishes the region from earlier ones at the same address
 * @param key the remote key, which is empty if only active messages can reach the region
 */
public record RemoteAttachment(long start, long end, long number, ByteBuffer key) {
    static final int BYTES = 1024;

    private static final int END = 8;
    private static final int NUMBER = 16;
    private static final int KEY_LENGTH = 24;
    private static final int KEY = 28;

    /** Asks a peer for the region that holds an address, and pins it if told to. Returns null if there is none. */
    public static @Nullable RemoteAttachment find(TargetChannel channel, long address, boolean pin) {
        byte[] reply = new byte[BYTES];
        var error = new BlockingError();
        long sequence = channel.appendFetch(
                AmOpcode.FIND_ATTACHMENT,
                PredefinedType.LONG,
                Op.NO_OP,
                address,
                pin ? 1 : 0,
                0,
                reply,
                Buffers.UNPINNED,
                0,
                BYTES,
                error);
        channel.await(sequence);
        error.throwIfPresent();
        ByteBuffer fields = ByteBuffer.wrap(reply).order(ByteOrder.nativeOrder());
        if (fields.getLong(END) == 0) {
            return null;
        }
        ByteBuffer key = ByteBuffer.wrap(Arrays.copyOfRange(reply, KEY, KEY + fields.getInt(KEY_LENGTH)));
        return new RemoteAttachment(fields.getLong(0), fields.getLong(END), fields.getLong(NUMBER), key);
    }

    /** Describes one of this rank's regions in a reply, with its key for the origin's transport. */
    static void write(MessageBuffer reply, int at, AttachedRegions.@Nullable Attachment region, Transport transport) {
        reply.putLong(at + END, region == null ? 0 : region.end());
        if (region != null) {
            byte[] key = region.remoteKey(transport);
            key = key.length <= BYTES - KEY ? key : new byte[0];
            reply.putLong(at, region.start())
                    .putLong(at + NUMBER, region.number())
                    .putInt(at + KEY_LENGTH, key.length)
                    .putBytes(at + KEY, key);
        }
    }
}
