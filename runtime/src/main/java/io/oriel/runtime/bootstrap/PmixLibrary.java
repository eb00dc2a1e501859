package io.oriel.runtime.bootstrap;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ffi.NativeCalls;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Arrays;

/**
 * The loaded {@code libpmix}. Its functions take up to seven integers and pointers, and ignore further ones. One
 * downcall handle therefore serves them all, while each further signature would add milliseconds to every rank's start.
 */
final class PmixLibrary {
    private static final String SETTING = "ORIEL_PMIX_LIBRARY";

    private static final String USUAL_NAME = "libpmix.so.2";
    private static final int MAX_ARGUMENTS = 7;

    private final String name;
    private final SymbolLookup symbols;

    PmixLibrary(Config config) {
        name = config.get(SETTING, USUAL_NAME);
        try {
            symbols = SymbolLookup.libraryLookup(name, Arena.global());
        } catch (IllegalArgumentException e) {
            throw unusable("cannot be loaded");
        }
    }

    String name() {
        return name;
    }

    /** Calls a function that returns a status. */
    int call(String function, long... arguments) {
        return (int) invoke(function, arguments);
    }

    /** Calls a function that returns a status, and throws unless that is success. */
    void require(String function, long... arguments) {
        int status = call(function, arguments);
        if (status != PmixAbi.SUCCESS) {
            throw failure(function, status);
        }
    }

    OrielException failure(String function, int status) {
        return new OrielException(ErrorClass.OTHER, function + " of " + name + " failed: " + describe(status));
    }

    String describe(int status) {
        return text("PMIx_Error_string", status) + " (" + status + ")";
    }

    /** Tells whether this is PMIx 2 or 3. They have the same file name as later versions. */
    boolean isBeforeVersion4() {
        // The text is such as "3.2.5a1" or "OpenPMIx 4.2.2 (PMIx Standard: 4.2, ...)".
        return text("PMIx_Get_version").matches("\\D*[23]\\..*");
    }

    /** Calls a function that returns a string which the library owns. */
    private String text(String function, long... arguments) {
        return MemorySegment.ofAddress(invoke(function, arguments))
                .reinterpret(Long.MAX_VALUE)
                .getString(0);
    }

    private long invoke(String function, long... arguments) {
        MemorySegment address = symbols.find(function).orElseThrow(() -> unusable("has no function " + function));
        long[] a = Arrays.copyOf(arguments, MAX_ARGUMENTS);
        return NativeCalls.call(address, a[0], a[1], a[2], a[3], a[4], a[5], a[6], 0, 0);
    }

    private OrielException unusable(String why) {
        return new OrielException(
                ErrorClass.OTHER,
                "this process was started through PMIx, but '" + name + "' " + why + ": set " + SETTING
                        + " to the path of the launcher's " + USUAL_NAME + ", or install one (Debian's is libpmix2)");
    }
}
