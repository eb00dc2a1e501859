package io.oriel.rdma.ofi;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.NativeLibraries;
import io.oriel.transport.Transport;
import io.oriel.transport.TransportProvider.Parameters;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The loaded libfabric. The library exports few functions. The others are found in the function tables of its objects.
 */
final class Libfabric {
    private static final String SETTING = "ORIEL_LIBFABRIC";
    private static final String HINT =
            "install libfabric 1.17 or later (the package libfabric1 on Debian), or set " + SETTING + " to its file";

    private static @Nullable Libfabric loaded;
    private static @Nullable Config loadedWith;

    private final SymbolLookup symbols;
    private final int version;

    private Libfabric(String file) {
        // Without this setting, a library that Debian's build links to takes over SIGSEGV when it is loaded.
        NativeLibraries.setenv("IPATH_NO_BACKTRACE", "1", true);
        // The memory monitor would patch mmap and related functions while the JVM is running them.
        NativeLibraries.setenv("FI_MR_CACHE_MONITOR", "disabled", false);
        symbols = NativeLibraries.load(file, HINT);
        if (symbols.find("fi_version").isEmpty()) {
            throw new OrielException(ErrorClass.OTHER, file + " is not libfabric: " + HINT);
        }
        version = (int) NativeCalls.call(function("fi_version"), 0, 0, 0);
        if (version < FabricAbi.OLDEST_VERSION) {
            throw new OrielException(ErrorClass.OTHER, file + " is " + this + ", which is too old: " + HINT);
        }
    }

    static synchronized Libfabric load(Config config) {
        if (loaded == null) {
            config.givenInCode("FI_").forEach((name, value) -> NativeLibraries.setenv(name, value, true));
            loaded = new Libfabric(config.get(SETTING, "libfabric.so.1"));
            loadedWith = config;
        }
        for (String name : config.givenInCode("FI_").keySet()) {
            String first = Objects.requireNonNull(loadedWith).get(name, "unset");
            if (!first.equals(config.get(name, "unset"))) {
                throw new OrielException(
                        ErrorClass.ARG,
                        "libfabric reads its variables once in a process, and %s was %s for the first job"
                                .formatted(name, first));
            }
        }
        return loaded;
    }

    /**
     * Sets Oriel's defaults for the providers' environment variables, which libfabric reads when it is first asked for a
     * provider. A value that the user has set stays.
     */
    static void setProviderDefaults(Parameters parameters) {
        // Queues and buffers are no larger than Oriel can fill, which keeps a rank's memory small.
        setDefault("FI_OFI_RXM_RX_SIZE", 128);
        setDefault("FI_OFI_RXM_BUFFER_SIZE", Transport.STANDARD_MESSAGE_BYTES + 256);
        // All connections share one receive queue. With a queue for each, ofi_rxm on verbs crashes if a message
        // arrives while it closes a connection, because it posts the message's buffer to the freed queue.
        setDefault("FI_OFI_RXM_USE_SRX", 1);
        boolean shared = parameters.config().get("FI_OFI_RXM_USE_SRX", "1").matches("(?i)1|y|yes|true|on");
        setDefault("FI_OFI_RXM_MSG_RX_SIZE", shared ? Math.clamp(4L * parameters.worldSize(), 128, 1024) : 128);
        // This number of peers sizes the completion queue of ofi_rxm. Small devices refuse the queue for the usual
        // 1,024.
        long workers = parameters.worldSize() * (1L + Parameters.contextWorkers(parameters.config()));
        setDefault("FI_UNIVERSE_SIZE", Math.min(workers, Math.max(parameters.worldSize(), 1024)));
        // A new connection waits this many microseconds, and the progress thread spins meanwhile.
        setDefault("FI_OFI_RXM_CM_PROGRESS_INTERVAL", 1000);
        // The sockets provider's own thread would spin for 10 ms after each message.
        setDefault("FI_SOCKETS_PE_WAITTIME", 0);
        // That provider also leaves a partly received header in the socket. Linux then keeps charging the whole packet
        // around that header to the receive buffer. If the packet fills the buffer, the rest of the header never
        // arrives.
        setDefault("FI_SOCKETS_MAX_BUF_SZ", 4 << 20);
        // These providers keep jobs apart, and share a node's device among a job's ranks, by a UUID.
        for (String name : List.of("FI_PSM2_UUID", "FI_PSM3_UUID", "FI_OPX_UUID")) {
            setDefault(name, new UUID(parameters.jobId(), ~parameters.jobId()));
        }
    }

    private static void setDefault(String name, Object value) {
        NativeLibraries.setenv(name, value.toString(), false);
    }

    /** Tells whether a provider has filled in a slot. Each table starts with its own size, and may end before the slot. */
    static boolean hasMethod(long object, int table, int slot) {
        long functions = UnsafeMemory.getLong(object + table);
        return functions != 0 && UnsafeMemory.getLong(functions) > slot && UnsafeMemory.getLong(functions + slot) != 0;
    }

    /** Returns the function in a slot of one of an object's function tables. */
    static MemorySegment method(long object, int table, int slot) {
        return MemorySegment.ofAddress(UnsafeMemory.getLong(UnsafeMemory.getLong(object + table) + slot));
    }

    /** Calls an object's function that returns an {@code int}. */
    static int call(long object, int table, int slot, long a, long b, long c) {
        return (int) NativeCalls.call(method(object, table, slot), object, a, b, c, 0, 0);
    }

    static void close(long object) {
        call(object, FabricAbi.Fid.OPS, FabricAbi.FiOps.CLOSE, 0, 0, 0);
    }

    MemorySegment function(String name) {
        return symbols.findOrThrow(name);
    }

    int interfaceVersion() {
        return Math.min(version, FabricAbi.PREFERRED_VERSION);
    }

    int majorVersion() {
        return version >> 16;
    }

    /** Returns a copy of one {@code fi_info}, or an empty one for 0. */
    long copyInfo(long info) {
        long copy = NativeCalls.call(function("fi_dupinfo"), info, 0, 0);
        check("fi_dupinfo", copy == 0 ? -FabricAbi.FI_ENOMEM : 0);
        return copy;
    }

    void freeInfo(long info) {
        NativeCalls.call(function("fi_freeinfo"), info, 0, 0);
    }

    /** Returns the text for an error number of either sign. */
    String describeError(long error) {
        return UnsafeMemory.ALL.getString(NativeCalls.call(function("fi_strerror"), Math.abs(error), 0, 0));
    }

    /** Throws if a call's result is an error. */
    void check(String call, long result) {
        if (result < 0) {
            throw failure(call, result);
        }
    }

    OrielException failure(String call, long result) {
        return new OrielException(
                result == -FabricAbi.FI_ENOMEM ? ErrorClass.NO_MEM : ErrorClass.OTHER,
                "%s failed in %s: %s (FI_LOG_LEVEL=warn tells more)".formatted(call, this, describeError(result)));
    }

    @Override
    public String toString() {
        return "libfabric " + majorVersion() + "." + (version & 0xffff);
    }
}
