package io.oriel.ops;

/**
 * How an accumulate or a reduction combines two elements. Integers are the signed and unsigned types of 8 to 64 bits. A
 * call that pairs an operation with a type that it does not take throws an {@code OrielException} of class {@code OP}.
 */
public enum Op {
    /** The greater of two integers or floating-point numbers. NaN wins, and 0.0 is greater than -0.0. */
    MAX,
    /** The lesser of two integers or floating-point numbers. NaN wins, and -0.0 is less than 0.0. */
    MIN,
    /** The sum of integers, floating-point or complex numbers. Integers wrap around. */
    SUM,
    /** The product of integers, floating-point or complex numbers. Integers wrap around. */
    PROD,
    /** Logical and of integers or booleans: 1 if neither is zero, otherwise 0. */
    LAND,
    /** Bitwise and of integers or bytes. */
    BAND,
    /** Logical or of integers or booleans: 0 if both are zero, otherwise 1. */
    LOR,
    /** Bitwise or of integers or bytes. */
    BOR,
    /** Logical exclusive or of integers or booleans: 1 if exactly one is zero, otherwise 0. */
    LXOR,
    /** Bitwise exclusive or of integers or bytes. */
    BXOR,
    /** The (value, index) pair with the lesser value. NaN wins, and a tie takes the lower index. */
    MINLOC,
    /** The (value, index) pair with the greater value. NaN wins, and a tie takes the lower index. */
    MAXLOC,
    /** The origin's element, of any type: an atomic write. */
    REPLACE,
    /** The target's element, of any type: an atomic read, for the calls that fetch. */
    NO_OP
}
