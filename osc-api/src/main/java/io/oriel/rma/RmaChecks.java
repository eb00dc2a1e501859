package io.oriel.rma;

import io.oriel.datatype.layout.PredefinedType;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.epoch.EpochState;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.PeerTable;
import io.oriel.peer.WindowPeer;

/** The checks that all operations share. */
final class RmaChecks {
    private RmaChecks() {}

    /** Checks that a source can be stored in a destination, and returns the source's size in bytes. */
    static long checkSignatures(TypeMap from, long fromCount, TypeMap to, long toCount) {
        if (!from.equals(to) || fromCount != toCount) {
            TypeMap.checkSignatures(from, fromCount, to, toCount);
        }
        long bytes = from.bytes(fromCount);
        if (!to.isContiguous()) {
            to.checkNoOverlap(toCount);
        }
        return bytes;
    }

    /**
     * Checks an operation that has no data or no target. Such an operation needs neither a buffer nor a valid range.
     */
    static void checkEmptyOperation(PeerTable peers, EpochState epochs, int rank, long displacement) {
        WindowPeer target = peers.getUnlessProcNull(rank);
        if (target != null) {
            if (displacement < 0) {
                throw WindowPeer.negativeDisplacement(displacement);
            }
            epochs.checkAccessEpoch(target);
        }
    }

    /** Returns the one predefined type that the target of an accumulate is built from. */
    static PredefinedType elementType(TypeMap targetType) {
        PredefinedType element = targetType.elementType();
        if (element == null) {
            throw new OrielException(
                    ErrorClass.TYPE, "an accumulate needs types built from one predefined type, unlike " + targetType);
        }
        return element;
    }

    /** Checks that another side of an accumulate is built from the target's predefined type. */
    static void checkElementType(TypeMap type, PredefinedType element) {
        if (type.elementType() != element && type.size() > 0) {
            throw new OrielException(
                    ErrorClass.TYPE,
                    "the target's type is built from " + element + ", so every buffer's must be, unlike " + type);
        }
    }

    /** Checks the type of a call on a single element, and returns it. */
    static PredefinedType predefinedType(TypeMap type) {
        if (!type.isPredefined()) {
            throw new OrielException(ErrorClass.TYPE, "the call takes a predefined type, unlike " + type);
        }
        return elementType(type);
    }

    /** Checks the type of a compare-and-swap, and returns it. */
    static PredefinedType compareAndSwapType(TypeMap type) {
        PredefinedType element = type.scalarType();
        if (element == null || !element.isAtomicInteger()) {
            element = predefinedType(type);
            Kernels.checkCompareAndSwap(element);
        }
        return element;
    }

    /** Throws if a call that fetches nothing is given NO_OP. */
    static void checkNotNoOp(Op op) {
        if (op == Op.NO_OP) {
            throw new OrielException(ErrorClass.OP, "NO_OP is for the calls that fetch");
        }
    }
}
