package io.oriel.runtime.p2p;

import io.oriel.datatype.layout.TypedBuffer;

/**
 * Blocking messages for collectives, which no receive of the application can match. Ranks are not checked, and may be
 * PROC_NULL. Each message carries a <em>collective id</em>, so that a receiver can tell which kind of call sent it.
 *
 * @param tag separates concurrent collectives on one context. It must not be ANY_TAG.
 */
public record CollectiveMessages(CommContext context, int tag) {

    public void send(byte collectiveId, TypedBuffer data, int destination) {
        SendRequest send = startSend(collectiveId, data, destination);
        send.awaitEnd();
        send.throwIfFailed();
    }

    /** Receives a message, and returns the request once it has completed or failed. */
    public RecvRequest receive(TypedBuffer receiveBuffer, int source) {
        RecvRequest receive = new RecvRequest(context, receiveBuffer, true).start(~context.id(), source, tag);
        receive.awaitEnd();
        return receive;
    }

    /** Sends and receives at once, and returns the receive's request once both have ended. */
    public RecvRequest exchange(
            byte collectiveId, TypedBuffer data, int destination, TypedBuffer receiveBuffer, int source) {
        RecvRequest receive = new RecvRequest(context, receiveBuffer, true);
        startSend(collectiveId, data, destination).awaitWithReceive(receive, ~context.id(), source, tag);
        return receive;
    }

    private SendRequest startSend(byte collectiveId, TypedBuffer data, int destination) {
        return new SendRequest(context, ~context.id(), tag, collectiveId, data, false, true).start(destination);
    }
}
