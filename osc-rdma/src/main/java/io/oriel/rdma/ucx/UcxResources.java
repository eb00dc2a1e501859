package io.oriel.rdma.ucx;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.Libc;
import io.oriel.ffi.NativeCalls;
import io.oriel.memory.UnsafeMemory;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The transports and devices that UCX has opened, each written like {@code rc_mlx5/mlx5_0:1}. UCX has no call that returns
 * them, so they are read from the text that it prints about a context and a worker.
 *
 * @param forAtomics those of them that UCX has chosen for atomics
 */
record UcxResources(List<String> all, List<String> forAtomics) {
    private static final Pattern RESOURCE = Pattern.compile("[a-z_0-9]+/[^\\s,]+");

    static UcxResources of(long context, long worker) {
        return parse(print("ucp_context_print_info", context) + print("ucp_worker_print_info", worker));
    }

    static UcxResources parse(String text) {
        return new UcxResources(inLinesWith(" resource ", text), inLinesWith(" atomics: ", text));
    }

    boolean offloadsRma() {
        return all.stream().anyMatch(UcxResources::isRdmaDevice);
    }

    /** Tells whether the target's CPU carries out atomics. It does unless UCX has chosen a device for them. */
    boolean atomicsByCpu() {
        return forAtomics.stream().noneMatch(UcxResources::isRdmaDevice);
    }

    private static boolean isRdmaDevice(String resource) {
        return resource.startsWith("rc")
                || resource.startsWith("dc")
                || resource.startsWith("srd")
                || resource.startsWith("ugni_rdma");
    }

    private static List<String> inLinesWith(String label, String text) {
        List<String> found = new ArrayList<>();
        for (String line : text.split("\n", -1)) {
            for (Matcher resource = RESOURCE.matcher(line.contains(label) ? line : ""); resource.find(); ) {
                found.add(resource.group());
            }
        }
        return found;
    }

    private static String print(String function, long object) {
        try (Arena arena = Arena.ofConfined()) {
            long text = arena.allocate(2 * Long.BYTES, Long.BYTES).address();
            long stream = NativeCalls.call(Libc.find("open_memstream"), text, text + Long.BYTES, 0);
            if (stream == 0) {
                throw new OrielException(ErrorClass.NO_MEM, "there is no memory for UCX's list of devices");
            }
            NativeCalls.call(UcxLoader.find(function), object, stream, 0);
            NativeCalls.call(Libc.find("fclose"), stream, 0, 0);
            String printed = UnsafeMemory.ALL.getString(UnsafeMemory.getLong(text));
            NativeCalls.call(Libc.find("free"), UnsafeMemory.getLong(text), 0, 0);
            return printed;
        }
    }
}
