/**
 * Collectives, each of which is a {@link Schedule} of messages and local steps. {@link Collectives} checks each call, and
 * {@link Broadcast}, {@link DataMovement}, {@link Reduction} and {@link Neighbours} have the algorithms.
 */
@NullMarked
package io.oriel.runtime.collective;

import org.jspecify.annotations.NullMarked;
