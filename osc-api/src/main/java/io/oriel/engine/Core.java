package io.oriel.engine;

import io.oriel.Group;
import io.oriel.channel.Switchboard;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.group.Members;
import io.oriel.progress.Codec;
import io.oriel.progress.Links;
import io.oriel.progress.Progress;
import io.oriel.spi.Backend;
import io.oriel.spi.BackendProvider;
import io.oriel.spi.Engine;
import io.oriel.spi.Host;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;

/** The engine of one process: connects the backends, and owns them from start to exit. */
public final class Core implements Engine {
    private final Host host;
    private final Members group;
    private final Progress progress;
    private final Switchboard switchboard;
    private final Closings closings;
    private final AtomicBoolean left = new AtomicBoolean();
    private final AtomicBoolean closed = new AtomicBoolean();

    private Core(Host host, Links links) {
        this.host = host;
        group = Members.world(host.size(), host.rank());
        progress = new Progress(host, links);
        switchboard = new Switchboard(progress);
        closings = new Closings(progress);
    }

    /** Collective: returns an engine that serves nothing until its {@link #progress()} is started. */
    public static Core open(Host host) {
        List<Backend> backends = new ArrayList<>();
        try {
            ByteBuffer[] cards = Agreement.gather(host, () -> openBackends(host.rank(), backends));
            Core core = new Core(host, new Links(host.rank(), backends, addresses(cards)));
            Agreement.run(host, core::connectNode);
            return core;
        } catch (OrielException e) {
            backends.forEach(Backend::close);
            throw e.at("rank " + host.rank() + ", joining the job");
        }
    }

    /** Returns this build's version of Oriel. */
    public static String version() {
        return Objects.requireNonNullElse(Core.class.getPackage().getImplementationVersion(), "unknown");
    }

    /** Returns a card: what must be the same on every rank, then each backend's address. */
    private static byte[] openBackends(int process, List<Backend> backends) {
        StringBuilder identity = new StringBuilder("Oriel ").append(version()).append(" on");
        List<byte[]> card = new ArrayList<>();
        for (BackendProvider provider : Backends.chosen()) {
            backends.add(provider.open(process));
            card.add(backends.getLast().address());
            identity.append(' ').append(provider.name());
        }
        card.addFirst(identity.toString().getBytes(StandardCharsets.UTF_8));
        return Codec.join(card);
    }

    private static byte[][][] addresses(ByteBuffer[] cards) {
        byte[][][] addresses = new byte[cards.length][][];
        String first = "";
        for (int process = 0; process < cards.length; process++) {
            byte[][] card = Codec.split(cards[process]);
            String identity = new String(card[0], StandardCharsets.UTF_8);
            first = process == 0 ? identity : first;
            if (!identity.equals(first)) {
                throw new OrielException(
                        ErrorClass.NOT_SAME,
                        "rank 0 runs %s, but rank %d runs %s; all ranks need one version and transport"
                                .formatted(first, process, identity));
            }
            addresses[process] = Arrays.copyOfRange(card, 1, card.length);
        }
        return addresses;
    }

    /** Connects within the node at once: a process's memory can be opened only while it lives. */
    private void connectNode() {
        Links links = progress.links();
        int near = 0;
        for (int process = 0; process < links.size(); process++) {
            if (links.backendIndex(process) == 0) {
                links.to(process);
                near++;
            }
        }
        if (near > Runtime.getRuntime().availableProcessors()) {
            progress.waiting().shareCores();
        }
    }

    @Override
    public Group group() {
        return group;
    }

    public Progress progress() {
        return progress;
    }

    public Switchboard switchboard() {
        return switchboard;
    }

    public Closings closings() {
        return closings;
    }

    public void checkOpen() {
        if (left.get()) {
            throw new OrielException(ErrorClass.OTHER, "the job is closed");
        }
    }

    /** Ends the job. */
    public void abort(int status) {
        host.abort(status);
    }

    /** Closes the open windows as {@code close()} would, and announces that the program is done. */
    public void leave() {
        if (left.compareAndSet(false, true)) {
            try {
                closings.abandonAll();
            } finally {
                progress.links().backends().forEach(Backend::leave);
            }
        }
    }

    @Override
    public void close() {
        if (!closed.compareAndSet(false, true)) {
            return;
        }
        try {
            leave();
            closings.awaitAll();
            for (long wait = 0; progress.isBusy(); ) {
                wait = progress.waiting().pauseBriefly(wait);
            }
        } finally {
            progress.stop();
            progress.links().backends().forEach(Backend::close);
        }
    }
}
