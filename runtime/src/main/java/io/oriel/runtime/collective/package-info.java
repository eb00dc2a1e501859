/** Collectives, built on blocking messages. {@link Collectives} checks each call; the other classes are its algorithms. */
@NullMarked
package io.oriel.runtime.collective;

import org.jspecify.annotations.NullMarked;
