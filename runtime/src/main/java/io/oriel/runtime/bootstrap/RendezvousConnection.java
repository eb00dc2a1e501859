package io.oriel.runtime.bootstrap;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** The server's end of one connection, which never blocks. Only the server's thread uses it. */
final class RendezvousConnection {
    static final int NO_RANK = -1;

    final long acceptedAt = System.nanoTime();

    /** The rank that has been admitted on this connection. */
    int rank = NO_RANK;

    /** The proofs that the caller has to send and that it gets in return. They are empty until its nonce has come. */
    byte[] expectedProof = {};

    byte[] ownProof = {};

    private final SocketChannel channel;
    private final SelectionKey key;
    private final ByteBuffer length = ByteBuffer.allocate(Integer.BYTES);
    private final Deque<ByteBuffer> unsent = new ArrayDeque<>();
    private @Nullable ByteBuffer body;

    RendezvousConnection(SocketChannel channel, Selector selector) throws IOException {
        this.channel = channel;
        RendezvousProtocol.configure(channel);
        key = channel.configureBlocking(false).register(selector, SelectionKey.OP_READ);
        key.attach(this);
    }

    /** Returns the body of the next frame, or null if it is not complete yet. It throws at the end of the connection. */
    byte @Nullable [] receive() throws IOException {
        if (body == null) {
            if (!fill(length)) {
                return null;
            }
            int bytes = length.getInt(0);
            int handshakeBytes =
                    expectedProof.length == 0 ? RendezvousProtocol.NONCE_BYTES : RendezvousProtocol.CLAIM_BYTES;
            if (rank == NO_RANK ? bytes != handshakeBytes : bytes < 1) {
                throw new ProtocolException("a frame has " + bytes + " bytes");
            }
            length.clear();
            body = ByteBuffer.allocate(bytes);
        }
        if (!fill(body)) {
            return null;
        }
        byte[] complete = body.array();
        body = null;
        return complete;
    }

    void send(ByteBuffer frame) {
        unsent.add(frame.duplicate());
        flush();
    }

    void flush() {
        try {
            while (!unsent.isEmpty() && channel.write(unsent.getFirst()) > 0) {
                if (!unsent.getFirst().hasRemaining()) {
                    unsent.removeFirst();
                }
            }
        } catch (IOException _) {
            // The next read finds the connection broken.
            unsent.clear();
        }
        if (key.isValid()) {
            key.interestOps(SelectionKey.OP_READ | (unsent.isEmpty() ? 0 : SelectionKey.OP_WRITE));
        }
    }

    boolean hasUnsent() {
        return !unsent.isEmpty();
    }

    void close() {
        try {
            channel.close();
        } catch (IOException _) {
            // The descriptor is released all the same.
        }
    }

    private boolean fill(ByteBuffer buffer) throws IOException {
        if (channel.read(buffer) < 0) {
            throw new EOFException();
        }
        return !buffer.hasRemaining();
    }
}
