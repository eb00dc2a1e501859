/**
 * Collectives, which are built on blocking messages. {@link Collectives} checks each call, and the other classes have
 * the algorithms.
 */
@NullMarked
package io.oriel.runtime.collective;

import org.jspecify.annotations.NullMarked;
