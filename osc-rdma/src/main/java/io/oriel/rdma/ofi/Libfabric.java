package io.oriel.rdma.ofi;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import io.oriel.rdma.NativeLibraries;
import io.oriel.transport.Transport;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import org.jspecify.annotations.Nullable;

/**
 * The loaded libfabric. The library exports few functions. The others are found in the function tables of its objects.
 */
final class Libfabric {
    private static final String SETTING = "ORIEL_LIBFABRIC";
    private static final String HINT =
            "install libfabric 1.17 or later (the package libfabric1 on Debian), or set " + SETTING + " to its file";

    private static @Nullable Libfabric loaded;

    private final SymbolLookup symbols;
    private final int version;

    private Libfabric(String file) {
        // Without this setting, a library that Debian's build links to takes over SIGSEGV when it is loaded.
        NativeLibraries.setenv("IPATH_NO_BACKTRACE", "1", true);
        // The memory monitor would patch mmap and related functions while the JVM is running them.
        NativeLibraries.setenv("FI_MR_CACHE_MONITOR", "disabled", false);
        // Queues and buffers are no larger than Oriel can fill, which keeps a rank's memory small.
        NativeLibraries.setenv("FI_OFI_RXM_RX_SIZE", "128", false);
        NativeLibraries.setenv("FI_OFI_RXM_MSG_RX_SIZE", "128", false);
        NativeLibraries.setenv("FI_OFI_RXM_BUFFER_SIZE", Integer.toString(Transport.MAX_MESSAGE_BYTES + 256), false);
        // A new connection waits this many microseconds, and the progress thread spins meanwhile.
        NativeLibraries.setenv("FI_OFI_RXM_CM_PROGRESS_INTERVAL", "1000", false);
        // The sockets provider's own thread would spin for 10 ms after each message.
        NativeLibraries.setenv("FI_SOCKETS_PE_WAITTIME", "0", false);
        // That provider also leaves a partly received header in the socket. Linux then keeps charging the whole packet
        // around that header to the receive buffer. If the packet fills the buffer, the rest of the header never
        // arrives.
        NativeLibraries.setenv("FI_SOCKETS_MAX_BUF_SZ", Integer.toString(4 << 20), false);

        symbols = NativeLibraries.load(file, HINT);
        if (symbols.find("fi_version").isEmpty()) {
            throw new OrielException(ErrorClass.OTHER, file + " is not libfabric: " + HINT);
        }
        version = (int) NativeCalls.call(function("fi_version"), 0, 0, 0);
        if (version < FabricAbi.VERSION) {
            throw new OrielException(ErrorClass.OTHER, file + " is " + this + ", which is too old: " + HINT);
        }
    }

    static synchronized Libfabric load(Config config) {
        if (loaded == null) {
            loaded = new Libfabric(config.get(SETTING, "libfabric.so.1"));
        }
        return loaded;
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

    /** Returns the text for an error number of either sign. */
    String describeError(long error) {
        return UnsafeMemory.ALL.getString(NativeCalls.call(function("fi_strerror"), Math.abs(error), 0, 0));
    }

    /** Throws if a call's result is an error. */
    void check(String call, long result) {
        if (result < 0) {
            throw new OrielException(
                    result == -FabricAbi.FI_ENOMEM ? ErrorClass.NO_MEM : ErrorClass.OTHER,
                    "%s failed in %s: %s (FI_LOG_LEVEL=warn tells more)".formatted(call, this, describeError(result)));
        }
    }

    @Override
    public String toString() {
        return "libfabric " + (version >> 16) + "." + (version & 0xffff);
    }
}
