package io.oriel.runtime.bootstrap;

import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.NativeCalls;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The rank's side of PMIx, which uses the launcher's own client library. */
final class PmixClient extends KeyValueBootstrap {
    /** One byte is appended to each value, because PMIx does not promise to carry an empty one. */
    private static final int PADDING = 1;

    private final PmixLibrary pmix;
    private final MemorySegment self = Arena.global().allocate(PmixAbi.PROC);

    PmixClient(String namespace, Config config) {
        pmix = new PmixLibrary(config);
        int status = pmix.call("PMIx_Init", self.address());
        if (status != PmixAbi.SUCCESS) {
            throw new OrielException(
                    ErrorClass.OTHER,
                    "cannot join through the launcher of PMIX_NAMESPACE=" + namespace + ": " + pmix.describe(status)
                            + ". If that job is still running, set ORIEL_PMIX_LIBRARY to its launcher's library,"
                            + " in place of " + pmix.name());
        }
        rank = self.get(JAVA_INT, PmixAbi.PROC_RANK);
        size = get(PmixAbi.RANK_WILDCARD, PmixAbi.JOB_SIZE, PmixAbi.UINT32).get(JAVA_INT, PmixAbi.VALUE_DATA);
        exitWithLauncher();
    }

    private void exitWithLauncher() {
        boolean beforeVersion4 = pmix.isBeforeVersion4();
        int event = beforeVersion4 ? PmixAbi.ERR_LOST_CONNECTION_TO_SERVER : PmixAbi.ERR_LOST_CONNECTION;
        long events = Arena.global().allocateFrom(JAVA_INT, event).address();
        MemorySegment handler = NativeCalls.upcall(() -> {
            if (!finished && !aborting) {
                Abort.haltOrphan("the PMIx connection was lost");
            }
        });
        // On success the result is the handler's number, which may be above zero. Before version 4 the function
        // returns nothing, so the result is whatever a register happens to hold.
        int status = pmix.call("PMIx_Register_event_handler", events, 1, 0, 0, handler.address());
        if (!beforeVersion4 && status < 0) {
            throw pmix.failure("PMIx_Register_event_handler", status);
        }
    }

    @Override
    void put(String key, byte[] bytes) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment padded = arena.allocate((long) bytes.length + PADDING).copyFrom(MemorySegment.ofArray(bytes));
            MemorySegment value = arena.allocate(PmixAbi.VALUE);
            value.set(JAVA_SHORT, 0, PmixAbi.BYTE_OBJECT);
            value.set(JAVA_LONG, PmixAbi.VALUE_DATA, padded.address());
            value.set(JAVA_LONG, PmixAbi.VALUE_SIZE, padded.byteSize());
            pmix.require("PMIx_Put", PmixAbi.GLOBAL, arena.allocateFrom(key).address(), value.address());
            pmix.require("PMIx_Commit");
        }
    }

    /** Collects every rank's values on this node, so that no later get needs a peer that may have exited. */
    @Override
    void barrier() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment collect = arena.allocate(PmixAbi.INFO);
            collect.setString(0, PmixAbi.COLLECT_DATA);
            collect.set(JAVA_SHORT, PmixAbi.INFO_VALUE, PmixAbi.BOOL);
            collect.set(JAVA_BOOLEAN, PmixAbi.INFO_VALUE + PmixAbi.VALUE_DATA, true);
            pmix.require("PMIx_Fence", 0, 0, collect.address(), 1);
        }
    }

    @Override
    byte[] get(int peer, String key) {
        MemorySegment value = get(peer, key, PmixAbi.BYTE_OBJECT);
        return MemorySegment.ofAddress(value.get(JAVA_LONG, PmixAbi.VALUE_DATA))
                .reinterpret(value.get(JAVA_LONG, PmixAbi.VALUE_SIZE) - PADDING)
                .toArray(JAVA_BYTE);
    }

    /**
     * Returns a value, which is never freed. PMIx 4 has only a macro for that, and a job gets just a few values from
     * each rank.
     */
    private MemorySegment get(int owner, String key, short type) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment process = arena.allocate(PmixAbi.PROC).copyFrom(self);
            process.set(JAVA_INT, PmixAbi.PROC_RANK, owner);
            MemorySegment result = arena.allocate(JAVA_LONG);
            pmix.require("PMIx_Get", process.address(), arena.allocateFrom(key).address(), 0, 0, result.address());
            MemorySegment value =
                    MemorySegment.ofAddress(result.get(JAVA_LONG, 0)).reinterpret(PmixAbi.VALUE.byteSize());
            short found = value.get(JAVA_SHORT, 0);
            if (found != type) {
                throw new OrielException(
                        ErrorClass.OTHER, pmix.name() + " gave " + key + " the type " + found + ", not " + type);
            }
            return value;
        }
    }

    @Override
    void sendFinalize() {
        pmix.require("PMIx_Finalize");
    }

    /** {@code PMIx_Abort} only asks to end the job. It may return before the job has ended, or never. */
    @Override
    void sendAbort(int exitStatus) {
        Abort.awaitBriefly(Thread.ofPlatform().name("oriel-abort").daemon().start(() -> askToAbort(exitStatus)));
    }

    private void askToAbort(int exitStatus) {
        MemorySegment message = Arena.global().allocateFrom("rank " + rank + " aborted the job");
        int status = pmix.call("PMIx_Abort", exitStatus, message.address());
        if (status != PmixAbi.SUCCESS) {
            System.err.println("oriel: rank " + rank + " cannot tell its launcher to abort: " + pmix.describe(status));
        }
    }
}
