package io.oriel.datatype;

/** The order in which the elements of a multi-dimensional array are stored. */
public enum Order {
    /** Row-major order, in which the last index varies fastest. */
    C,
    /** Column-major order, in which the first index varies fastest. */
    FORTRAN
}
