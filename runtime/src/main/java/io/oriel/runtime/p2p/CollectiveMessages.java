package io.oriel.runtime.p2p;

import io.oriel.datatype.layout.TypedBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Starts the messages of one collective call, which no receive of the application can match. Ranks are not checked.
 *
 * @param tag separates the call from the others on its context. It must not be ANY_TAG
 * @param collectiveId travels with each message, so that a receiver can tell which kind of call sent it
 * @param onEnd runs whenever a transfer ends. It is null if the calling thread waits for them
 */
public record CollectiveMessages(
        CommContext context,
        int tag,
        byte collectiveId,
        @Nullable Runnable onEnd) {
    public SendRequest send(TypedBuffer data, int destination) {
        var send = new SendRequest(context, ~context.id(), tag, collectiveId, data, false, onEnd == null);
        if (onEnd != null) {
            send.listen(onEnd);
        }
        return send.start(destination);
    }

    public RecvRequest receive(TypedBuffer receiveBuffer, int source) {
        var receive = new RecvRequest(context, receiveBuffer, onEnd == null);
        if (onEnd != null) {
            receive.listen(onEnd);
        }
        return receive.start(~context.id(), source, tag);
    }
}
