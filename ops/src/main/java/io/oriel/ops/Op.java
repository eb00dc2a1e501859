package io.oriel.ops;

/**
 * Says how an accumulate or a reduction combines two elements. "Integers" below are the signed and unsigned types of 8
 * to 64 bits. A call that pairs an operation with a type that it does not take throws an {@code OrielException} of
 * class {@code OP}.
 */
public enum Op {
    /**
     * The greater of two integers or floating-point numbers. The result is NaN if either is, and 0.0 is greater than
     * -0.0.
     */
    MAX,
    /**
     * The lesser of two integers or floating-point numbers. The result is NaN if either is, and -0.0 is less than 0.0.
     */
    MIN,
    /** The sum of integers, floating-point or complex numbers. Integers wrap around. */
    SUM,
    /** The product of integers, floating-point or complex numbers. Integers wrap around. */
    PROD,
    /** The logical and of integers or booleans, which is 1 if neither is zero, and otherwise 0. */
    LAND,
    /** The bitwise and of integers or bytes. */
    BAND,
    /** The logical or of integers or booleans, which is 0 if both are zero, and otherwise 1. */
    LOR,
    /** The bitwise or of integers or bytes. */
    BOR,
    /** The logical exclusive or of integers or booleans, which is 1 if exactly one is zero, and otherwise 0. */
    LXOR,
    /** The bitwise exclusive or of integers or bytes. */
    BXOR,
    /**
     * The (value, index) pair with the lesser value. A NaN is preferred to any number, and equal values give the lower
     * index.
     */
    MINLOC,
    /**
     * The (value, index) pair with the greater value. A NaN is preferred to any number, and equal values give the lower
     * index.
     */
    MAXLOC,
    /** The origin's element, of any type. An accumulate with this operation is an atomic write. */
    REPLACE,
    /**
     * The target's element, of any type. Only calls that fetch take this operation, which makes them an atomic read.
     */
    NO_OP
}
