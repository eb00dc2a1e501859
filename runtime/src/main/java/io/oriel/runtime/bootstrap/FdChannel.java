package io.oriel.runtime.bootstrap;

import io.oriel.ffi.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ByteChannel;
import java.nio.charset.StandardCharsets;

/**
 * A byte channel on a file descriptor, which an interrupt does not affect. It uses the C library, because the JDK cannot open an inherited descriptor by
 * number. The JDK's socket channel would also close itself on an interrupt, and would load its security providers, which slows every start.
 */
record FdChannel(int number) implements ByteChannel {
    private static final short AF_UNIX = 1;
    private static final short AF_INET = 2;
    private static final short AF_INET6 = 10;
    private static final int SOCK_STREAM_CLOEXEC = 0x80001;
    private static final int SOCKET_PATH_BYTES = 108;

    private static final int SOCKADDR_IN_BYTES = 16;
    private static final int SOCKADDR_IN6_BYTES = 28;
    private static final MemorySegment READ = Libc.find("read");
    private static final MemorySegment WRITE = Libc.find("write");

    /** Connects to a Unix-domain socket. */
    static FdChannel connect(String path) throws IOException {
        byte[] name = path.getBytes(StandardCharsets.UTF_8);
        if (name.length >= SOCKET_PATH_BYTES) {
            throw new IOException("a socket's path is shorter than " + SOCKET_PATH_BYTES + " bytes");
        }
        return connect(socketAddress(AF_UNIX, Short.BYTES + SOCKET_PATH_BYTES).put(name));
    }

    /** Connects over TCP to a resolved address. */
    static FdChannel connect(InetSocketAddress server) throws IOException {
        byte[] host = server.getAddress().getAddress();
        short port = (short) server.getPort();
        if (server.getAddress() instanceof Inet6Address ipv6) {
            int flowLabel = 0;
            return connect(socketAddress(AF_INET6, SOCKADDR_IN6_BYTES)
                    .putShort(port)
                    .putInt(flowLabel)
                    .put(host)
                    .order(ByteOrder.nativeOrder())
                    .putInt(ipv6.getScopeId()));
        }
        return connect(socketAddress(AF_INET, SOCKADDR_IN_BYTES).putShort(port).put(host));
    }

    /** Begins a {@code sockaddr} with its family. What follows is in the network's byte order. */
    private static ByteBuffer socketAddress(short family, int bytes) {
        return ByteBuffer.allocate(bytes)
                .order(ByteOrder.nativeOrder())
                .putShort(family)
                .order(ByteOrder.BIG_ENDIAN);
    }

    private static FdChannel connect(ByteBuffer socketAddress) throws IOException {
        short family = socketAddress.order(ByteOrder.nativeOrder()).getShort(0);
        var socket = new FdChannel(checked(Libc.callInt(Libc.find("socket"), family, SOCK_STREAM_CLOEXEC, 0, 0)));
        try (Arena arena = Arena.ofConfined()) {
            socket.call(
                    Libc.find("connect"),
                    arena.allocate(socketAddress.capacity()).copyFrom(MemorySegment.ofBuffer(socketAddress.clear())));
        } catch (IOException e) {
            Libc.callInt(Libc.find("close"), socket.number, 0, 0, 0);
            throw e;
        }
        return socket;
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
