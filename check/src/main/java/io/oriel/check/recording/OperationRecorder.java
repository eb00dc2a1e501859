package io.oriel.check.recording;

import io.oriel.Team;
import io.oriel.check.log.LogEvent;
import io.oriel.datatype.layout.TypedBuffer;
import io.oriel.listener.Operation;
import java.util.List;

/** Logs one operation, checks its buffers against those that are pending, and makes them pending. It is used under the lock of the {@link RankLog}. */
final class OperationRecorder {
    private interface BlockAction {
        void accept(int rank, long from, long to);
    }

    private final RankLog log;
    private final WindowRecorder window;
    private final Operation operation;
    private final int scope;
    private final long request;
    private final int site;

    OperationRecorder(RankLog log, WindowRecorder window, Operation operation, int scope, long request, int site) {
        this.log = log;
        this.window = window;
        this.operation = operation;
        this.scope = scope;
        this.request = request;
        this.site = site;
    }

    void record() {
        // One operation may use the same bytes twice, so none becomes pending until all have been checked.
        operation.origins().forEach(origin -> checkBuffer(origin, false));
        checkBuffer(operation.result(), true);

        log.define(site);
        log.out
                .add(LogEvent.OPERATION)
                .add(window.id())
                .add(scope)
                .add(request)
                .add(Thread.currentThread().threadId())
                .add(site)
                .add(operation.element() == null ? -1 : operation.element().ordinal())
                .add(
                        operation.returnsValue()
                                ? LogEvent.RETURNS_VALUE
                                : operation.result().bytes() > 0 ? LogEvent.FETCHES : 0);
        logTarget(0, operation.writtenBytes(), true);
        logTarget(operation.writtenBytes(), operation.target().bytes(), false);
        operation.origins().forEach(origin -> addBuffer(origin, false));
        addBuffer(operation.result(), true);
        log.out.add(LogEvent.END);
    }

    private void logTarget(long from, long to, boolean writes) {
        for (StridedRange range : StridedRange.of(operation.target(), from, to)) {
            for (int i = 0; i < operation.ranks().length; i++) {
                if (operation.ranks()[i] != Team.PROC_NULL) {
                    log.out
                            .add(LogEvent.TARGET_RANGE)
                            .add(writes)
                            .add(window.worldRank(operation.ranks()[i]))
                            .add(operation.offsets()[i] + range.offset())
                            .add(range.length())
                            .add(range.stride())
                            .add(range.blocks());
                }
            }
        }
    }

    private void checkBuffer(TypedBuffer buffer, boolean writes) {
        Storage storage = Storage.of(buffer.base());
        if (buffer.bytes() > 0
                && log.local.pending.conflictsWith(storage.array(), Long.MIN_VALUE, Long.MAX_VALUE, writes)) {
            forEachBlock(buffer, storage, (_, from, to) -> log.local.checkPending(site, storage, from, to, writes));
        }
    }

    private void addBuffer(TypedBuffer buffer, boolean writes) {
        if (buffer.bytes() == 0) {
            return;
        }
        Storage storage = Storage.of(buffer.base());
        forEachBlock(buffer, storage, (rank, from, to) -> {
            log.local.pending.add(
                    new PendingBuffers.Owner(window, scope, rank, request),
                    site,
                    writes,
                    storage.array(),
                    buffer.buffer(),
                    from,
                    to);
            if (storage.array() == null) {
                log.local.regions.forEachOverlap(
                        from,
                        to,
                        (exposing, owner, offset, length) -> log.out
                                .add(LogEvent.BUFFER_RANGE)
                                .add(writes)
                                .add(window.worldRank(rank))
                                .add(exposing)
                                .add(owner)
                                .add(offset)
                                .add(length));
            }
        });
    }

    private void forEachBlock(TypedBuffer buffer, Storage storage, BlockAction action) {
        List<StridedRange> ranges = StridedRange.of(buffer, 0, buffer.bytes());
        for (int i = 0; i < operation.ranks().length; i++) {
            int rank = operation.ranks()[i];
            if (rank != Team.PROC_NULL) {
                StridedRange.forEachBlock(
                        ranges, storage.start() + i * operation.stride(), (from, to) -> action.accept(rank, from, to));
            }
        }
    }
}
