package io.oriel.runtime.p2p;

/**
 * Blocking transfers for collectives, which no receive of the program can match. Ranks are not checked, and may be
 * PROC_NULL. A <em>label</em> travels with each message, so that a receiver can tell which call sent it.
 */
public final class CollectiveMessages {
    private final CommContext context;
    private final int tag;

    /** @param tag keeps apart the channels of one context; not ANY_TAG */
    public CollectiveMessages(CommContext context, int tag) {
        this.context = context;
        this.tag = tag;
    }

    public void send(byte label, TypedBuffer data, int destination) {
        SendRequest send = startSend(label, data, destination);
        send.settle();
        send.check();
    }

    /** Returns the receive once it has ended, well or badly. */
    public RecvRequest receive(TypedBuffer room, int source) {
        RecvRequest receive = new RecvRequest(context, room, true).start(~context.id(), source, tag);
        receive.settle();
        return receive;
    }

    /** Sends and receives at once, and returns the receive once both have ended. */
    public RecvRequest exchange(byte label, TypedBuffer data, int destination, TypedBuffer room, int source) {
        RecvRequest receive = new RecvRequest(context, room, true);
        startSend(label, data, destination).settleWith(receive, ~context.id(), source, tag);
        return receive;
    }

    private SendRequest startSend(byte label, TypedBuffer data, int destination) {
        return new SendRequest(context, ~context.id(), tag, label, data, false, true).start(destination);
    }
}
