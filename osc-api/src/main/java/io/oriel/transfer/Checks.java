package io.oriel.transfer;

import io.oriel.datatype.layout.Basic;
import io.oriel.datatype.layout.TypeMap;
import io.oriel.epoch.Epochs;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.ops.Op;
import io.oriel.ops.kernel.Kernels;
import io.oriel.peer.Target;
import io.oriel.peer.Targets;

/** The checks that all operations share. */
final class Checks {
    private Checks() {}

    /** Checks that a source can be stored in a destination, and returns the source's bytes. */
    static long match(TypeMap from, long fromCount, TypeMap to, long toCount) {
        if (!from.equals(to) || fromCount != toCount) {
            TypeMap.checkSignatures(from, fromCount, to, toCount);
        }
        long bytes = from.bytes(fromCount);
        if (!to.dense()) {
            to.checkNoOverlap(toCount);
        }
        return bytes;
    }

    /** Finishes an operation that is empty or has no target: it needs no buffer, and no range. */
    static void nothingToMove(Targets targets, Epochs epochs, int rank, long displacement) {
        Target target = targets.getUnlessNone(rank);
        if (target != null) {
            if (displacement < 0) {
                throw Target.negativeDisplacement(displacement);
            }
            epochs.admit(target);
        }
    }

    /** Returns the one predefined type that the target of an accumulate is built from. */
    static Basic element(TypeMap targetType) {
        Basic element = targetType.basic();
        if (element == null) {
            throw new OrielException(
                    ErrorClass.TYPE, "an accumulate needs types built from one predefined type, unlike " + targetType);
        }
        return element;
    }

    /** Checks that another side of an accumulate is built from the target's predefined type. */
    static void sameElement(TypeMap type, Basic element) {
        if (type.basic() != element && type.size() > 0) {
            throw new OrielException(
                    ErrorClass.TYPE,
                    "the target's type is built from " + element + ", so every buffer's must be, unlike " + type);
        }
    }

    /** Returns the type of a call on a single element. */
    static Basic predefined(TypeMap type) {
        if (!type.predefined()) {
            throw new OrielException(ErrorClass.TYPE, "the call takes a predefined type, unlike " + type);
        }
        return element(type);
    }

    /** Returns the type of a compare-and-swap. */
    static Basic comparable(TypeMap type) {
        Basic element = type.scalar();
        if (element == null || !element.isWord()) {
            element = predefined(type);
            Kernels.checkCompareAndSwap(element);
        }
        return element;
    }

    /** Checks the operation of a call that fetches nothing. */
    static void updates(Op op) {
        if (op == Op.NO_OP) {
            throw new OrielException(ErrorClass.OP, "NO_OP is for the calls that fetch");
        }
    }
}
