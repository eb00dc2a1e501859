package io.oriel.check.log;

import io.oriel.datatype.Datatype;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.runtime.p2p.CollectiveMessages;
import io.oriel.runtime.p2p.CommContext;
import io.oriel.runtime.p2p.RecvRequest;
import io.oriel.runtime.p2p.SendRequest;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * One end of the connection between a rank and the analysis. It carries byte arrays, each as a message with its length and one with its bytes. No
 * call waits, and the messages still travel once the application has closed the job. One thread uses a channel.
 */
public final class LogChannel implements AutoCloseable {
    /** No collective of the world communicator has one of these tags. */
    private static final int LOG_TAG = -100;

    private static final int REPLY_TAG = -101;

    private final CollectiveMessages outgoing;
    private final CollectiveMessages incoming;
    private final int peer;
    private final Deque<SendRequest> sends = new ArrayDeque<>();
    private final int[] length = new int[1];
    private byte @Nullable [] body;
    private RecvRequest receive;

    private LogChannel(CommContext world, int peer, int sendTag, int receiveTag) {
        this.peer = peer;
        outgoing = new CollectiveMessages(world, sendTag, (byte) 0, () -> {});
        incoming = new CollectiveMessages(world, receiveTag, (byte) 0, () -> {});
        receive = receiveLength();
    }

    public static LogChannel toAnalysis(CommContext world) {
        return new LogChannel(world, 0, LOG_TAG, REPLY_TAG);
    }

    public static LogChannel toRank(CommContext world, int rank) {
        return new LogChannel(world, rank, REPLY_TAG, LOG_TAG);
    }

    public void send(byte[] bytes) {
        sends.add(outgoing.send(TypedBuffer.source(new int[] {bytes.length}, 1, Datatype.INT), peer));
        sends.add(outgoing.send(TypedBuffer.source(bytes, bytes.length, Datatype.BYTE), peer));
    }

    public boolean hasSentAll() {
        while (!sends.isEmpty() && sends.getFirst().test()) {
            sends.removeFirst();
        }
        return sends.isEmpty();
    }

    /** Returns a reader of the next array, or null if that has not arrived. */
    public @Nullable LogReader poll() {
        if (body == null && receive.test()) {
            body = new byte[length[0]];
            receive = incoming.receive(TypedBuffer.destination(body, body.length, Datatype.BYTE), peer);
        }
        if (body == null || !receive.test()) {
            return null;
        }
        var reader = new LogReader(body);
        body = null;
        receive = receiveLength();
        return reader;
    }

    @Override
    public void close() {
        receive.ensureEnded();
    }

    private RecvRequest receiveLength() {
        return incoming.receive(TypedBuffer.destination(length, 1, Datatype.INT), peer);
    }
}
