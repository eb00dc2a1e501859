package io.oriel.launcher;

import io.oriel.runtime.bootstrap.Bootstrap;
import io.oriel.runtime.bootstrap.PmiCommand;
import io.oriel.runtime.bootstrap.PmiLineChannel;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The launcher's side of PMI-1, on a Unix-domain socket. The server knows how far each rank has come in the protocol,
 * so it also decides whether a rank's exit is a failure. One thread serves each connection, and any thread may call any
 * method.
 */
public final class PmiServer implements Closeable {

    private enum Stage {
        STARTED,
        JOINED,
        FINISHED
    }

    private final Path socket;
    private final ServerSocketChannel listener;
    private final Consumer<JobExit> onEnd;
    private final Stage[] stages;
    private final Map<String, String> store = new HashMap<>();
    private final List<PmiLineChannel> inBarrier = new ArrayList<>();
    private final List<Integer> exited = new ArrayList<>();

    private PmiServer(Path socket, int size, Consumer<JobExit> onEnd) throws IOException {
        this.socket = socket;
        this.onEnd = onEnd;
        stages = new Stage[size];
        Arrays.fill(stages, Stage.STARTED);
        listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket), size);
    }

    /**
     * Starts serving a job of {@code size} ranks.
     *
     * @param socket a path in a folder that only this user can enter
     * @param onEnd is called with every reason for the job to end, of which the first counts. It must not block.
     */
    public static PmiServer start(Path socket, int size, Consumer<JobExit> onEnd) throws IOException {
        var server = new PmiServer(socket, size, onEnd);
        Thread.ofPlatform().name("pmi-listener").daemon().start(server::accept);
        return server;
    }

    /** Edits a process's environment so that it joins this job, and not a job that the launcher itself is part of. */
    public void setEnvironment(int rank, Map<String, String> environment) {
        environment.remove("PMI_FD");
        environment.remove("PMI_PORT");
        environment.put(Bootstrap.SOCKET_VARIABLE, socket.toString());
        environment.put(Bootstrap.RANK_VARIABLE, Integer.toString(rank));
    }

    /** Decides what the exit of a rank's process means for the job. */
    public synchronized void exited(int rank, int status) {
        exited.add(rank);
        if (status != 0) {
            onEnd.accept(JobExit.ofExit(rank, status));
        } else if (stages[rank] == Stage.JOINED) {
            onEnd.accept(new JobExit(1, "rank " + rank + " exited without finalising (Job.close or MPI.Finalize)"));
        } else if (exited.size() == stages.length) {
            onEnd.accept(JobExit.SUCCESS);
        } else {
            failIfBarrierIsStuck();
        }
    }

    private void failIfBarrierIsStuck() {
        if (!inBarrier.isEmpty() && !exited.isEmpty()) {
            int rank = exited.getFirst();
            String how = stages[rank] == Stage.STARTED ? " exited without joining the job" : " exited";
            onEnd.accept(new JobExit(1, "rank " + rank + how + ", while other ranks wait for it"));
        }
    }

    private void accept() {
        try {
            while (true) {
                var channel = new PmiLineChannel(listener.accept());
                Thread.ofPlatform().name("pmi-connection").daemon().start(() -> serve(channel));
            }
        } catch (IOException e) {
            if (listener.isOpen()) {
                onEnd.accept(new JobExit(1, "cannot accept a rank's connection: " + e.getMessage()));
            }
        }
    }

    private void serve(PmiLineChannel channel) {
        try (channel) {
            PmiCommand request = channel.receive();
            if (request != null) {
                int rank = handshake(request, channel);
                do {
                    request = channel.receive();
                } while (request != null && answer(rank, request, channel));
            }
        } catch (ProtocolException e) {
            onEnd.accept(new JobExit(1, "a process broke the PMI protocol: " + e.getMessage()));
        } catch (IOException _) {
            // The rank has died, and its exit status will say more than this exception can.
        }
    }

    private synchronized int handshake(PmiCommand greeting, PmiLineChannel channel) throws IOException {
        int rank = greeting.number("pmiid");
        if (rank < 0 || rank >= stages.length) {
            throw new ProtocolException("it claims rank " + rank + " in a job of " + stages.length + " ranks");
        }
        if (stages[rank] != Stage.STARTED) {
            throw new ProtocolException("it claims rank " + rank + ", which has joined already");
        }
        stages[rank] = Stage.JOINED;
        channel.send("cmd=initack\ncmd=set size=" + stages.length + "\ncmd=set rank=" + rank + "\ncmd=set debug=0");
        return rank;
    }

    /**
     * Answers a request, and tells whether more may follow. A rank has one request outstanding at a time, so sending
     * never blocks.
     */
    private synchronized boolean answer(int rank, PmiCommand request, PmiLineChannel channel) throws IOException {
        switch (request.text("cmd")) {
            case "init" -> channel.send("cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0");
            case "get_maxes" -> channel.send("cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024");
            case "get_my_kvsname" -> channel.send("cmd=my_kvsname kvsname=oriel");
            case "put" -> {
                store.put(request.text("key"), request.text("value"));
                channel.send("cmd=put_result rc=0");
            }
            case "get" -> {
                String value = store.get(request.text("key"));
                channel.send(
                        value == null ? "cmd=get_result rc=-1 msg=no_such_key" : "cmd=get_result rc=0 value=" + value);
            }
            case "barrier_in" -> enterBarrier(channel);
            case "finalize" -> {
                stages[rank] = Stage.FINISHED;
                channel.send("cmd=finalize_ack");
                return false;
            }
            case "abort" -> {
                int status = request.number("exitcode");
                onEnd.accept(new JobExit(status, "rank " + rank + " aborted the job with status " + status));
                return false;
            }
            default -> throw new ProtocolException("rank " + rank + " sent the unknown '" + request.line() + "'");
        }
        return true;
    }

    private void enterBarrier(PmiLineChannel channel) {
        inBarrier.add(channel);
        failIfBarrierIsStuck();
        if (inBarrier.size() == stages.length) {
            for (PmiLineChannel waiter : inBarrier) {
                try {
                    waiter.send("cmd=barrier_out");
                } catch (IOException _) {
                    // That rank has died, which must not be blamed on the rank that reached the barrier last.
                }
            }
            inBarrier.clear();
        }
    }

    /** Stops listening. Each connection ends when its rank does. */
    @Override
    public void close() throws IOException {
        listener.close();
    }
}
