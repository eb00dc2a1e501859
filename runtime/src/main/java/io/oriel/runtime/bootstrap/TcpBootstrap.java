package io.oriel.runtime.bootstrap;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.transport.ByteArrays;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A rank's connection to the {@link RendezvousServer}. Rank 0 also runs that server. */
public final class TcpBootstrap extends Bootstrap {
    private static final String TIMEOUT_SETTING = "ORIEL_JOIN_TIMEOUT";
    private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(5);
    private static final long SHORTEST_PAUSE_MILLIS = 2;
    private static final long LONGEST_PAUSE_MILLIS = 500;

    /** One drop after the proof may come from the server of an earlier job, which is closing. This many in a row mean a wrong token. */
    private static final int DROPS_FOR_WRONG_TOKEN = 3;

    private final RendezvousAddress address;
    private final Duration timeout;
    private final String timeoutText;
    private final long start = System.nanoTime();
    private @Nullable RendezvousServer server;
    private @Nullable SocketChannel channel;
    private int drops;

    private TcpBootstrap(int rank, int size, RendezvousAddress address, Config config) {
        this.rank = rank;
        this.size = size;
        this.address = address;
        Duration limit = config.duration(TIMEOUT_SETTING, DEFAULT_TIMEOUT);
        timeout = limit.isZero() ? Duration.ofDays(36_500) : limit;
        timeoutText =
                BigDecimal.valueOf(limit.toMillis(), 3).stripTrailingZeros().toPlainString() + " s (" + TIMEOUT_SETTING
                        + ")";
    }

    /**
     * Returns once all ranks have joined.
     *
     * @throws OrielException if they have not within the time limit, if they disagree, or if the thread is interrupted
     */
    public static Bootstrap join(int rank, int size, RendezvousAddress address, Config config) {
        var bootstrap = new TcpBootstrap(rank, size, address, config);
        try {
            bootstrap.connect();
            bootstrap.awaitAllRanks();
            return bootstrap;
        } catch (IOException e) {
            bootstrap.finish();
            String reason = Thread.currentThread().isInterrupted() ? "the thread was interrupted" : e.getMessage();
            throw new OrielException(
                    ErrorClass.OTHER, "rank " + rank + ", joining the job at " + address + ": " + reason, e);
        }
    }

    @Override
    byte[][] exchange(byte[] mine) throws IOException {
        send(RendezvousProtocol.frame(RendezvousProtocol.DATA, mine));
        return ByteArrays.split(receiveAnswer(0));
    }

    @Override
    void sendFinalize() throws IOException {
        try {
            disconnect();
        } finally {
            if (server != null) {
                server.stop();
            }
        }
    }

    /** Does nothing, because the other ranks notice the end of this process. */
    @Override
    void sendAbort(int exitStatus) {}

    @Override
    String counterpart() {
        return "the exchange through rank 0";
    }

    /** Tries until the time is up, because rank 0 and the name of its host may come later. */
    private void connect() throws IOException {
        for (long pause = SHORTEST_PAUSE_MILLIS; ; pause = Math.min(pause + pause / 4 + 1, LONGEST_PAUSE_MILLIS)) {
            boolean portInUse = rank == 0 && server == null && !tryToServe();
            try {
                shakeHands();
                return;
            } catch (IOException e) {
                disconnect();
                // A port that refuses or drops connections may have been held by an earlier job's server until just
                // now.
                if (portInUse
                        && (e instanceof ProtocolException
                                || e instanceof SocketTimeoutException
                                || elapsed(Duration.ofSeconds(3)))) {
                    throw new IOException("rank 0 cannot listen, because the port is in use or not allowed", e);
                }
                if (e instanceof ProtocolException || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                if (elapsed(timeout)) {
                    throw new IOException("rank 0 has not answered within " + timeoutText + ": " + e, e);
                }
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pause));
        }
    }

    private boolean tryToServe() throws IOException {
        try {
            server = RendezvousServer.start(
                    new InetSocketAddress(address.listenAddress(), address.port()), address.token(), size);
            return true;
        } catch (BindException _) {
            // If another rank 0 has the port, its server tells both of them.
            return false;
        }
    }

