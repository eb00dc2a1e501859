package io.oriel.progress;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.spi.Backend;
import io.oriel.spi.Link;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** Chooses the backend for each process, and connects on first use. Any thread may call it. */
public final class Links {
    private final int self;
    private final List<Backend> backends;
    private final byte[][][] addresses;
    private final AtomicReferenceArray<@Nullable Link> links;
    private final List<Integer> connected = new CopyOnWriteArrayList<>();

    /**
     * @param backends in order of preference
     * @param addresses by process, then by backend
     */
    public Links(int self, List<Backend> backends, byte[][][] addresses) {
        this.self = self;
        this.backends = List.copyOf(backends);
        this.addresses = addresses;
        this.links = new AtomicReferenceArray<>(addresses.length);
    }

    public int self() {
        return self;
    }

    public int size() {
        return addresses.length;
    }

    public List<Backend> backends() {
        return backends;
    }

    /** Returns the place in {@link #backends()} of the backend that serves a process; both ends choose the same. */
    public int backendIndex(int process) {
        for (int i = 0; i < backends.size(); i++) {
            if (backends.get(i).reaches(addresses[process][i])) {
                return i;
            }
        }
        throw new OrielException(
                ErrorClass.OTHER,
                "rank " + process + " is on another node, and no transport between nodes is installed");
    }

    public Link to(int process) {
        Link link = links.get(process);
        return link != null ? link : connect(process);
    }

    /** Returns the processes that have a link so far. */
    List<Integer> connected() {
        return connected;
    }

    private synchronized Link connect(int process) {
        Link link = links.get(process);
        if (link == null) {
            int index = backendIndex(process);
            link = backends.get(index).connect(process, addresses[process][index]);
            links.set(process, link);
            connected.add(process);
        }
        return link;
    }
}
