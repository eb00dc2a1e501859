package io.oriel.runtime.bootstrap;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import org.jspecify.annotations.Nullable;

/** Sends and receives PMI commands over a blocking channel. One thread receives, and any thread may send. */
public final class PmiLineChannel implements Closeable {
    /**
     * The length of the longest line, including its newline. Hydra 4 silently truncates a longer line, and Slurm hangs.
     */
    static final int MAX_LINE = 1023;

    private final ByteChannel channel;
    private final ByteBuffer incoming = ByteBuffer.allocate(4 * MAX_LINE);

    public PmiLineChannel(ByteChannel channel) {
        this.channel = channel;
    }

    public synchronized void send(String line) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap((line + "\n").getBytes(ISO_8859_1));
        while (bytes.hasRemaining()) {
            channel.write(bytes);
        }
    }

    /** Waits for the next command. It returns null once the other side has closed. */
    @Nullable
    public PmiCommand receive() throws IOException {
        for (int length = 0; length < incoming.capacity(); length++) {
            if (length == incoming.position() && channel.read(incoming) < 0) {
                return null;
            }
            if (incoming.get(length) == '\n') {
                byte[] line = new byte[length];
                incoming.flip().get(line).position(length + 1).compact();
                return new PmiCommand(new String(line, ISO_8859_1));
            }
        }
        throw new ProtocolException("a message is longer than " + incoming.capacity() + " bytes");
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
