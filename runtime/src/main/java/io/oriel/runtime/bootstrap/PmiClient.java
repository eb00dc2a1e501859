package io.oriel.runtime.bootstrap;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ByteChannel;
import java.util.Base64;

/** The rank's side of PMI-1. */
final class PmiClient extends KeyValueBootstrap {
    /**
     * The bytes that a put command needs besides the name of the key-value store and the value. Keys stay under 64
     * characters.
     */
    private static final int PUT_OVERHEAD = 96;

    /**
     * This character ends a value's last chunk. It is outside the Base64 alphabet, and it keeps a value from being
     * empty.
     */
    private static final String END = ".";

    private final PmiSession session;

    private final String store;
    private final int chunkLength;

    private PmiClient(PmiSession session, int rank, int size) throws IOException {
        if (rank < 0 || rank >= size) {
            throw new IOException("it gave this process rank " + rank + " in a job of " + size + " ranks");
        }
        this.session = session;
        this.rank = rank;
        this.size = size;
        session.request("cmd=init pmi_version=1 pmi_subversion=1", "response_to_init");
        int valueLimit = session.request("cmd=get_maxes", "maxes").number("vallen_max");
        store = session.request("cmd=get_my_kvsname", "my_kvsname").text("kvsname");
        // The launcher's limit counts C's terminating zero.
        chunkLength = Math.min(valueLimit - 1, PmiLineChannel.MAX_LINE - PUT_OVERHEAD - store.length());
        if (chunkLength < 1) {
            throw new IOException("it leaves no room for values (vallen_max=" + valueLimit + ")");
        }
        session.exitWithLauncher();
    }

    /**
     * Connects as Hydra and Slurm expect. The descriptor is already open, and the environment has the rank and the
     * size.
     */
    static PmiClient overDescriptor(String descriptor, Config config) {
        int number = number(config, "PMI_FD");
        int rank = number(config, "PMI_RANK");
        int size = number(config, "PMI_SIZE");
        try {
            var client = new PmiClient(PmiSession.open(new PmiLineChannel(new FdChannel(number))), rank, size);
            PmiAbortWatchdog.start(rank, number);
            return client;
        } catch (IOException e) {
            throw unreachable("PMI_FD=" + descriptor, e);
        }
    }

    /** Connects as {@code mpiexec -pmi-port} expects. */
    static PmiClient overPort(String hostAndPort, Config config) {
        int colon = hostAndPort.lastIndexOf(':');
        try {
            int port = Integer.parseInt(hostAndPort.substring(colon + 1).strip());
            var address = new InetSocketAddress(hostAndPort.substring(0, colon).strip(), port);
            if (address.isUnresolved()) {
                throw new IllegalArgumentException("the host " + address.getHostString() + " is unknown");
            }
            return connect(() -> FdChannel.connect(address), number(config, "PMI_ID"), "PMI_PORT=" + hostAndPort);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new OrielException(
                    ErrorClass.ARG, "PMI_PORT is '" + hostAndPort + "', but must be a known host, ':' and a port", e);
        }
    }

    /** Connects as {@code oriel run} expects. */
    static PmiClient overSocket(String path, Config config) {
        return connect(() -> FdChannel.connect(path), number(config, RANK_VARIABLE), SOCKET_VARIABLE + "=" + path);
    }

    private interface Connector {
        ByteChannel connect() throws IOException;
    }

    private static PmiClient connect(Connector connector, int id, String setting) {
        try {
            PmiSession session = PmiSession.open(new PmiLineChannel(connector.connect()));
            session.request("cmd=initack pmiid=" + id, "initack");
            // The size, the rank and a debug flag follow, each on its own line.
            var settings = new PmiCommand(session.next().line() + " "
                    + session.next().line() + " " + session.next().line());
            return new PmiClient(session, settings.number("rank"), settings.number("size"));
        } catch (IOException e) {
            throw unreachable(setting, e);
        }
    }

    private static int number(Config config, String variable) {
        String value = config.find(variable);
        if (value == null) {
            throw new OrielException(ErrorClass.ARG, "the environment names a launcher, but lacks " + variable);
        }
        try {
            return Integer.parseInt(value.strip());
        } catch (NumberFormatException e) {
            throw new OrielException(ErrorClass.ARG, variable + " is '" + value + "', but must be a number", e);
        }
    }

    private static OrielException unreachable(String setting, IOException cause) {
        return new OrielException(
                ErrorClass.OTHER, "cannot join through the launcher at " + setting + ": " + cause.getMessage(), cause);
    }

    @Override
    void barrier() throws IOException {
        session.request("cmd=barrier_in", "barrier_out");
    }

    @Override
    void put(String key, byte[] bytes) throws IOException {
        // Base64's padding is '=', which would split the field.
        String text = Base64.getUrlEncoder().withoutPadding().encodeToString(bytes) + END;
        for (int start = 0; start < text.length(); start += chunkLength) {
            String chunk = text.substring(start, Math.min(start + chunkLength, text.length()));
            session.request("cmd=put " + keyFields(rank, key, start) + " value=" + chunk, "put_result");
        }
    }

    @Override
    byte[] get(int owner, String key) throws IOException {
        var text = new StringBuilder();
        String chunk;
        do {
            chunk = session.request("cmd=get " + keyFields(owner, key, text.length()), "get_result")
                    .text("value");
            text.append(chunk);
        } while (!chunk.endsWith(END));
        return Base64.getUrlDecoder().decode(text.substring(0, text.length() - END.length()));
    }

    private String keyFields(int owner, String key, int offset) {
        return "kvsname=" + store + " key=" + key + "-" + owner + "-" + offset;
    }

    @Override
    void sendFinalize() throws IOException {
        PmiAbortWatchdog.stop();
        session.request("cmd=finalize", "finalize_ack");
    }

    @Override
    void sendAbort(int exitStatus) throws IOException {
        PmiAbortWatchdog.stop();
        session.sendLast("cmd=abort exitcode=" + exitStatus);
    }
}
