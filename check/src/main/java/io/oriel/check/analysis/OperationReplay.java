package io.oriel.check.analysis;

import io.oriel.check.log.LogEvent;
import io.oriel.check.log.LogReader;
import io.oriel.datatype.layout.PredefinedType;
import java.util.Arrays;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Replays one {@link LogEvent#OPERATION}. */
final class OperationReplay {
    private static final PredefinedType[] ELEMENTS = PredefinedType.values();

    private final RankReplay rank;
    private final WindowReplay window;
    private final OpenOperations open;
    private final int scope;
    private final long request;
    private final long thread;
    private final int site;
    private final @Nullable PredefinedType element;
    private final int resultKind;
    private long atomicWrites;

    OperationReplay(RankReplay rank, WindowReplay window) {
        this.rank = rank;
        this.window = window;
        open = window.operations(rank.rank);
        scope = rank.in.nextInt();
        request = rank.in.next();
        thread = rank.in.next();
        site = rank.in.nextInt();
        int ordinal = rank.in.nextInt();
        element = ordinal < 0 ? null : ELEMENTS[ordinal];
        resultKind = rank.in.nextInt();
    }

    void replay(LongFunction<WindowReplay> windows) {
        LogReader in = rank.in;
        for (LogEvent event = in.nextEvent(); event != LogEvent.END; event = in.nextEvent()) {
            boolean writes = in.nextFlag();
            OpenOperations.Channel channel = open.channel(scope, in.nextInt());
            if (event == LogEvent.TARGET_RANGE) {
                accessTarget(channel, writes, in.next(), in.next(), in.next(), in.next());
            } else {
                ShadowMemory memory = windows.apply(in.next()).memory(in.nextInt());
                long offset = in.next();
                // What ends a read at the target also ends the use of an origin buffer, but a result arrives only
                // later.
                memory.access(
                        rank.access(
                                site,
                                writes,
                                null,
                                0,
                                open.epoch,
                                writes ? withRequest(channel, channel.local) : readEnds(channel)),
                        rank.clock,
                        offset,
                        offset + in.next());
            }
        }
        if (atomicWrites > 0) {
            rank.clock.release();
        }
    }

    private void accessTarget(
            OpenOperations.Channel channel, boolean writes, long offset, long length, long stride, long blocks) {
        ShadowMemory memory = window.memory(channel.target);
        Completion[] ends = resultKind == LogEvent.RETURNS_VALUE
                ? MemoryAccess.AT_ONCE
                : writes ? new Completion[] {channel.remote, channel.atTarget} : readEnds(channel);
        MemoryAccess access = null;
        for (long block = 0, from = offset; block < blocks; block++, from += stride) {
            int phase = element == null ? 0 : Math.floorMod(from, element.trueExtent());
            if (access == null || access.kind.phase() != phase) {
                access = rank.access(site, writes, element, phase, open.epoch, ends);
            }
            if (access.isAtomicWrite()) {
                access.setSingleBytes(atomicWrites++ == 0 ? length : 0);
            }
            memory.access(access, rank.clock, from, from + length);
            if (element != null && resultKind == LogEvent.FETCHES) {
                open.addFetch(request, new OpenOperations.Fetch(channel, thread, memory, from, from + length));
            }
        }
    }

    private Completion[] readEnds(OpenOperations.Channel channel) {
        return withRequest(channel, channel.local, channel.atTarget);
    }

    private Completion[] withRequest(OpenOperations.Channel channel, Completion... ends) {
        if (request == 0) {
            return ends;
        }
        Completion[] all = Arrays.copyOf(ends, ends.length + 1);
        all[ends.length] = open.request(request, channel);
        return all;
    }
}
