package io.oriel.runtime.message;

/**
 * Blocking transfers for collectives, which no receive of the program can match. Ranks are not checked, and may be
 * PROC_NULL. A <em>label</em> travels with each message, so that a receiver can tell which call sent it.
 */
public final class Channel {
    private final Context context;
    private final int tag;

    /** @param tag keeps apart the channels of one context; not ANY_TAG */
    public Channel(Context context, int tag) {
        this.context = context;
        this.tag = tag;
    }

    public void send(byte label, Payload data, int destination) {
        Send send = startSend(label, data, destination);
        send.settle();
        send.check();
    }

    /** Returns the receive once it has ended, well or badly. */
    public Receive receive(Payload room, int source) {
        Receive receive = new Receive(context, room, true).start(~context.id(), source, tag);
        receive.settle();
        return receive;
    }

    /** Sends and receives at once, and returns the receive once both have ended. */
    public Receive exchange(byte label, Payload data, int destination, Payload room, int source) {
        Receive receive = new Receive(context, room, true);
        startSend(label, data, destination).settleWith(receive, ~context.id(), source, tag);
        return receive;
    }

    private Send startSend(byte label, Payload data, int destination) {
        return new Send(context, ~context.id(), tag, label, data, false, true).start(destination);
    }
}
