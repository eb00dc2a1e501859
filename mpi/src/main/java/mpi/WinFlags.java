package mpi;

import io.oriel.Assertion;
import io.oriel.LockType;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.Arrays;

/** Translates the integer assertions and lock types of {@link Win} to Oriel's enums. */
final class WinFlags {
    /** The assertions, in the order of the bits of the MPI.MODE_NO constants. */
    private static final Assertion[] BY_BIT = {
        Assertion.NO_CHECK, Assertion.NO_PRECEDE, Assertion.NO_PUT, Assertion.NO_STORE, Assertion.NO_SUCCEED
    };

    /** The assertions of each mask. The arrays are made once, so that opening an epoch allocates nothing. */
    private static final Assertion[][] BY_MASK = new Assertion[1 << BY_BIT.length][];

    static {
        BY_MASK[0] = new Assertion[0];
        for (int mask = 1; mask < BY_MASK.length; mask++) {
            Assertion[] rest = BY_MASK[mask & (mask - 1)];
            BY_MASK[mask] = Arrays.copyOf(rest, rest.length + 1);
            BY_MASK[mask][rest.length] = BY_BIT[Integer.numberOfTrailingZeros(mask)];
        }
    }

    private WinFlags() {}

    static Assertion[] assertions(int mask) {
        if (mask < 0 || mask >= BY_MASK.length) {
            throw invalid(ErrorClass.ASSERT, "assertion", mask, "0 or made of the MPI.MODE_NO constants");
        }
        return BY_MASK[mask];
    }

    static LockType lockType(int type) {
        if (type != MPI.LOCK_EXCLUSIVE && type != MPI.LOCK_SHARED) {
            throw invalid(ErrorClass.LOCKTYPE, "lock type", type, "MPI.LOCK_EXCLUSIVE or MPI.LOCK_SHARED");
        }
        return type == MPI.LOCK_EXCLUSIVE ? LockType.EXCLUSIVE : LockType.SHARED;
    }

    static boolean isShared(int flavor) {
        if (flavor != Win.FLAVOR_PRIVATE && flavor != Win.FLAVOR_SHARED) {
            throw invalid(ErrorClass.ARG, "flavor", flavor, "Win.FLAVOR_PRIVATE or Win.FLAVOR_SHARED");
        }
        return flavor == Win.FLAVOR_SHARED;
    }

    private static OrielException invalid(ErrorClass errorClass, String what, int value, String allowed) {
        return new OrielException(errorClass, "the " + what + " is " + value + ", but must be " + allowed);
    }
}
