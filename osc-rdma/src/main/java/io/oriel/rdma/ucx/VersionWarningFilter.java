package io.oriel.rdma.ucx;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpParams;

/**
 * Suppresses one warning of UCX. A UCX that is older than the one that jucx was built with warns of that in every rank.
 * Oriel uses nothing newer than UCX 1.13, so the warning is dropped for that version and later ones.
 */
final class VersionWarningFilter {
    static final int LOG_STOP = 0;
    static final int LOG_CONTINUE = 1;

    private static final int OLDEST_MINOR = 13;
    private static final int MINOR_OF_JUCX = 18;

    private VersionWarningFilter() {}

    static synchronized UcpContext openWithout(UcpParams parameters) {
        int minor = Ucp.minorVersion();
        if (minor < OLDEST_MINOR || minor >= MINOR_OF_JUCX) {
            return new UcpContext(parameters);
        }
        NativeCalls.call(UcxLoader.find("ucs_log_push_handler"), filter().address(), 0, 0);
        try {
            return new UcpContext(parameters);
        } finally {
            NativeCalls.call(UcxLoader.find("ucs_log_pop_handler"), 0, 0, 0);
        }
    }

    /** The upcall stub is never freed, because a thread of UCX may be in it. */
    private static MemorySegment filter() {
        var descriptor = FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_INT, JAVA_LONG);
        try {
            var target =
                    MethodHandles.lookup().findStatic(VersionWarningFilter.class, "log", descriptor.toMethodType());
            return Linker.nativeLinker().upcallStub(target, descriptor, Arena.global());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("UCX's log filter is missing", e);
        }
    }

    @SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // UCX calls this method, and these are its first arguments.
    private static int log(long file, int line, long function) {
        return function != 0 && UnsafeMemory.ALL.getString(function).equals("ucp_version_check")
                ? LOG_STOP
                : LOG_CONTINUE;
    }
}