    private void shakeHands() throws IOException {
        int millis = Math.clamp(millisLeft(), 1000, (int) RendezvousProtocol.HANDSHAKE_TIMEOUT.toMillis());
        InetAddress host = rank == 0
                ? Objects.requireNonNullElse(address.listenAddress(), InetAddress.getLoopbackAddress())
                : InetAddress.getByName(address.host());
        channel = SocketChannel.open();
        RendezvousProtocol.configure(channel);
        channel.socket().connect(new InetSocketAddress(host, address.port()), millis);
        if (channel.getLocalAddress().equals(channel.getRemoteAddress())) {
            // The kernel has picked the wanted port for this end. Lingering would keep rank 0 from listening there.
            channel.setOption(StandardSocketOptions.SO_LINGER, 0);
            throw new ConnectException("nothing listens there");
        }
        byte[] nonce = RendezvousProtocol.nonce();
        send(RendezvousProtocol.frame(nonce));
        byte[] serverNonce = receive(millis, RendezvousProtocol.NONCE_BYTES);
        send(RendezvousProtocol.frame(ByteBuffer.allocate(RendezvousProtocol.CLAIM_BYTES)
                .put(RendezvousProtocol.proof(address.token(), false, nonce, serverNonce))
                .putInt(rank)
                .putInt(size)
                .array()));
        try {
            byte[] proof = receive(millis, RendezvousProtocol.PROOF_BYTES);
            if (!MessageDigest.isEqual(proof, RendezvousProtocol.proof(address.token(), true, nonce, serverNonce))) {
                throw new ProtocolException("the program that listens there does not have this rank's token");
            }
        } catch (EOFException e) {
            throw ++drops < DROPS_FOR_WRONG_TOKEN
                    ? e
                    : new ProtocolException(
                            "rank 0 has refused this rank's token; all ranks need the same (ORIEL_TOKEN)");
        }
    }

    /** The rank whose time is up first asks the server which ranks are missing. That ends the wait of all. */
    private void awaitAllRanks() throws IOException {
        while (!elapsed(timeout)) {
            try {
                receiveAnswer(Math.clamp(millisLeft(), 1, Integer.MAX_VALUE));
                return;
            } catch (SocketTimeoutException _) {
                // The loop checks the time.
            }
        }
        send(RendezvousProtocol.frame(RendezvousProtocol.ERROR, timeoutText.getBytes(StandardCharsets.UTF_8)));
        receiveAnswer((int) RendezvousProtocol.HANDSHAKE_TIMEOUT.toMillis());
    }

    private ByteBuffer receiveAnswer(int millis) throws IOException {
        byte[] body = receive(millis, Integer.MAX_VALUE);
        if (body[0] == RendezvousProtocol.ERROR) {
            throw new IOException(new String(body, 1, body.length - 1, StandardCharsets.UTF_8));
        }
        return ByteBuffer.wrap(body).position(1);
    }

    /** @param millis how long to wait, or 0 for ever */
    private byte[] receive(int millis, int mostBytes) throws IOException {
        Socket socket = Objects.requireNonNull(channel).socket();
        socket.setSoTimeout(millis);
        try {
            var in = new DataInputStream(socket.getInputStream());
            int length = in.readInt();
            if (length < 1 || length > mostBytes) {
                throw new ProtocolException("the program that listens there is not a rank of Oriel");
            }
            byte[] body = new byte[length];
            in.readFully(body);
            return body;
        } catch (EOFException _) {
            throw new EOFException("rank 0 has closed the connection");
        }
    }

    private void send(ByteBuffer frame) throws IOException {
        Objects.requireNonNull(channel).write(frame);
    }

    private void disconnect() throws IOException {
        if (channel != null) {
            channel.close();
        }
    }

    private long millisLeft() {
        return timeout.minusNanos(System.nanoTime() - start).toMillis() + 1;
    }

    private boolean elapsed(Duration time) {
        return System.nanoTime() - start >= time.toNanos();
    }
}
