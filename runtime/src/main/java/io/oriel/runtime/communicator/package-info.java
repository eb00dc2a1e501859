/** The implementation of communicators, the ways to create one from another, and Cartesian topologies. */
@NullMarked
package io.oriel.runtime.communicator;

import org.jspecify.annotations.NullMarked;
