package io.oriel.runtime.bootstrap;

import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.oriel.ffi.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.charset.StandardCharsets;

/**
 * A byte channel on a file descriptor. It uses the C library, because the JDK cannot open an inherited descriptor by
 * number.
 */
record FdChannel(int number) implements ByteChannel {
    private static final short AF_UNIX = 1;
    private static final int SOCK_STREAM_CLOEXEC = 0x80001;
    private static final int SOCKET_PATH_BYTES = 108;

    private static final MemorySegment READ = Libc.find("read");
    private static final MemorySegment WRITE = Libc.find("write");

    /**
     * Connects to a Unix-domain socket. The JDK's socket channel would load its security providers, which slows every
     * start.
     */
    static FdChannel connect(String path) throws IOException {
        byte[] name = path.getBytes(StandardCharsets.UTF_8);
        if (name.length >= SOCKET_PATH_BYTES) {
            throw new IOException("a socket's path is shorter than " + SOCKET_PATH_BYTES + " bytes");
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment address = arena.allocate(Short.BYTES + SOCKET_PATH_BYTES, Short.BYTES);
            address.set(JAVA_SHORT, 0, AF_UNIX);
            address.asSlice(Short.BYTES).copyFrom(MemorySegment.ofArray(name));
            var socket = new FdChannel(checked(Libc.callInt(Libc.find("socket"), AF_UNIX, SOCK_STREAM_CLOEXEC, 0, 0)));
            socket.call(Libc.find("connect"), address);
            return socket;
        }
    }

    @Override
    public int read(ByteBuffer destination) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = arena.allocate(destination.remaining());
            int count = call(READ, bytes);
            destination.put(bytes.asByteBuffer().limit(count));
            return count == 0 ? -1 : count;
        }
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            int count = call(WRITE, arena.allocate(source.remaining()).copyFrom(MemorySegment.ofBuffer(source)));
            source.position(source.position() + count);
            return count;
        }
    }

    private int call(MemorySegment function, MemorySegment bytes) throws IOException {
        int result;
        do {
            result = Libc.callInt(function, number, bytes.address(), bytes.byteSize(), 0);
        } while (result == -Libc.EINTR);
        return checked(result);
    }

    private static int checked(int result) throws IOException {
        if (result < 0) {
            throw new IOException(Libc.describe(result));
        }
        return result;
    }

    @Override
    public boolean isOpen() {
        return true;
    }

    /** Leaves the descriptor open. If its number were reused, a late abort would write into another file. */
    @Override
    public void close() {}
}
