package io.oriel.check.recording;

import io.oriel.check.log.LogEvent;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.group.RankGroup;
import io.oriel.runtime.collective.CollectiveCall;
import io.oriel.runtime.collective.CollectiveListener;
import io.oriel.runtime.p2p.CommContext;
import io.oriel.runtime.p2p.MessageListener;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;

/** Logs a rank's messages and collectives. */
public final class MessageRecorder implements MessageListener, CollectiveListener {
    /** A subgroup that is creating a communicator. */
    private record Subgroup(long context, RankGroup group) {}

    private final RankLog log;
    private final WaitTracker waits;
    private final Map<Subgroup, Long> callsOfSubgroups = new ConcurrentHashMap<>();

    /** Walks the stack once, and only if the site is needed. */
    private static final class CurrentSite implements IntSupplier {
        private int id = -1;

        @Override
        public int getAsInt() {
            if (id < 0) {
                id = SiteNames.idOf(SiteNames.currentCall());
            }
            return id;
        }
    }

    public MessageRecorder(RankLog log, WaitTracker waits) {
        this.log = log;
        this.waits = waits;
    }

    @Override
    public void reading(TypedBuffer buffer) {
        log.append(() -> log.local.checkBuffer(buffer, false, new CurrentSite()));
    }

    @Override
    public long sending() {
        return log.appendInOrder(() -> log.out.add(LogEvent.SEND));
    }

    @Override
    public void sendMatched(int worldRank) {
        log.appendInOrder(() -> log.out.add(LogEvent.SEND_MATCHED).add(worldRank));
    }

    @Override
    public void receiving() {
        log.appendInOrder(() -> log.out.add(LogEvent.RECEIVE_POSTED));
    }

    @Override
    public void received(long stamp, TypedBuffer filled) {
        log.appendInOrder(() -> {
            log.out.add(LogEvent.MESSAGE_SEEN).add(stamp).add(true);
            log.local.checkBuffer(filled, true, new CurrentSite());
        });
    }

    @Override
    public void probing(int tag) {
        CallingThread.current().awaited = tag < 0 ? "a message with any tag" : "a message with tag " + tag;
    }

    @Override
    public void probed(long stamp) {
        CallingThread.current().awaited = "";
        log.appendInOrder(() -> log.out.add(LogEvent.MESSAGE_SEEN).add(stamp).add(false));
    }

    @Override
    public Runnable entering(CollectiveCall call) {
        CommContext context = call.context();
        boolean isNumbered = call.number() != CollectiveCall.UNNUMBERED;
        // The id alone is not enough: all self communicators have the same, and a subgroup borrows that of its parent.
        long hash = context.id() * 0x9e3779b97f4a7c15L + context.group().hashCode() * 2L + (isNumbered ? 0 : 1);
        long scope = (hash * 0xd6e8feb86659fd93L) >>> 1;
        long number = isNumbered
                ? call.number()
                : callsOfSubgroups.merge(new Subgroup(context.id(), context.group()), 1L, Long::sum);
        int site = SiteNames.idOf(SiteNames.currentCall());
        log.appendInOrder(() -> {
            call.inputs().forEach(input -> log.local.checkBuffer(input, false, () -> site));
            logEnter(call, scope, number, site);
        });
        boolean isNonBlocking = !call.isBlocking();
        if (isNonBlocking) {
            waits.countNonBlockingCollectives(1);
        }
        return () -> {
            if (isNonBlocking) {
                waits.countNonBlockingCollectives(-1);
            }
            logLeave(call, scope, number, site);
        };
    }

    private void logLeave(CollectiveCall call, long scope, long number, int site) {
        log.appendInOrder(() -> {
            log.out
                    .add(LogEvent.LEAVE)
                    .add(scope)
                    .add(number)
                    .add(IntStream.of(call.predecessors())
                            .filter(rank -> rank >= 0)
                            .toArray());
            call.outputs().forEach(output -> log.local.checkBuffer(output, true, () -> site));
        });
    }

    private void logEnter(CollectiveCall call, long scope, long number, int site) {
        List<List<CollectiveCall.Block>> lists = List.of(call.sent(), call.expected());
        Map<TypeMap, Integer> typeNames = new HashMap<>();
        lists.forEach(blocks -> blocks.forEach(
                block -> typeNames.computeIfAbsent(block.data().type(), type -> log.define(type.toString()))));
        log.define(site);
        int name = log.define(call.name());
        int operation = log.define(call.operation());
        log.out
                .add(LogEvent.ENTER)
                .add(scope)
                .add(number)
                .add(call.context().size())
                .add(call.context().rank())
                .add(site)
                .add(name)
                .add(operation)
                .add(call.root());
        for (List<CollectiveCall.Block> blocks : lists) {
            log.out.add(blocks.size());
            for (CollectiveCall.Block block : blocks) {
                TypeMap type = block.data().type();
                long bytes = block.data().bytes();
                log.out
                        .add(block.peer())
                        .add(bytes)
                        .add(type.signatureHash(bytes))
                        .add(Objects.requireNonNull(typeNames.get(type)))
                        .add(type.size());
            }
        }
    }
}
