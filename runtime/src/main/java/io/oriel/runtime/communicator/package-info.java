/** Communicators in full: how they are made from each other, and their Cartesian grids. */
@NullMarked
package io.oriel.runtime.communicator;

import org.jspecify.annotations.NullMarked;
